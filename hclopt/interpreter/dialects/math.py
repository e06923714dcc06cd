"""Functions of reals, and counts of bits."""

from collections.abc import Callable

import numpy as np

from hclopt.interpreter import numbers
from hclopt.interpreter.dialects import arith
from hclopt.interpreter.kinds import Real
from hclopt.interpreter.lanewise import lanewise
from hclopt.interpreter.numbers import is_infinite, is_nan, library_function, negation, truth, where
from hclopt.interpreter.op import Behaviour, Op
from hclopt.interpreter.values import Value

_IN_LIBRARY = {
    **{name: name for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh", "cbrt", "erf", "erfc")},
    **{name: name for name in ("exp", "exp2", "expm1", "log", "log2", "log10", "log1p")},
    **{f"a{name}": f"arc{name}" for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh", "tan2")},
    "powf": "float_power",  # numpy's `power` takes a square root for 0.5, which is wrong for -0 and -inf.
}
_ROUNDINGS: dict[str, numbers.Rounding] = {
    "floor": "down",
    "ceil": "up",
    "trunc": "zero",
    "round": "away",
    "roundeven": "even",
}
FUNCTIONS = (*_IN_LIBRARY, *_ROUNDINGS, "sqrt", "rsqrt", "absf", "copysign", "fma")


@lanewise(*(f"math.{name}" for name in FUNCTIONS))
def _function(op: Op) -> Behaviour:
    return arith.with_fast_math(op, function(op, op.short_name, op.kind))


def function(op: Op, name: str, kind: Real) -> Behaviour:
    """What math's op of this name does."""
    if name in _ROUNDINGS:
        return lambda x: kind.round(numbers.to_whole(x, _ROUNDINGS[name]))
    if name in _IN_LIBRARY:
        # Several have a pole at zero.
        return lambda x, *y: approximately(op, kind, library_function(_IN_LIBRARY[name], op.drawn_to(0.0, x), *y))
    others: dict[str, Behaviour] = {
        "sqrt": lambda x: kind.round(numbers.square_root(x)),
        "rsqrt": lambda x: approximately(op, kind, numbers.quotient(1.0, numbers.square_root(op.drawn_to(0.0, x)))),
        "absf": abs,
        "copysign": lambda x, sign: numbers.with_sign_of(x, arith.with_any_nan(op, sign, kind)),
        "fma": kind.fused,
    }
    return others[name]


def approximately(op: Op, kind: Real, x: Value) -> Value:
    return op.machine.latitude.approximated(kind.round(x), kind, op.short_name in ("expm1", "log1p"))


@lanewise("math.sincos")
def _sincos(op: Op) -> Behaviour:
    both = [arith.with_fast_math(op, function(op, name, op.kind)) for name in ("sin", "cos")]
    return lambda x: [each(x) for each in both]


@lanewise("math.clampf")
def _clamp(op: Op) -> Behaviour:
    at_most, at_least = (arith.on_reals(op, name, op.kind) for name in ("minimumf", "maximumf"))

    def run(x: Value, lowest: Value, highest: Value) -> Value:
        # Its description has `minf` and `maxf`, which leaves NaN open.
        is_open = negation(lowest <= highest) | is_nan(x)
        return op.unspecified_if(is_open, at_least(at_most(x, highest), lowest), "whose bounds are not in order")

    return arith.with_fast_math(op, run)


@lanewise("math.isnan", "math.isinf", "math.isfinite", "math.isnormal")
def _classify(op: Op) -> Behaviour:
    least_normal = op.operand_kind().round(2.0 ** max(op.operand_kind().format.least_exponent, -1074))
    tests: dict[str, Behaviour] = {
        "isnan": is_nan,
        "isinf": is_infinite,
        "isfinite": lambda x: abs(x) < np.inf,
        "isnormal": lambda x: (abs(x) < np.inf) & (abs(x) >= least_normal),
    }
    test = tests[op.short_name]
    return arith.with_fast_math(op, lambda x: truth(test(x)))


@lanewise("math.fpowi")
def _real_to_integer_power(op: Op) -> Behaviour:
    double = Real("f64")

    def run(x: Value, n: Value) -> Value:
        magnitude = library_function("float_power", abs(x), double.from_integer(n))
        result = approximately(op, op.kind, where(numbers.is_negative(x) & (n & 1 == 1), -magnitude, magnitude))
        # It is formed by repeated multiplication, whose error grows, and which may overflow on the way.
        is_rough = (abs(n) > 64) & (abs(x) != 1) | (
            (n < 0) & (magnitude != 0) & (magnitude < 4 / op.kind.format.largest)
        )
        return op.unspecified_if(is_rough, result, "whose accuracy is open")

    return arith.with_fast_math(op, run)


@lanewise("math.ipowi")
def _integer_power(op: Op) -> Behaviour:
    kind = op.kind

    def run(base: int, exponent: int) -> Value:
        if exponent >= 0:
            return kind.wrap(pow(base, exponent, kind.mask + 1))
        numbers.forbid(base == 0, "divides by zero")
        return kind.wrap(base ** (exponent & 1) if abs(base) == 1 else 0)

    return _one_at_a_time(run, 2)


def _one_at_a_time(compute: Callable[..., Value], count: int) -> Behaviour:
    each = np.frompyfunc(lambda *integers: compute(*map(int, integers)), count, 1)
    return lambda *operands: each(*operands)


@lanewise("math.absi")
def _absi(op: Op) -> Behaviour:
    return lambda x: op.kind.wrap(abs(x))


@lanewise("math.ctlz", "math.cttz", "math.ctpop")
def _count_bits(op: Op) -> Behaviour:
    return counting_bits(op.short_name, op.kind)


def counting_bits(name: str, kind: Value) -> Behaviour:
    def run(x: Value) -> Value:
        count, has_met_one = x & 0, x & 0
        for place in reversed(range(kind.width)) if name == "ctlz" else range(kind.width):
            bit = (x >> place) & 1
            has_met_one = has_met_one | bit
            count = count + (bit if name == "ctpop" else has_met_one ^ 1)
        return kind.wrap(count)

    return run
