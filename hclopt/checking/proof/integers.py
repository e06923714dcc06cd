"""Truths and integers as terms of z3's, with Python's operators."""

import functools
import operator
from collections.abc import Callable
from typing import Any

import z3

from hclopt.checking.proof import paths
from hclopt.checking.proof.paths import CURRENT, Formula, both, either, opposite
from hclopt.interpreter.values import Poison, Symbol, Value

_WIDEST = 1 << 12

PRIMITIVES: dict[str, Callable[..., Value]] = {}
"""What `primitives.py` defines, by name."""


class Term(Symbol):
    poison: Formula

    def primitive(self, name: str, *arguments: Any) -> Value:
        if name not in PRIMITIVES:
            raise NotImplementedError(f"{name} of a symbol")
        return PRIMITIVES[name](*arguments)

    def poisoned(self, formula: Formula) -> "Term":
        copy = object.__new__(type(self))
        vars(copy).update(vars(self), poison=either(self.poison, formula))
        return copy

    def __repr__(self) -> str:
        return "a symbol"


class Truth(Term):
    def __init__(self, formula: Formula, poison: Formula = False) -> None:
        self.formula, self.poison = formula, poison

    @staticmethod
    def of(x: Value) -> "Truth":
        return x if isinstance(x, Truth) else Truth(bool(x))

    def __bool__(self) -> bool:
        CURRENT.get().exclude(self.poison)
        return CURRENT.get().decide(self.formula)

    def __and__(self, other: Value) -> "Truth":
        """What is sure to be false makes it false, whatever the other is."""
        a, b = self, Truth.of(other)
        may_hold = both(either(a.formula, a.poison), either(b.formula, b.poison))
        return Truth(both(a.formula, b.formula), both(either(a.poison, b.poison), may_hold))

    def __or__(self, other: Value) -> "Truth":
        b = Truth.of(other)
        return Truth(either(self.formula, b.formula), either(self.poison, b.poison))

    def __xor__(self, other: Value) -> "Truth":
        a, b = self, Truth.of(other)
        differ = either(both(a.formula, opposite(b.formula)), both(opposite(a.formula), b.formula))
        return Truth(differ, either(a.poison, b.poison))

    __rand__, __ror__, __rxor__ = __and__, __or__, __xor__


def _width_for(lowest: int, highest: int) -> int:
    return max((n if n >= 0 else ~n).bit_length() for n in (lowest, highest)) + 1


def _resized(bits: z3.BitVecRef, width: int, extend: Any = z3.SignExt) -> z3.BitVecRef:
    spare = width - bits.size()
    return extend(spare, bits) if spare > 0 else z3.Extract(width - 1, 0, bits) if spare else bits


def _binary(method: Callable[["Whole", "Whole"], Value]) -> tuple[Any, Any]:
    """With its reflection."""
    return (lambda a, b: method(a, Whole.of(b))), (lambda a, b: method(Whole.of(b), a))


def _ring(operation: Callable[[Any, Any], Any]) -> tuple[Any, Any]:
    """The low bits of a sum or a product depend only on the low bits of its operands."""

    def apply(a: "Whole", b: "Whole") -> "Whole":
        ends = [operation(x, y) for x in (a.lowest, a.highest) for y in (b.lowest, b.highest)]
        return Whole(
            lambda width: operation(a.bits(width), b.bits(width)), min(ends), max(ends), either(a.poison, b.poison)
        )

    return _binary(apply)


def _bitwise(operation: Callable[[Any, Any], Any]) -> tuple[Any, Any]:
    def apply(a: "Whole", b: "Whole") -> "Whole":
        half = 1 << (max(a.width, b.width) - 1)
        lowest, highest = (0 if min(a.lowest, b.lowest) >= 0 else -half), half - 1
        if operation is operator.and_ and (positive := [x.highest for x in (a, b) if x.lowest >= 0]):
            lowest, highest = 0, min(positive)
        return Whole(lambda width: operation(a.bits(width), b.bits(width)), lowest, highest, either(a.poison, b.poison))

    return _binary(apply)


def _comparison(operation: Callable[[Any, Any], Any]) -> Any:
    def apply(a: "Whole", other: Value) -> Truth:
        b = Whole.of(other)
        width, poison = max(a.width, b.width), either(a.poison, b.poison)
        if a.highest < b.lowest or a.lowest > b.highest:
            return Truth(operation(a.lowest, b.lowest), poison)
        return Truth(operation(a.bits(width), b.bits(width)), poison)

    return apply


