"""Affine expressions over named variables."""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

_NUMBERS = itertools.count()


class Axis(str):
    """A variable that runs from 0 up to, and without, `extent`. Knowing that lets a reshape and its inverse cancel.

    The extent is part of the name, so that equal expressions have equal ranges.
    """

    extent: int

    def __new__(cls, extent: int, stem: str = "") -> Axis:
        """Without a stem, it is unlike every other."""
        axis = super().__new__(cls, f"{stem or f'a{next(_NUMBERS)}'}_{extent}")
        axis.extent = extent
        return axis

    @functools.cached_property
    def position(self) -> Linear:
        return variable(self) if self.extent > 1 else ZERO


class Floor(NamedTuple):
    dividend: Linear
    divisor: int


class Linear:
    """Immutable. A term is a variable or a floor division, with its coefficient. `x % n` is `x - n * (x // n)`."""

    __slots__ = ("_hash", "_variables", "constant", "terms")

    def __init__(self, terms: Mapping[str | Floor, int], constant: int = 0) -> None:
        self.terms = {term: factor for term, factor in terms.items() if factor}
        self.constant = constant
        self._variables: frozenset[str] | None = None
        self._hash: int | None = None

    def __hash__(self) -> int:
        if self._hash is None:
            self._hash = hash((frozenset(self.terms.items()), self.constant))
        return self._hash

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Linear) and self.constant == other.constant and self.terms == other.terms

    def __add__(self, other: Linear | int) -> Linear:
        if isinstance(other, int):
            return Linear(self.terms, self.constant + other)
        terms = dict(self.terms)
        for term, factor in other.terms.items():
            terms[term] = terms.get(term, 0) + factor
        return Linear(terms, self.constant + other.constant)

    def __mul__(self, scale: int) -> Linear:
        return Linear({term: factor * scale for term, factor in self.terms.items()}, self.constant * scale)

    def __neg__(self) -> Linear:
        return self * -1

    def __sub__(self, other: Linear | int) -> Linear:
        return self + -other

    def __floordiv__(self, divisor: int) -> Linear:
        whole, rest = self._parted(divisor)
        if (bounds := rest.bounds) is None:
            return Linear({Floor(self, divisor): 1})
        if bounds[0] // divisor == bounds[1] // divisor:
            return whole + bounds[0] // divisor
        # (4a + b) // 8 is a // 2 if b stays below 4.
        for unit in sorted({math.gcd(factor, divisor) for factor in rest.terms.values()} - {1}, reverse=True):
            coarse, fine = rest._parted(unit)
            if fine.is_within(0, unit):
                return whole + coarse // (divisor // unit)
        if isinstance(inner := rest.only_term, Floor) and not rest.constant:
            return whole + inner.dividend // (inner.divisor * divisor)
        return whole + Linear({Floor(rest, divisor): 1})

    def __mod__(self, divisor: int) -> Linear:
        return self - self // divisor * divisor

    def ceil_div(self, divisor: int) -> Linear:
        return (self + (divisor - 1)) // divisor

    def _parted(self, unit: int) -> tuple[Linear, Linear]:
        """How many whole units there plainly are, and the rest."""
        whole = {term: factor // unit for term, factor in self.terms.items() if factor % unit == 0}
        rest = {term: factor for term, factor in self.terms.items() if factor % unit}
        return Linear(whole, self.constant // unit), Linear(rest, self.constant % unit)

    def __repr__(self) -> str:
        return self.text()

    @property
    def number(self) -> int | None:
        return None if self.terms else self.constant

    @property
    def variables(self) -> frozenset[str]:
        if self._variables is None:
            names = ((term,) if isinstance(term, str) else term.dividend.variables for term in self.terms)
            self._variables = frozenset(itertools.chain.from_iterable(names))
        return self._variables

    @property
    def only_term(self) -> str | Floor | None:
        """The term, if this is just that plus a constant."""
        return next(iter(self.terms)) if list(self.terms.values()) == [1] else None

    @property
    def floors(self) -> list[Floor]:
        """Inner ones first."""
        return [each for term in self.terms if isinstance(term, Floor) for each in (*term.dividend.floors, term)]

    @property
    def bounds(self) -> tuple[int, int] | None:
        """No value lies outside these two. None unless each variable is an `Axis`."""
        low = high = self.constant
        for term, factor in self.terms.items():
            if isinstance(term, Axis):
                least, most = 0, term.extent - 1
            elif isinstance(term, Floor) and (inner := term.dividend.bounds):
                least, most = inner[0] // term.divisor, inner[1] // term.divisor
            else:
                return None
            low += factor * (least if factor > 0 else most)
            high += factor * (most if factor > 0 else least)
        return low, high

    def is_within(self, start: float, end: float) -> bool:
        """Whether it plainly stays from `start` up to, and without, `end`."""
        bounds = self.bounds
        return bounds is not None and start <= bounds[0] and bounds[1] < end

    def coefficient(self, name: str) -> int | None:
        """None if the variable occurs in a division."""
        if name not in self.variables:
            return 0
        if any(isinstance(term, Floor) and name in term.dividend.variables for term in self.terms):
            return None
        return self.terms[name]

    def substitute(self, values: Mapping[Any, Linear]) -> Linear:
        if self.variables.isdisjoint(values):
            return self
        terms: dict[str | Floor, int] = {}
        constant = self.constant
        for term, factor in self.terms.items():
            value = values.get(term) if isinstance(term, str) else term.dividend.substitute(values) // term.divisor
            if value is None:
                terms[term] = terms.get(term, 0) + factor
                continue
            constant += value.constant * factor
            for new, times in value.terms.items():
                terms[new] = terms.get(new, 0) + times * factor
        return Linear(terms, constant)

    def text(self, spell: Callable[[str], str] = str) -> str:
        """In isl's syntax."""
        parts = []
        for term, factor in self.terms.items():
            if isinstance(term, str):
                parts.append(f"{factor} * {spell(term)}")
            else:
                parts.append(f"{factor} * (floor(({term.dividend.text(spell)})/{term.divisor}))")
        return " + ".join([*parts, str(self.constant)])


def number(value: int) -> Linear:
    return Linear({}, value)


def variable(name: str) -> Linear:
    return Linear({name: 1})


def variables_of(linears: Iterable[Linear]) -> frozenset[str]:
    return frozenset().union(*(linear.variables for linear in linears))


def tightest(bounds: Iterable[Linear], pick: Callable[[int, int], int]) -> tuple[Linear, ...]:
    """Of the bounds that differ by a constant alone, only the one that `pick` prefers."""
    kept: dict[Linear, int] = {}
    for bound in bounds:
        shape = bound - bound.constant
        kept[shape] = pick(kept.get(shape, bound.constant), bound.constant)
    return tuple(shape + constant for shape, constant in kept.items())


def dot(indices: Sequence[Linear], strides: Sequence[int]) -> Linear:
    return sum((index * stride for index, stride in zip(indices, strides, strict=True)), ZERO)


def row_major(shape: Sequence[int]) -> list[int]:
    return [math.prod(shape[dimension + 1 :]) for dimension in range(len(shape))]


def unflatten(flat: Linear, shape: Sequence[int]) -> list[Linear]:
    quotients = [flat // stride for stride in row_major(shape)]
    return [each - quotients[n - 1] * shape[n] if n else each for n, each in enumerate(quotients)]


ZERO = number(0)
