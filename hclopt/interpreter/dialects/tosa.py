"""TOSA's elementwise ops, casts, reductions and changes of shape, by version 1.0 of its specification."""

import functools
import math
from collections.abc import Callable

import numpy as np

from hclopt.interpreter import constants, numbers, shapes
from hclopt.interpreter.dialects import arith, tensor
from hclopt.interpreter.dialects import math as functions
from hclopt.interpreter.faults import Undefined
from hclopt.interpreter.kinds import INDEX, Integer, Kind, Real
from hclopt.interpreter.lanewise import lifted
from hclopt.interpreter.numbers import exact, forbid, is_nan, larger, negation, smaller, truth, where
from hclopt.interpreter.op import Behaviour, Op, Reader, meaning
from hclopt.interpreter.types import check_extents, spelt
from hclopt.interpreter.values import Lanes, Value

_FUNCTIONS = {
    **{name: name for name in ("ceil", "floor", "cos", "sin", "exp", "log", "erf", "tanh", "rsqrt")},
    "pow": "powf",
}
_BITWISE = {f"{stem}_{name}": f"{name}i" for stem in ("bitwise", "logical") for name in ("and", "or", "xor")}
_SHIFTS = {"logical_left_shift": "shli", "logical_right_shift": "shrui", "arithmetic_right_shift": "shrsi"}
_COMPARISONS = {"equal": "eq", "greater": "gt", "greater_equal": "ge"}


def _named(*names: str) -> list[str]:
    return [f"tosa.{name}" for name in names]


def _broadcasting(*names: str, operands: int | None = None) -> Callable[[Reader], Reader]:
    """As `lanewise`, where an extent of 1 goes with any. Further operands hold one number each."""

    def register(read: Reader) -> Reader:
        meaning(*_named(*names))(lambda op: _checked(op, lifted(op, read(op)), operands))
        return read

    return register


def _checked(op: Op, behaviour: Behaviour, count: int | None = None) -> Behaviour:
    if not all(isinstance(type_.element, Integer | Real) for type_ in (*op.operands, *op.results)):
        raise NotImplementedError("a quantised type")

    def run(*operands: Lanes) -> Value:
        tensors, parameters = operands[:count], operands[count:] if count else ()
        for each in tensors:
            _check_not_empty(each)
            check_extents(each.shape, [None] * len(tensors[0].shape))
        for extents in zip(*(each.shape for each in tensors), strict=True):
            if len(differing := sorted(set(extents) - {1})) > 1:
                raise Undefined(f"cannot broadcast the extents {spelt(extents)}", (differing[0], differing[1]))
        return behaviour(*tensors, *(each.scalar(0) for each in parameters))

    return run


def _check_not_empty(x: Lanes) -> None:
    if 0 in x.shape:
        raise Undefined("is given an empty tensor")


def _fitting(op: Op, x: Value, kind: Integer) -> Value:
    """The specification requires this. Lowerings wrap."""
    result = kind.wrap(x)
    return op.unspecified_if(kind.number(result) != x, result, "which has overflowed")


@meaning("tosa.const")
def _const(op: Op) -> Behaviour:
    return arith.constant_lanes(op, "values")


@meaning("tosa.const_shape")
def _const_shape(op: Op) -> Behaviour:
    value = constants.lanes(op.operation, "values", INDEX, tuple(op.attribute("values").type.shape))
    return lambda: value


@meaning("tosa.identity")
def _identity(_: Op) -> Behaviour:
    return lambda x: x


def _arithmetic(op: Op, name: str, kind: Kind) -> Behaviour:
    if isinstance(kind, Integer):
        if name in ("maximum", "minimum"):
            return arith.on_integers(op, name[:3] + ("ui" if kind.is_unsigned or kind.width == 1 else "si"), kind)
        if name == "mul":
            return arith.on_integers(op, "muli", kind)
        sign = -1 if name == "sub" else 1
        return lambda a, b: _fitting(op, kind.number(a) + sign * kind.number(b), kind)
    assert isinstance(kind, Real)
    if name not in ("maximum", "minimum"):
        return arith.on_reals(op, f"{name}f", kind)
    extreme = arith.on_reals(op, f"{name[:3]}numf" if op.words("nan_mode") == ["IGNORE"] else f"{name}f", kind)
    return lambda a, b: op.machine.latitude.either((a == 0) & (b == 0), extreme(a, b), -extreme(a, b))


