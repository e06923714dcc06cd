"""Reals as terms of z3's, with Python's operators."""

import functools
import operator
from collections.abc import Callable
from typing import Any

import z3

from hclopt.checking.proof.integers import Term, Truth
from hclopt.checking.proof.paths import Formula, either
from hclopt.interpreter.kinds import Real
from hclopt.interpreter.values import Poison, Value

DOUBLE = Real("f64")


def sort_of(kind: Real) -> z3.FPSortRef:
    if not kind.format.is_ieee:
        raise NotImplementedError(f"{kind.name} in a proof")
    return z3.FPSort(kind.width - kind.precision, kind.precision)


def _holds(kind: Real, other: Real) -> bool:
    return kind.precision >= other.precision and kind.format.least_exponent <= other.format.least_exponent


def common_kind(*operands: Value) -> Real:
    """One that has each of them exactly."""
    kinds = [each.kind for each in operands if isinstance(each, Floating)]
    constants = [float(each) for each in operands if not isinstance(each, Floating | Poison)]
    for kind in kinds:
        if all(_holds(kind, other) for other in kinds) and all(x != x or kind.round(x) == x for x in constants):
            return kind
    return DOUBLE


def together(build: Callable[..., Any], *operands: Value) -> tuple[Any, Real, Formula]:
    """What `build` makes of the operands' terms, the kind that those have, and when one is poison."""
    kind = common_kind(*operands)
    reals = [Floating.of(each, kind) for each in operands]
    return build(*(each.term for each in reals)), kind, either(*(each.poison for each in reals))


def rounded(operation: Callable[..., z3.FPRef], a: Value, b: Value) -> "Floating":
    return Floating(*together(functools.partial(operation, z3.RNE()), a, b))


def _arithmetic(operation: Callable[..., z3.FPRef]) -> tuple[Any, Any]:
    return (lambda a, b: rounded(operation, a, b)), (lambda a, b: rounded(operation, b, a))


def _comparison(operation: Callable[[Any, Any], Any]) -> Any:
    def apply(a: Value, b: Value) -> Truth:
        formula, _, poison = together(operation, a, b)
        return Truth(formula, poison)

    return apply


class Floating(Term):
    """Arithmetic rounds to the operands' own kind, so the rounding that an op does next changes nothing."""

    def __init__(self, term: z3.FPRef, kind: Real, poison: Formula = False, bits: z3.BitVecRef | None = None) -> None:
        self.term, self.kind, self.poison = term, kind, poison
        self.bits = bits
        """Where they are known. z3 has only one NaN."""

    @staticmethod
    def from_bits(bits: z3.BitVecRef, kind: Real, poison: Formula = False) -> "Floating":
        return Floating(z3.fpBVToFP(bits, sort_of(kind)), kind, poison, bits)

    @staticmethod
    def of(x: Value, kind: Real, rounding: Any = None) -> "Floating":
        if isinstance(x, Floating):
            if x.kind.name == kind.name:
                return x
            return Floating(
                z3.fpFPToFP(z3.RNE() if rounding is None else rounding, x.term, sort_of(kind)), kind, x.poison
            )
        if isinstance(x, Poison):
            return Floating.from_bits(z3.BitVecVal(0, kind.width), kind, True)
        if not isinstance(x, int | float):
            raise NotImplementedError("a real wider than 64 bits in a proof")
        return Floating.from_bits(z3.BitVecVal(kind.to_bits(float(x)), kind.width), kind)

    def all_bits(self) -> z3.BitVecRef:
        if self.bits is not None:
            return self.bits
        return z3.If(z3.fpIsNaN(self.term), Floating.of(float("nan"), self.kind).bits, z3.fpToIEEEBV(self.term))

    __add__, __radd__ = _arithmetic(z3.fpAdd)
    __sub__, __rsub__ = _arithmetic(z3.fpSub)
    __mul__, __rmul__ = _arithmetic(z3.fpMul)
    __eq__, __ne__ = _comparison(z3.fpEQ), _comparison(z3.fpNEQ)
    __lt__, __le__ = _comparison(operator.lt), _comparison(operator.le)
    __gt__, __ge__ = _comparison(operator.gt), _comparison(operator.ge)

    def __neg__(self) -> "Floating":
        sign = 1 << (self.kind.width - 1)
        return Floating(z3.fpNeg(self.term), self.kind, self.poison, None if self.bits is None else self.bits ^ sign)

    def __abs__(self) -> "Floating":
        rest = (1 << (self.kind.width - 1)) - 1
        return Floating(z3.fpAbs(self.term), self.kind, self.poison, None if self.bits is None else self.bits & rest)
