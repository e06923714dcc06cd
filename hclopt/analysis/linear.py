"""Affine expressions over named variables."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple


class Floor(NamedTuple):
    dividend: Linear
    divisor: int


class Linear:
    """Immutable. A term is a variable or a floor division, with its coefficient."""

    __slots__ = ("_hash", "constant", "terms", "variables")

    def __init__(self, terms: Mapping[str | Floor, int], constant: int = 0) -> None:
        self.terms = {term: factor for term, factor in terms.items() if factor}
        self.constant = constant
        self.variables: frozenset[str] = frozenset(
            name for term in self.terms for name in ((term,) if isinstance(term, str) else term.dividend.variables)
        )
        self._hash = hash((frozenset(self.terms.items()), constant))

    def __hash__(self) -> int:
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
        if all(factor % divisor == 0 for factor in self.terms.values()):
            return Linear({term: factor // divisor for term, factor in self.terms.items()}, self.constant // divisor)
        return Linear({Floor(self, divisor): 1})

    def ceil_div(self, divisor: int) -> Linear:
        return (self + (divisor - 1)) // divisor

    def __repr__(self) -> str:
        return self.text()

    @property
    def number(self) -> int | None:
        return None if self.terms else self.constant

    def coefficient(self, name: str) -> int | None:
        """None if the variable occurs in a division."""
        if any(isinstance(term, Floor) and name in term.dividend.variables for term in self.terms):
            return None
        return self.terms.get(name, 0)

    def substitute(self, values: Mapping[str, Linear]) -> Linear:
        if self.variables.isdisjoint(values):
            return self
        result = number(self.constant)
        for term, factor in self.terms.items():
            if isinstance(term, str):
                result += (values[term] if term in values else variable(term)) * factor
            else:
                result += (term.dividend.substitute(values) // term.divisor) * factor
        return result

    def text(self, spell: Callable[[str], str] = str, division: str = "floor(({})/{})") -> str:
        """In isl's syntax, or with another `division` in MLIR's."""
        parts = []
        for term, factor in self.terms.items():
            if isinstance(term, str):
                parts.append(f"{factor} * {spell(term)}")
            else:
                parts.append(f"{factor} * ({division.format(term.dividend.text(spell, division), term.divisor)})")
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


ZERO = number(0)