@_broadcasting("add", "sub", "maximum", "minimum")
def _binary(op: Op) -> Behaviour:
    return _arithmetic(op, op.short_name, op.kind)


@_broadcasting("mul", operands=2)
def _mul(op: Op) -> Behaviour:
    kind, source = op.kind, op.operand_kind()
    if isinstance(kind, Real):
        return lambda a, b, _: kind.round(a * b)

    def run(a: Value, b: Value, shift: int) -> Value:
        forbid(not 0 <= shift <= 63 or (shift != 0 and source.width != 32), "is given a shift that it does not allow")
        product = exact(source.number(a)) * source.number(b)
        return _fitting(op, (product + (1 << shift - 1)) >> shift, kind) if shift else kind.wrap(product)

    return run


@_broadcasting("intdiv")
def _divide(op: Op) -> Behaviour:
    return arith.on_integers(op, "divui" if op.kind.is_unsigned else "divsi", op.kind)


@_broadcasting(*_BITWISE)
def _bitwise(op: Op) -> Behaviour:
    return arith.on_integers(op, _BITWISE[op.short_name], op.kind)


@_broadcasting("bitwise_not", "logical_not")
def _not(_: Op) -> Behaviour:
    return lambda x: x ^ -1


@_broadcasting(*_SHIFTS)
def _shift(op: Op) -> Behaviour:
    shift, kind = arith.on_integers(op, _SHIFTS[op.short_name], op.kind), op.kind

    def rounding(x: Value, amount: Value) -> Value:
        is_allowed = (amount >= 0) & (amount < kind.width)
        amount = where(is_allowed, amount, 0)
        result = kind.wrap((x >> amount) + (((x << 1) >> amount) & 1))
        return op.poison_if(negation(is_allowed), result, "which has shifted too far")

    return rounding if op.value("round") else shift


@_broadcasting("clz")
def _clz(op: Op) -> Behaviour:
    return functions.counting_bits("ctlz", op.kind)


@_broadcasting("abs")
def _abs(op: Op) -> Behaviour:
    return abs if isinstance(op.kind, Real) else lambda x: _fitting(op, abs(op.kind.number(x)), op.kind)


@_broadcasting("negate", operands=1)
def _negate(op: Op) -> Behaviour:
    kind = op.kind
    if isinstance(kind, Real):
        return lambda x, *_: -x

    def run(x: Value, zero_before: Value, zero_after: Value) -> Value:
        negated = kind.number(zero_before) - kind.number(x) + kind.number(zero_after)
        return _fitting(op, negated, kind) if kind.width >= 32 else _saturated(negated, kind)

    return run


def _saturated(x: Value, kind: Integer) -> Value:
    lowest, highest = (0, kind.mask) if kind.is_unsigned else (kind.lowest, kind.highest)
    return kind.wrap(smaller(larger(x, lowest), highest))


@_broadcasting(*_FUNCTIONS)
def _function(op: Op) -> Behaviour:
    compute = functions.function(op, _FUNCTIONS[op.short_name], op.kind)
    if op.name != "tosa.pow":
        return compute
    return lambda x, y: op.unspecified_if(
        negation((x > 0) & (x < np.inf) & (abs(y) < np.inf)), compute(x, y), "outside its domain"
    )


@_broadcasting("reciprocal", "sigmoid")
def _quotient(op: Op) -> Behaviour:
    def run(x: Value) -> Value:
        divisor = op.drawn_to(0.0, x) if op.name == "tosa.reciprocal" else 1.0 + numbers.library_function("exp", -x)
        return functions.approximately(op, op.kind, numbers.quotient(1.0, divisor))

    return run


@_broadcasting("clamp")
def _clamp(op: Op) -> Behaviour:
    lowest, highest = (constants.scalar(op.attribute(name)) for name in ("min_val", "max_val"))
    at_least, at_most = (_arithmetic(op, name, op.kind) for name in ("maximum", "minimum"))
    return lambda x: at_most(at_least(x, lowest), highest)


