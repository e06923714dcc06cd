"""Extents and strides: numbers, or polynomials in what is known only at run time."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import TypeAlias


@dataclass(frozen=True, order=True)
class Symbol:
    rank: tuple[int, ...]
    """Its identity. One with a lower rank is at hand no later."""
    is_natural: bool = True
    """Whether it is known not to be negative."""
    guess: int = field(default=64, compare=False)
    """Nothing but speed may depend on this."""

    @property
    def size(self) -> Polynomial:
        return Polynomial({(self,): 1})


Monomial: TypeAlias = tuple[Symbol, ...]


class Polynomial:
    """Immutable, and never a plain number. It has no order: ask `is_at_most` what is sure, or `typical` for a guess."""

    __slots__ = ("terms",)

    def __init__(self, terms: Mapping[Monomial, int]) -> None:
        self.terms = terms

    def __hash__(self) -> int:
        return hash(frozenset(self.terms.items()))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Polynomial) and self.terms == other.terms

    def __add__(self, other: Size) -> Size:
        return _summed([*self.terms.items(), *terms_of(other).items()])

    def __mul__(self, other: Size) -> Size:
        pairs = ((a, b) for a in self.terms.items() for b in terms_of(other).items())
        return _summed((tuple(sorted(left + right)), m * n) for (left, m), (right, n) in pairs)

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> Size:
        return self * -1

    def __sub__(self, other: Size) -> Size:
        return self + -other

    def __rsub__(self, other: Size) -> Size:
        return -self + other

    def __repr__(self) -> str:
        return " + ".join("*".join([str(n), *(f"s{s.rank}" for s in each)]) for each, n in self.terms.items())


Size: TypeAlias = int | Polynomial


def terms_of(size: Size) -> Mapping[Monomial, int]:
    return size.terms if isinstance(size, Polynomial) else {(): size} if size else {}


def _summed(terms: Iterable[tuple[Monomial, int]]) -> Size:
    total: dict[Monomial, int] = {}
    for monomial, factor in terms:
        total[monomial] = total.get(monomial, 0) + factor
    total = {monomial: factor for monomial, factor in total.items() if factor}
    return Polynomial(total) if any(total) else total.get((), 0)


def product(sizes: Iterable[Size]) -> Size:
    total: Size = 1
    for size in sizes:
        total *= size
    return total


def symbols_of(size: Size) -> set[Symbol]:
    return {symbol for monomial in terms_of(size) for symbol in monomial}


def substituted(size: Size, values: Mapping[Symbol, Size]) -> Size:
    if isinstance(size, int):
        return size
    return sum(n * product(values.get(each, each.size) for each in monomial) for monomial, n in size.terms.items())


def static(size: Size) -> int:
    """Of one that is known to be a number."""
    assert isinstance(size, int)
    return size


def typical(size: Size) -> int:
    if isinstance(size, int):
        return size
    return max(2, abs(sum(n * math.prod(each.guess for each in monomial) for monomial, n in size.terms.items())))


def guessed(size: Size, guess: int) -> Size:
    """The same size, for which `typical` gives about this."""
    first = min(symbols_of(size), default=None)
    return substituted(
        size, {each: replace(each, guess=guess if each == first else 1).size for each in symbols_of(size)}
    )


def is_at_most(low: Size, high: Size) -> bool:
    """Whether that is sure."""
    if isinstance(gap := high - low, int):
        return gap >= 0
    return all(n > 0 and all(each.is_natural for each in monomial) for monomial, n in gap.terms.items())


def ceiling(sizes: Iterable[Size]) -> Size:
    """No less than any of them, nor than zero, if no symbol is negative."""
    largest: dict[Monomial, int] = {}
    for monomial, factor in (term for size in sizes for term in terms_of(size).items()):
        largest[monomial] = max(factor, largest.get(monomial, 0))
    return _summed(largest.items())


def content(size: Size) -> int:
    """The largest number that surely divides it."""
    return math.gcd(*terms_of(size).values())


def divided(size: Size, divisor: Size) -> tuple[Size, Size]:
    """As many whole divisors as there plainly are, and the rest."""
    if isinstance(size, int) and isinstance(divisor, int):
        return divmod(size, divisor)
    if isinstance(divisor, int):
        whole = _summed((each, n // divisor) for each, n in terms_of(size).items() if n % divisor == 0 or not each)
        return whole, size - whole * divisor
    exact = quotient(size, divisor)
    return (0, size) if exact is None else (exact, 0)


def quotient(size: Size, divisor: Size) -> Size | None:
    """None unless it surely leaves no rest."""
    if isinstance(size, int) and isinstance(divisor, int):
        return size // divisor if divisor and size % divisor == 0 else None
    if not divisor:
        return None
    whole: Size = 0
    lead, lead_factor = _leading(divisor)
    while size:
        monomial, factor = _leading(size)
        if factor % lead_factor or any(lead.count(each) > monomial.count(each) for each in lead):
            return None
        rest = list(monomial)
        for each in lead:
            rest.remove(each)
        step = _summed([(tuple(rest), factor // lead_factor)])
        whole, size = whole + step, size - step * divisor
    return whole


def _leading(size: Size) -> tuple[Monomial, int]:
    return max(terms_of(size).items(), key=lambda term: (len(term[0]), term[0][::-1]))


def common_divisor(first: Size, second: Size) -> Size:
    """Not always the greatest."""
    if isinstance(first, Polynomial) and quotient(second, first) is not None and is_at_most(0, first):
        return first
    return math.gcd(content(first), content(second))
