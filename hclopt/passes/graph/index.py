"""Subscripts over loops of known length. Knowing the lengths lets a reshape and its inverse cancel."""

from __future__ import annotations

import functools
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple


@dataclass(frozen=True, eq=False)
class Axis:
    """A loop from 0 up to, and without, `extent`."""

    extent: int

    @property
    def index(self) -> Index:
        return Index({self: 1} if self.extent > 1 else {})


class Quotient(NamedTuple):
    dividend: Index
    divisor: int


Term = Axis | Quotient


class Index:
    """A constant plus multiples of terms. A remainder is written as `x - n * (x // n)`."""

    def __init__(self, terms: Mapping[Term, int] | None = None, constant: int = 0) -> None:
        self.terms = {term: factor for term, factor in (terms or {}).items() if factor}
        self.constant = constant

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Index) and (self.constant, self.terms) == (other.constant, other.terms)

    def __hash__(self) -> int:
        return hash((self.constant, frozenset(self.terms.items())))

    def __add__(self, other: Index | int) -> Index:
        if isinstance(other, int):
            return Index(self.terms, self.constant + other)
        terms = dict(self.terms)
        for term, factor in other.terms.items():
            terms[term] = terms.get(term, 0) + factor
        return Index(terms, self.constant + other.constant)

    __radd__ = __add__

    def __sub__(self, other: Index | int) -> Index:
        return self + other * -1

    def __neg__(self) -> Index:
        return self * -1

    def __mul__(self, number: int) -> Index:
        if not isinstance(number, int):
            return NotImplemented
        return Index({term: factor * number for term, factor in self.terms.items()}, self.constant * number)

    __rmul__ = __mul__

    def __floordiv__(self, divisor: int) -> Index:
        if not isinstance(divisor, int) or divisor < 1:
            return NotImplemented
        whole, rest = self._parted(divisor)
        low, high = rest.bounds
        if low // divisor == high // divisor:
            return whole + low // divisor
        # (4a + b) // 8 is a // 2 if b stays below 4.
        for unit in sorted({math.gcd(factor, divisor) for factor in rest.terms.values()} - {1}, reverse=True):
            coarse, fine = rest._parted(unit)
            if fine.bounds[0] >= 0 and fine.bounds[1] < unit:
                return whole + coarse // (divisor // unit)
        if isinstance(inner := rest.only_term, Quotient) and not rest.constant:
            return whole + inner.dividend // (inner.divisor * divisor)
        return whole + Index({Quotient(rest, divisor): 1})

    def __mod__(self, divisor: int) -> Index:
        return self - self // divisor * divisor

    def _parted(self, unit: int) -> tuple[Index, Index]:
        """How many whole units there plainly are, and the rest."""
        whole = Index({term: n // unit for term, n in self.terms.items() if n % unit == 0}, self.constant // unit)
        return whole, self - whole * unit

    @property
    def only_term(self) -> Term | None:
        """The term, if this is just that plus a constant."""
        return next(iter(self.terms)) if list(self.terms.values()) == [1] else None

    @functools.cached_property
    def bounds(self) -> tuple[int, int]:
        """No value lies outside these two."""
        low = high = self.constant
        for term, factor in self.terms.items():
            ends = (0, term.extent - 1) if isinstance(term, Axis) else (n // term.divisor for n in term.dividend.bounds)
            least, most = sorted(end * factor for end in ends)
            low, high = low + least, high + most
        return low, high

    @functools.cached_property
    def quotients(self) -> tuple[Quotient, ...]:
        """Inner ones first."""
        return tuple(q for term in self.terms if isinstance(term, Quotient) for q in (*term.dividend.quotients, term))

    @functools.cached_property
    def axes(self) -> frozenset[Axis]:
        return frozenset().union(*({t} if isinstance(t, Axis) else t.dividend.axes for t in self.terms))

    def stride(self, axis: Axis) -> int | None:
        """None where the steps are uneven."""
        return None if any(axis in each.dividend.axes for each in self.quotients) else self.terms.get(axis, 0)

    def substitute(self, values: Mapping[Axis, Index]) -> Index:
        terms: dict[Term, int] = {}
        constant = self.constant
        for term, factor in self.terms.items():
            value = values.get(term) if isinstance(term, Axis) else term.dividend.substitute(values) // term.divisor
            for new, times in value.terms.items() if value else [(term, 1)]:
                terms[new] = terms.get(new, 0) + times * factor
            constant += value.constant * factor if value else 0
        return Index(terms, constant)


def points(axes: Iterable[Axis]) -> int:
    return math.prod(axis.extent for axis in axes)


def dot(indices: Sequence[Index], strides: Sequence[int]) -> Index:
    return sum((index * stride for index, stride in zip(indices, strides, strict=True)), Index())


def row_major(shape: Sequence[int]) -> list[int]:
    return [math.prod(shape[number + 1 :]) for number in range(len(shape))]


def flatten(axes: Sequence[Axis]) -> Index:
    return dot([axis.index for axis in axes], row_major([axis.extent for axis in axes]))


def unflatten(flat: Index, shape: Sequence[int]) -> list[Index]:
    quotients = [flat // stride for stride in row_major(shape)]
    return [each - quotients[n - 1] * shape[n] if n else each for n, each in enumerate(quotients)]
