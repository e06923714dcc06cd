"""C++ expressions, and integer arithmetic that wraps as the IR's does and never overflows in C++.

An integer expression knows the range of its value in C++. That value only has to agree with the IR's in the low bits,
so a cast appears just where an op looks at the rest and the range does not already fit.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from hclopt.targets.hls.cpp_types import BOOL, INT, LONG, FixedPoint, Int, Real, Type

ATOM, UNARY, CONDITIONAL = 0, 1, 12
_PRECEDENCE = {
    operator: level
    for level, operators in enumerate(("* / %", "+ -", "<< >>", "< <= > >=", "== !=", "&", "^", "|", "&&", "||"), 2)
    for operator in operators.split()
}


@dataclass(frozen=True)
class Expression:
    text: str
    type: Type
    precedence: int = ATOM
    low: int = 0
    high: int = 0
    is_stable: bool = False
    """Whether it is a literal or a name that keeps its value."""

    @property
    def constant(self) -> int | None:
        return self.low if isinstance(self.type, Int) and self.low == self.high else None

    @property
    def int_type(self) -> Int:
        assert isinstance(self.type, Int)
        return self.type

    def within(self, precedence: int) -> str:
        return self.text if self.precedence <= precedence else f"({self.text})"

    def __str__(self) -> str:
        return self.text


def any_of(text: str, type_: Type, precedence: int = ATOM, is_stable: bool = False) -> Expression:
    low, high = (type_.lowest, type_.highest) if isinstance(type_, Int) else (0, 0)
    return Expression(text, type_, precedence, low, high, is_stable)


def call(function: str, type_: Type, *arguments: object) -> Expression:
    return any_of(f"{function}({', '.join(map(str, arguments))})", type_)


def integer(number: int) -> Expression:
    number = int(number)  # A bool would print as a word.
    if abs(number) <= LONG.highest:
        text, type_ = (str(number), INT) if abs(number) <= INT.highest else (f"{number}LL", LONG)
    elif Int(64, False).holds(number, number):
        text, type_ = f"{number}ULL", Int(64, False)
    else:
        type_ = Int(number.bit_length() + 1, True, True)
        return Expression(f'{type_}("{number:#x}", 16)', type_, ATOM, number, number, True)
    return Expression(text, type_, UNARY if number < 0 else ATOM, number, number, True)


def truth(is_true: bool) -> Expression:
    return Expression(str(is_true).lower(), BOOL, ATOM, is_true, is_true, True)


def real(number: float, type_: Real) -> Expression:
    if math.isfinite(number):
        text = repr(number) if type_.name == "f64" else f"{np.float32(number)!s}f"
    else:
        text = "NAN" if math.isnan(number) else "-INFINITY" if number < 0 else "INFINITY"
    needs_cast = type_.name == "f16" or (type_.name == "f64" and not math.isfinite(number))
    return Expression(f"({type_}){text}" if needs_cast else text, type_, UNARY, is_stable=True)


def from_raw(raw: Expression, type_: FixedPoint) -> Expression:
    if raw.constant is not None and abs(number := type_.raw.wrapped(raw.constant)) < 2**53 and type_.fraction < 200:
        return replace(call(str(type_), type_, math.ldexp(number, -type_.fraction)), is_stable=True)
    return call(f"hclopt::from_raw<{type_}>", type_, raw)


def cast(value: Expression, type_: Type) -> Expression:
    if value.type == type_:
        return value
    if type_ == BOOL:
        is_bit = BOOL.holds(value.low, value.high)
        return binary(value if is_bit else binary(value, "&", integer(1), value.type), "!=", integer(0), BOOL)
    is_class = not isinstance(type_, Int | Real) or getattr(type_, "is_ap", False)
    result = call(str(type_), type_, value) if is_class else any_of(f"({type_}){value.within(UNARY)}", type_, UNARY)
    is_kept = isinstance(value.type, Int) and isinstance(type_, Int) and type_.holds(value.low, value.high)
    return replace(result, low=value.low, high=value.high) if is_kept else result


def binary(left: Expression, operator: str, right: Expression, type_: Type) -> Expression:
    level = _PRECEDENCE[operator]
    # Few readers know how shifts and bitwise operators bind.
    if operator in ("<<", ">>", "&", "^", "|"):
        inner = UNARY
    else:
        inner = _PRECEDENCE["<<"] if operator in ("==", "!=") else level
    return any_of(f"{left.within(inner)} {operator} {right.within(min(inner, level - 1))}", type_, level)


def negation(condition: Expression) -> Expression:
    return any_of(f"!{condition.within(UNARY)}", BOOL, UNARY)


def choice(condition: Expression, first: Expression, second: Expression, type_: Type) -> Expression:
    parts = [each.within(CONDITIONAL - 1) for each in (condition, first, second)]
    return any_of("{} ? {} : {}".format(*parts), type_, CONDITIONAL)


def exactly(value: Expression, width: int, signed: bool) -> Expression:
    """The number that the low bits stand for."""
    type_ = Int.of(width, signed) if width > 1 else Int(1, signed, signed)
    if value.constant is not None:
        return truth(bool(value.constant % 2)) if type_ == BOOL else integer(type_.wrapped(value.constant))
    return value if type_.holds(value.low, value.high) and type_ != BOOL else cast(value, type_)


def assignable(value: Expression, type_: Type) -> Expression:
    """C++ wraps an integer that is assigned, unless it is to a bool."""
    if isinstance(type_, Int) and (type_ == BOOL or value.constant is not None):
        return exactly(value, type_.width, type_.signed)
    return value


def alike(left: Expression, right: Expression, width: int, signed: bool) -> tuple[Expression, Expression, Int]:
    """Two exact operands that C++ will not convert to other numbers, and the type of what it computes from them."""
    left, right = (exactly(each, width, signed) for each in (left, right))
    types = {each.int_type.promoted for each in (left, right)}
    if types <= {INT, LONG}:
        return left, right, LONG if LONG in types else INT
    type_ = Int.of(width, signed) if width > 1 else INT
    is_plain = not type_.is_ap and (type_.promoted != INT or not signed)
    left, right = (
        e if is_plain and e.constant is not None and e.type == INT else cast(e, type_) for e in (left, right)
    )
    return left, right, type_.promoted


def arithmetic(left: Expression, operator: str, right: Expression, bits: int) -> Expression:
    """Applies one of + - * & | ^, of whose result only so many low bits matter."""
    low, high = _range(left, operator, right)
    if low == high:
        return integer(low if abs(low).bit_length() < bits else Int(bits).wrapped(low))
    if operator in "+*" and left.constant is not None:
        left, right = right, left
    if (operator, right.constant) in (("+", 0), ("-", 0), ("*", 1)):
        return left
    if operator == "+" and right.constant is not None and -INT.highest <= right.constant < 0:
        operator, right = "-", integer(-right.constant)
    is_native = not (left.int_type.is_ap or right.int_type.is_ap)
    if is_native and (result := _in_native_type(left, operator, right, bits, (low, high))) is not None:
        return result
    # The vendor's integers grow to hold any result, so they only have to be kept from growing without end.
    if any(not Int(bits + 8).holds(each.low, each.high) for each in (left, right)):
        return arithmetic(exactly(left, bits, True), operator, exactly(right, bits, True), bits)
    if is_native:
        left = cast(left, replace(left.int_type, is_ap=True))
    # No type of the program is this wide, so that a cast to one is never taken for needless.
    return replace(binary(left, operator, right, Int(1 << 20, True, True)), low=low, high=high)


def _in_native_type(
    left: Expression, operator: str, right: Expression, bits: int, bounds: tuple[int, int]
) -> Expression | None:
    """Uses the first of C++'s own types in which the op cannot overflow, or wraps without losing a bit that matters."""
    usual = max((each.int_type.promoted for each in (left, right)), key=lambda type_: (type_.width, not type_.signed))
    wider = (Int(32, False),) if bits <= 32 else (LONG, Int(64, False))
    for type_ in (usual, *wider):
        is_exact = type_.holds(*bounds) and all(type_.holds(each.low, each.high) for each in (left, right))
        if is_exact or (bits <= type_.width and not type_.signed):
            return _in_type(left, operator, right, type_, bounds if is_exact else None)
    return None


