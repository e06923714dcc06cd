"""Subscripts and addresses. Unlike the back end's affine forms, their factors and divisors may be polynomials."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from hclopt.passes.graph import sizes
from hclopt.passes.graph.sizes import Monomial, Size, is_at_most

_NUMBERS = itertools.count()
_LEAST_LONG = 16


class Axis(str):
    """A variable that runs from 0 up to, and without, `extent`. Knowing that lets a reshape and its inverse cancel."""

    extent: Size

    def __new__(cls, extent: Size, stem: str = "") -> Axis:
        """Without a stem, it is unlike every other."""
        axis = super().__new__(cls, f"{stem or f'a{next(_NUMBERS)}'}_{extent if isinstance(extent, int) else 'n'}")
        axis.extent = extent
        return axis

    @functools.cached_property
    def position(self) -> Index:
        return ZERO if self.extent == 1 else Index({self: 1})

    @property
    def is_static(self) -> bool:
        return isinstance(self.extent, int)

    @property
    def may_be_short(self) -> bool:
        """As a batch is."""
        return not self.is_static and self.length < _LEAST_LONG

    @property
    def length(self) -> int:
        """The extent, or a guess at it."""
        return sizes.typical(self.extent)


class Floor(NamedTuple):
    """The divisor is positive wherever the index is used."""

    dividend: Index
    divisor: Size

    @property
    def is_regular(self) -> bool:
        inner = self.dividend.terms.items()
        return isinstance(self.divisor, int) and all(
            isinstance(factor, int) and (isinstance(term, Axis) or term.is_regular) for term, factor in inner
        )


class Index:
    """Immutable. A term is an axis or a floor division, with its factor. `x % n` is `x - n * (x // n)`."""

    __slots__ = ("_variables", "constant", "terms")

    def __init__(self, terms: Mapping[Axis | Floor, Size], constant: Size = 0) -> None:
        self.terms = {term: factor for term, factor in terms.items() if factor}
        self.constant = constant
        self._variables: frozenset[Axis] | None = None

    def __hash__(self) -> int:
        return hash((frozenset(self.terms.items()), self.constant))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Index) and self.constant == other.constant and self.terms == other.terms

    def __repr__(self) -> str:
        return f"Index({self.terms}, {self.constant})"

    def __add__(self, other: Index | Size) -> Index:
        return total([self, other]) if isinstance(other, Index) else Index(self.terms, self.constant + other)

    def __mul__(self, scale: Size) -> Index:
        return Index({term: factor * scale for term, factor in self.terms.items()}, self.constant * scale)

    def __sub__(self, other: Index | Size) -> Index:
        return self + other * -1

    def __floordiv__(self, divisor: Size) -> Index:
        whole, rest = self._parted(divisor)
        if rest == ZERO or rest.is_within(0, divisor):
            return whole
        low, high = rest.bounds or (None, None)
        if (
            isinstance(low, int)
            and isinstance(high, int)
            and isinstance(divisor, int)
            and low // divisor == high // divisor
        ):
            return whole + low // divisor
        # (4a + b) // 8 is a // 2 if b stays below 4.
        units = dict.fromkeys(sizes.common_divisor(factor, divisor) for factor in rest.terms.values())
        units |= {} if isinstance(divisor, int) else {sizes.content(divisor): None}
        for unit in sorted((each for each in units if each != 1), key=sizes.typical, reverse=True):
            coarse, fine = rest._parted(unit)
            if fine.is_within(0, unit):
                return whole + coarse // sizes.divided(divisor, unit)[0]
        if isinstance(inner := rest.only_term, Floor) and not rest.constant:
            return whole + inner.dividend // (inner.divisor * divisor)
        return whole + Index({Floor(rest, divisor): 1})

    def __mod__(self, divisor: Size) -> Index:
        return self - self // divisor * divisor

    def _parted(self, unit: Size) -> tuple[Index, Index]:
        """How many whole units there plainly are, and the rest."""
        whole = {term: sizes.quotient(factor, unit) or 0 for term, factor in self.terms.items()}
        rest = {term: factor for term, factor in self.terms.items() if not whole[term]}
        units, left = sizes.divided(self.constant, unit)
        return Index(whole, units), Index(rest, left)

    @property
    def variables(self) -> frozenset[Axis]:
        if self._variables is None:
            names = ((term,) if isinstance(term, Axis) else term.dividend.variables for term in self.terms)
            self._variables = frozenset(itertools.chain.from_iterable(names))
        return self._variables

    @property
    def is_static(self) -> bool:
        """Whether nothing about it waits for run time."""
        return isinstance(self.constant, int) and all(
            isinstance(factor, int)
            and (
                term.is_static if isinstance(term, Axis) else isinstance(term.divisor, int) and term.dividend.is_static
            )
            for term, factor in self.terms.items()
        )

    @property
    def only_term(self) -> Axis | Floor | None:
        """The term, if this is just that plus a constant."""
        return next(iter(self.terms)) if list(self.terms.values()) == [1] else None

    @property
    def floors(self) -> list[Floor]:
        """Inner ones first."""
        return [each for term in self.terms if isinstance(term, Floor) for each in (*term.dividend.floors, term)]

    @property
    def bounds(self) -> tuple[Size, Size] | None:
        """No value lies outside these two."""
        low = high = self.constant
        for term, factor in self.terms.items():
            ends = (0, term.extent - 1) if isinstance(term, Axis) else _bounds_of_floor(term)
            rises = is_at_most(0, factor)
            if ends is None or not (rises or is_at_most(factor, 0)):
                return None
            low, high = low + factor * ends[not rises], high + factor * ends[rises]
        return low, high

    def by_regularity(self) -> tuple[Index, dict[Floor, Size]]:
        """What the back end can take for an address, and the divisions that involve a size of run time."""
        irregular = {term: n for term, n in self.terms.items() if isinstance(term, Floor) and not term.is_regular}
        return Index({term: n for term, n in self.terms.items() if term not in irregular}, self.constant), irregular

    def by_stride(self) -> dict[Monomial, Index]:
        """Indices whose factors are numbers. Each times its monomial, they add up to this."""
        pieces: dict[Monomial, dict[Axis | Floor, Size]] = {(): {}}
        for term, factor in self.terms.items():
            for monomial, n in sizes.terms_of(factor).items():
                pieces.setdefault(monomial, {})[term] = n
        return {monomial: Index(terms, 0 if monomial else self.constant) for monomial, terms in pieces.items()}

    def is_within(self, start: Size, end: Size) -> bool:
        """Whether it plainly stays from `start` up to, and without, `end`."""
        bounds = self.bounds
        return bounds is not None and is_at_most(start, bounds[0]) and is_at_most(bounds[1] + 1, end)

    def is_outside(self, start: Size, end: Size) -> bool:
        bounds = self.bounds
        return bounds is not None and (is_at_most(bounds[1] + 1, start) or is_at_most(end, bounds[0]))

    def coefficient(self, axis: Axis) -> Size | None:
        """None if the axis occurs in a division."""
        if axis not in self.variables:
            return 0
        if any(isinstance(term, Floor) and axis in term.dividend.variables for term in self.terms):
            return None
        return self.terms[axis]

    def distance(self, axis: Axis) -> int:
        """About how far one step of the axis leads."""
        step = self.coefficient(axis)
        return 0 if step is None else abs(sizes.typical(step))

    def substitute(self, values: Mapping[Axis, Index]) -> Index:
        if self.variables.isdisjoint(values):
            return self
        pieces = [Index({}, self.constant)]
        for term, factor in self.terms.items():
            value = values.get(term) if isinstance(term, Axis) else term.dividend.substitute(values) // term.divisor
            pieces.append(Index({term: factor}) if value is None else value if factor == 1 else value * factor)
        return total(pieces)


def _bounds_of_floor(floor: Floor) -> tuple[Size, Size] | None:
    if (inner := floor.dividend.bounds) is None:
        return None
    (low, below), (high, above) = (sizes.divided(end, floor.divisor) for end in inner)
    if (count := sizes.quotient(inner[1] + 1, floor.divisor)) is not None:
        high, above = count - 1, 0
    is_tight = is_at_most(0, below) and (not above or is_at_most(above + 1, floor.divisor))
    return (low, high) if is_tight else (0, inner[1]) if is_at_most(0, inner[0]) else None


def total(indices: Iterable[Index]) -> Index:
    terms: dict[Axis | Floor, Size] = {}
    constant: Size = 0
    for index in indices:
        constant += index.constant
        for term, factor in index.terms.items():
            terms[term] = terms.get(term, 0) + factor
    return Index(terms, constant)


def number(value: Size) -> Index:
    return Index({}, value)


def points(axes: Iterable[Axis]) -> Size:
    return sizes.product(axis.extent for axis in axes)


def work(axes: Iterable[Axis]) -> int:
    """The points, or a guess at them."""
    return sizes.typical(points(axes))


def dot(indices: Sequence[Index], strides: Sequence[Size]) -> Index:
    return total(index * stride for index, stride in zip(indices, strides, strict=True))


def row_major(shape: Sequence[Size]) -> list[Size]:
    return [sizes.product(shape[dimension + 1 :]) for dimension in range(len(shape))]


def flatten(axes: Sequence[Axis]) -> Index:
    return dot([axis.position for axis in axes], row_major([axis.extent for axis in axes]))


def unflatten(flat: Index, shape: Sequence[Size]) -> list[Index]:
    quotients = [flat // stride for stride in row_major(shape)]
    return [each - quotients[n - 1] * shape[n] if n else each for n, each in enumerate(quotients)]


ZERO = number(0)
