"""The interpreter's primitives, for terms. Each has the name and the parameters of the concrete one."""

import math

import z3

from hclopt.checking.proof.integers import PRIMITIVES, Term, Truth, Whole
from hclopt.checking.proof.paths import CURRENT, Formula, both, either, opposite
from hclopt.checking.proof.reals import Floating, common_kind, rounded, sort_of, together
from hclopt.interpreter.kinds import Integer, Kind, Real
from hclopt.interpreter.numbers import Rounding
from hclopt.interpreter.values import Poison, Value

_MODES = {"even": z3.RNE, "down": z3.RTN, "up": z3.RTP, "zero": z3.RTZ, "away": z3.RNA}


def _choice(condition: Truth, chosen: Term, other: Term) -> Formula:
    """When the result is poison."""
    return either(
        condition.poison, both(condition.formula, chosen.poison), both(opposite(condition.formula), other.poison)
    )


def where(condition: Truth, chosen: Value, other: Value, kind: Kind | None = None) -> Term:
    holds = condition.formula
    if isinstance(kind, Real) or any(isinstance(each, float | Floating) for each in (chosen, other)):
        real = kind if isinstance(kind, Real) else common_kind(chosen, other)
        x, y = Floating.of(chosen, real), Floating.of(other, real)
        bits = None if x.bits is None or y.bits is None else z3.If(holds, x.bits, y.bits)
        return Floating(z3.If(holds, x.term, y.term), real, _choice(condition, x, y), bits)
    a, b = Whole.of(chosen), Whole.of(other)
    lowest, highest = min(a.lowest, b.lowest), max(a.highest, b.highest)
    return Whole(lambda width: z3.If(holds, a.bits(width), b.bits(width)), lowest, highest, _choice(condition, a, b))


def select(condition: Whole, chosen: Value, other: Value, kind: Kind) -> Term:
    return where(condition != 0, chosen, other, kind)


def poison_if(condition: Truth, value: Value) -> Value:
    if isinstance(value, Poison):
        return value
    term = (
        value
        if isinstance(value, Term)
        else Floating.of(value, common_kind(value))
        if isinstance(value, float)
        else Whole.of(value)
    )
    return term.poisoned(either(condition.formula, condition.poison))


def forbid(condition: Truth, _: str) -> None:
    CURRENT.get().exclude(either(condition.formula, condition.poison))


def wrap(x: Whole, width: int) -> Whole:
    return x if x.width <= width else Whole.signed(x.bits(width), x.poison)


def is_negative(x: Floating) -> Truth:
    return Truth(z3.fpIsNegative(x.term) if x.bits is None else x.bits < 0, x.poison)


def quotient(a: Value, b: Value) -> Floating:
    if (
        isinstance(a, Floating)
        and isinstance(b, float)
        and abs(math.frexp(b)[0]) == 0.5
        and a.kind.round(1 / b) == 1 / b
    ):
        return Floating.of(a * (1 / b), a.kind)  # The same, by a power of two, and far less work for the solver.
    return rounded(z3.fpDiv, a, b)


def square_root(x: Floating) -> Floating:
    return Floating(z3.fpSqrt(z3.RNE(), x.term), x.kind, x.poison)


def to_whole(x: Floating, rounding: Rounding) -> Floating:
    return Floating(z3.fpRoundToIntegral(_MODES[rounding](), x.term), x.kind, x.poison)


def to_integer(x: Floating, width: int) -> Whole:
    return Whole.signed(z3.fpToSBV(z3.RTZ(), x.term, z3.BitVecSort(width + 1)), x.poison)


def library_function(name: str, *arguments: Value) -> Floating:
    """All that is known of it is that equal arguments give equal results."""

    def call(*terms: z3.FPRef) -> z3.FPRef:
        return z3.Function(f"{name} {terms[0].sort()}", *[terms[0].sort()] * (len(terms) + 1))(*terms)

    return Floating(*together(call, *arguments))


def round_by(kind: Real, x: Floating, rounding: Rounding) -> Floating:
    return Floating.of(x, kind, _MODES[rounding]())


def from_integer(kind: Real, n: Whole) -> Floating:
    return Floating(z3.fpSignedToFP(z3.RNE(), n.bits(max(n.width, 2)), sort_of(kind)), kind, n.poison)


def fused(kind: Real, *operands: Value) -> Floating:
    reals = [Floating.of(each, kind) for each in operands]
    return Floating(z3.fpFMA(z3.RNE(), *(each.term for each in reals)), kind, either(*(each.poison for each in reals)))


def to_bits(kind: Real, x: Floating) -> Whole:
    return Whole.signed(Floating.of(x, kind).all_bits(), x.poison)


def from_bits(kind: Real, bits: Whole) -> Floating:
    return Floating.from_bits(bits.bits(kind.width), kind, bits.poison)


def variable(name: str, kind: Kind) -> tuple[Term, z3.BitVecRef]:
    """With the bits that a model gives a value."""
    if not isinstance(kind, Integer | Real) or not kind.width:
        raise NotImplementedError(f"{kind.name} in a proof")
    bits = z3.BitVec(name, kind.width)
    return Whole.signed(bits) if isinstance(kind, Integer) else Floating.from_bits(bits, kind), bits


PRIMITIVES.update(
    (each.__name__, each)
    for each in (
        *(where, select, poison_if, forbid, wrap, is_negative, quotient, square_root, to_whole, to_integer),
        *(library_function, round_by, from_integer, fused, to_bits, from_bits),
    )
)
