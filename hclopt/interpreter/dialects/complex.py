"""Complex numbers. MLIR does not say how their functions are computed, nor what they give for an infinity."""

import operator

import numpy as np

from hclopt.interpreter import constants
from hclopt.interpreter.dialects import arith
from hclopt.interpreter.kinds import Complex
from hclopt.interpreter.lanewise import lanewise
from hclopt.interpreter.numbers import magnitude, negation, truth
from hclopt.interpreter.op import Behaviour, Op, meaning
from hclopt.interpreter.values import Value

_EXACT: dict[str, Behaviour] = {
    "add": operator.add,
    "sub": operator.sub,
    "neg": operator.neg,
    "conj": lambda z: z.conjugate(),
    "re": lambda z: z.real,
    "im": lambda z: z.imag,
}
_APPROXIMATE: dict[str, Behaviour] = {
    **{name: getattr(np, name) for name in ("exp", "expm1", "log", "log1p", "sin", "cos", "tan", "tanh", "sqrt")},
    "abs": np.abs,
    "angle": np.angle,
    "mul": np.multiply,
    "div": np.divide,
    "pow": np.power,
    "powi": lambda z, n: np.power(z, np.asarray(n, np.float64)),
    "rsqrt": lambda z: np.divide(1, np.sqrt(z)),
    "sign": lambda z: np.where(z == 0, z, np.divide(z, np.abs(z))),
    "atan2": lambda y, x: (
        np.angle((x + 1j * y) / np.sqrt(x * x + y * y)) + 0.5j * np.log(np.abs(x - 1j * y) / np.abs(x + 1j * y))
    ),
}
# Beyond this, textbook formulas overflow on the way to a result that would fit.
_TAME = 2.0**15


@meaning("complex.constant", takes_lanes=True)
def _constant(op: Op) -> Behaviour:
    value = complex(*map(constants.scalar, op.attribute("value")))
    return lambda: value


@lanewise("complex.create")
def _create(op: Op) -> Behaviour:
    return op.kind.make  # type: ignore[no-any-return]


@lanewise(*(f"complex.{name}" for name in _EXACT))
def _exact(op: Op) -> Behaviour:
    compute, kind = _EXACT[op.short_name], op.kind
    return arith.with_fast_math(op, lambda *operands: kind.round(compute(*operands)))


@lanewise(*(f"complex.{name}" for name in _APPROXIMATE))
def _approximate(op: Op) -> Behaviour:
    compute, kind = _APPROXIMATE[op.short_name], op.kind
    has_cut = op.short_name in ("log", "log1p", "sqrt", "rsqrt", "pow", "powi", "atan2")
    pole = complex(-1 if op.short_name == "log1p" else 0)
    count = sum(isinstance(type_.element, Complex) for type_ in op.operands)

    def run(*operands: Value) -> Value:
        operands = (*(op.drawn_to(pole, z) for z in operands[:count]), *operands[count:])
        if op.name == "complex.pow":  # It is exp(y * log(x)), which magnifies the error of that product.
            operands = (operands[0], op.machine.latitude.approximated(operands[1], kind))
        if op.short_name in ("pow", "powi"):  # A large exponent magnifies the rounding of the base's size.
            base, factor = operands[0], op.machine.latitude.approximated(1.0, kind.part)
            operands = (kind.make(base.real * factor, base.imag * factor), operands[1])
        result = kind.round(np.asarray(compute(*operands))[()])
        is_open = negation(magnitude(result) < np.inf)
        for z in operands:
            size = abs(z.real) + abs(z.imag)
            is_open = is_open | negation(size < _TAME) | ((size != 0) & (size < 1 / _TAME))
        if has_cut:
            is_open = is_open | (operands[0] == 0)
        if op.name == "complex.atan2":
            is_open = is_open | _is_unsteady_angle(result, *operands)
        result = op.machine.latitude.approximated(result, kind)
        return op.unspecified_if(is_open, result, "which was given an extreme value")

    return arith.with_fast_math(op, run)


def _is_unsteady_angle(angle: Value, y: Value, x: Value) -> Value:
    """Roundings on the way decide it beside the cut of its logarithm, and where x * x + y * y cancels."""
    is_at_cut = abs(angle.real) > np.pi - 1e-4
    return is_at_cut | (magnitude(x * x + y * y) < magnitude(x * x) / 64)


@lanewise("complex.eq", "complex.neq")
def _compare(op: Op) -> Behaviour:
    holds = operator.eq if op.name == "complex.eq" else operator.ne
    return lambda a, b: truth(holds(op.drawn_to(b, a), b))


@lanewise("complex.bitcast")
def _bitcast(op: Op) -> Behaviour:
    source, target = op.operand_kind(), op.kind
    return arith.bitcast(op, source, target)