def _floor_division(a: "Whole", b: "Whole") -> "Whole":
    poison, reach = either(a.poison, b.poison), max(-a.lowest, a.highest)
    if min(a.lowest, b.lowest) >= 0:
        width = max(a.width, b.width, 2) - 1
        return Whole.unsigned(z3.UDiv(a.bits(width), b.bits(width)), a.highest // max(b.lowest, 1), poison)
    width = max(a.width, b.width) + 1
    x, y = a.bits(width), b.bits(width)
    floor = z3.If(z3.And(z3.SRem(x, y) != 0, (x < 0) != (y < 0)), x / y - 1, x / y)
    return Whole(lambda wanted: _resized(floor, wanted), -reach, reach, poison)


def _remainder(a: "Whole", b: "Whole") -> "Whole":
    poison, width = either(a.poison, b.poison), max(a.width, b.width, 2)
    if min(a.lowest, b.lowest) >= 0:
        return Whole.unsigned(z3.URem(a.bits(width - 1), b.bits(width - 1)), max(b.highest - 1, 0), poison)
    rest = a.bits(width) % b.bits(width)
    return Whole(lambda wanted: _resized(rest, wanted), min(b.lowest + 1, 0), max(b.highest - 1, 0), poison)


def _shift_left(a: "Whole", b: "Whole") -> "Whole":
    if b.lowest < 0 or b.highest > _WIDEST:
        raise NotImplementedError("a shift by any amount")

    def bits(width: int) -> z3.BitVecRef:
        return _resized(a.bits(room := max(width, b.width)) << b.bits(room), width)

    return Whole(
        bits, min(a.lowest << b.highest, a.lowest), max(a.highest << b.highest, a.highest), either(a.poison, b.poison)
    )


def _shift_right(a: "Whole", b: "Whole") -> "Whole":
    shifted = a.bits(room := max(a.width, b.width)) >> b.bits(room)
    return Whole(
        lambda width: _resized(shifted, width), min(a.lowest, 0), max(a.highest, 0), either(a.poison, b.poison)
    )


class Whole(Term):
    """An exact integer within known bounds. Its bits are made for the width asked for, to keep terms small."""

    def __init__(self, bits: Callable[[int], z3.BitVecRef], lowest: int, highest: int, poison: Formula = False) -> None:
        self.bits, self.lowest, self.highest, self.poison = functools.cache(bits), lowest, highest, poison
        self.width = _width_for(lowest, highest)

    @staticmethod
    def of(x: Value) -> "Whole":
        if isinstance(x, Whole):
            return x
        if isinstance(x, Poison):
            return Whole(lambda width: z3.BitVecVal(0, width), 0, 0, True)
        n = operator.index(x)
        return Whole(lambda width: z3.BitVecVal(n, width), n, n)

    @staticmethod
    def signed(bits: z3.BitVecRef, poison: Formula = False) -> "Whole":
        half = 1 << (bits.size() - 1)
        return Whole(lambda width: _resized(bits, width), -half, half - 1, poison)

    @staticmethod
    def unsigned(bits: z3.BitVecRef, highest: int, poison: Formula) -> "Whole":
        return Whole(lambda width: _resized(bits, width, z3.ZeroExt), 0, highest, poison)

    __add__, __radd__ = _ring(operator.add)
    __sub__, __rsub__ = _ring(operator.sub)
    __mul__, __rmul__ = _ring(operator.mul)
    __and__, __rand__ = _bitwise(operator.and_)
    __or__, __ror__ = _bitwise(operator.or_)
    __xor__, __rxor__ = _bitwise(operator.xor)
    __floordiv__, __rfloordiv__ = _binary(_floor_division)
    __mod__, __rmod__ = _binary(_remainder)
    __lshift__, __rlshift__ = _binary(_shift_left)
    __rshift__, __rrshift__ = _binary(_shift_right)
    __eq__, __ne__ = _comparison(operator.eq), _comparison(operator.ne)
    __lt__, __le__ = _comparison(operator.lt), _comparison(operator.le)
    __gt__, __ge__ = _comparison(operator.gt), _comparison(operator.ge)

    def __neg__(self) -> "Whole":
        return Whole.of(0 - self)

    def __abs__(self) -> "Whole":
        if self.lowest >= 0:
            return self
        is_negative = (self < 0).formula
        return Whole(
            lambda width: z3.If(is_negative, -self.bits(width), self.bits(width)),
            0,
            max(-self.lowest, self.highest),
            self.poison,
        )

    def __bool__(self) -> bool:
        return bool(self != 0)

    def __index__(self) -> int:
        paths.CURRENT.get().exclude(self.poison)
        return paths.CURRENT.get().pick(self.bits(self.width))