def _in_type(
    left: Expression, operator: str, right: Expression, type_: Int, known: tuple[int, int] | None
) -> Expression:
    def widens(each: Expression) -> bool:
        own = each.int_type.promoted
        return (own.width, not own.signed) > (type_.width, not type_.signed)

    left, right = (cast(each, type_) if widens(each) else each for each in (left, right))
    if type_ not in (left.int_type.promoted, right.int_type.promoted):
        left = cast(left, type_)
    result = binary(left, operator, right, type_)
    return replace(result, low=known[0], high=known[1]) if known else result


def _range(left: Expression, operator: str, right: Expression) -> tuple[int, int]:
    if operator in "+-*":
        compute = {"+": int.__add__, "-": int.__sub__, "*": int.__mul__}[operator]
        corners = [compute(int(a), int(b)) for a in (left.low, left.high) for b in (right.low, right.high)]
        return min(corners), max(corners)
    if operator == "&" and max(left.low, right.low) >= 0:
        return 0, min(each.high for each in (left, right) if each.low >= 0)
    size = 1 << max(int(bound).bit_length() for each in (left, right) for bound in (each.low, each.high))
    return -size if min(left.low, right.low) < 0 else 0, size - 1


def divide(left: Expression, right: Expression, width: int, signed: bool, how: str) -> Expression:
    """`how` is `/`, `%`, or the helper that rounds otherwise."""
    left, right, type_ = alike(left, right, width, signed)
    is_natural = left.low >= 0 and right.low >= 0
    how = {"floor_div": "/", "floor_mod": "%"}.get(how, how) if is_natural else how
    if right.constant == 1:
        return integer(0) if how in ("%", "floor_mod") else left
    if how not in "/%":
        result = call(f"hclopt::{how}<{type_}>", type_, left, right)
    else:
        result = binary(left, how, right, type_)
        result = call(str(type_), type_, result) if type_.is_ap else result
    if right.low > 0 and how in ("%", "floor_mod"):
        return replace(result, low=0 if is_natural or how != "%" else 1 - right.high, high=right.high - 1)
    if right.low > 0:
        high = max(left.high, 0) // right.low + (how == "ceil_div")
        return replace(result, low=min(left.low, 0) // right.low, high=min(high, result.high))
    return result


def shift(value: Expression, amount: Expression, width: int, how: str, bits: int) -> Expression:
    """`how` is `shli`, `shrsi` or `shrui`. The IR leaves the result open if the amount is the width or more."""
    amount = exactly(amount, width, False)
    limit = max(32, 1 << (width - 1).bit_length())
    amount = amount if amount.high < limit else arithmetic(amount, "&", integer(limit - 1), 32)
    amount = cast(amount, INT) if amount.int_type.is_ap else amount
    if how == "shli":
        type_ = Int(32 if bits <= 32 and limit == 32 else 64, False) if width <= 64 else Int(width, False, True)
        return binary(cast(value, type_), "<<", amount, type_)
    value, type_ = exactly(value, width, how == "shrsi"), Int.of(width, how == "shrsi")
    if value.int_type.is_ap or amount.high >= value.int_type.promoted.width:
        value = cast(value, type_)
    result = binary(value, ">>", amount, value.int_type.promoted)
    return replace(result, low=min(value.low, 0) >> amount.low, high=max(value.high, 0) >> amount.low)