@_broadcasting(*_COMPARISONS)
def _compare(op: Op) -> Behaviour:
    kind, order = op.operand_kind(), _COMPARISONS[op.short_name]
    if isinstance(kind, Real):
        holds = arith.real_comparison(op, f"o{order}")
    else:
        holds = arith.integer_comparison(("u" if kind.is_unsigned else "s") + order, kind)
    return lambda a, b: truth(holds(a, b))


@meaning("tosa.select")
def _select(op: Op) -> Behaviour:
    return _checked(op, arith.selecting(op, op.kind))


@_broadcasting("cast")
def _cast(op: Op) -> Behaviour:
    source, target = op.operand_kind(), op.kind

    def run(x: Value) -> Value:
        if target.width == 1:
            return truth((op.drawn_to(0.0, x) if isinstance(source, Real) else x) != 0)
        if isinstance(source, Integer):
            n = x & 1 if source.width == 1 else source.number(x)
            return target.wrap(n) if isinstance(target, Integer) else target.from_integer(n)
        if isinstance(target, Real):
            return arith.narrowed(op, x)
        reach = 2.0 ** (target.width + 1)
        whole = numbers.to_whole(smaller(larger(where(is_nan(x), 0.0, x), -reach), reach), "even")
        return op.unspecified_if(is_nan(x), _saturated(numbers.to_integer(whole, target.width + 2), target), "of NaN")

    return run


def _slices(x: Lanes, axis: int) -> list[Lanes]:
    return [x.part(*[slice(None)] * axis, slice(n, n + 1)) for n in range(x.shape[axis])]


@meaning(*_named("reduce_all", "reduce_any", "reduce_max", "reduce_min", "reduce_product", "reduce_sum"))
def _reduce(op: Op) -> Behaviour:
    name, kind = op.short_name.removeprefix("reduce_"), op.kind
    if name in ("max", "min") or (name == "sum" and isinstance(kind, Integer)):
        combine = lifted(op, _arithmetic(op, "add" if name == "sum" else f"{name}imum", kind))
    else:
        combine = arith.combining(op, {"all": "and", "any": "or", "product": "mul", "sum": "add"}[name], kind)
    # A sum may start from zero, which turns a lone -0.0 into 0.0.
    loosen = lifted(op, lambda x: arith.reordered(op, kind, x)) if name == "sum" and isinstance(kind, Real) else None

    def run(x: Lanes) -> Value:
        total = functools.reduce(combine, _slices(x, op.value("axis")))
        return loosen(total) if loosen else total

    return _checked(op, run)


@meaning("tosa.argmax")
def _argmax(op: Op) -> Behaviour:
    def run(x: Lanes) -> Value:
        values = x.defined()
        values = op.operand_kind().number(values) if isinstance(op.operand_kind(), Integer) else values
        if op.words("nan_mode") == ["IGNORE"] and values.dtype.kind == "f":
            is_open = np.isnan(values).any(op.value("axis")) & np.isneginf(np.fmax.reduce(values, op.value("axis")))
            best = np.argmax(np.where(np.isnan(values), -np.inf, values), op.value("axis"))
            return op.unspecified_if(is_open, Lanes(np.asarray(best, op.kind.dtype)), "of NaN and -inf")
        return Lanes(np.asarray(np.argmax(values, op.value("axis"))).astype(op.kind.dtype))

    return _checked(op, run)


@meaning("tosa.reshape")
def _reshape(_: Op) -> Behaviour:
    def run(x: Lanes, extents: Lanes) -> Lanes:
        _check_not_empty(x)
        given = extents.scalars()
        rest = x.values.size // max(abs(math.prod(given)), 1)
        return x.reshape(shapes.reshaped(x.shape, [rest if extent == -1 else extent for extent in given]))

    return run


@meaning("tosa.transpose")
def _transpose(op: Op) -> Behaviour:
    return lambda x: x.transpose(op.integers("perms"))


@meaning("tosa.reverse")
def _reverse(op: Op) -> Behaviour:
    return lambda x: x.moved(lambda array: np.flip(array, op.value("axis")))


@meaning("tosa.concat")
def _concat(op: Op) -> Behaviour:
    return lambda *parts: tensor.concatenated(op, parts, op.value("axis"))
