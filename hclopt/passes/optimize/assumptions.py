"""What reading a nest takes for granted about its sizes. A test at run time makes sure of it."""

import functools
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from hclopt.analysis.linear import Floor, Linear, number, tightest, variable
from hclopt.kernels import tree
from hclopt.kernels.tree import Apply, Index, Loop, Value, bounds
from hclopt.kernels.tree.dependences import Context
from hclopt.kernels.tree.intervals import Interval
from hclopt.passes.optimize.parameters import Parameters, Product

ROOM = 1 << 56
"""Bounds, conditions and subscripts stay below this, so that their sums and multiples cannot wrap around."""
# No loop that ends makes more trips.
_MOST_TRIPS = 1 << 44
# Arithmetic that would wrap around at these sizes is meant to, as in a hash. By the number of sizes in a product.
_MODEST_SIZES = (1, 1 << 12, 1 << 12)

_Magnitude = dict[tuple[str, ...], float]
"""A polynomial in the magnitudes of parameters."""


class Room(NamedTuple):
    magnitude: _Magnitude
    limit: int


Needs = tuple[Linear | Room, ...]
"""An expression of parameters has to be at least zero, and a magnitude below its limit."""


class Assumptions:
    def __init__(self, parameters: Parameters) -> None:
        self._parameters = parameters
        self.conditions: tuple[Linear, ...] = ()
        self.for_gain: tuple[Linear, ...] = ()
        """What the plan needs besides."""
        self._magnitudes: dict[int, _Magnitude] = {}
        self._data: dict[str, Loop] = {}
        """A variable that stands for data is like the index of a loop over all that it can be."""

    def add_data(self, name: str, ends: Interval) -> None:
        self._data[name] = Loop(name, (number(ends[0]),), (number(ends[1] + 1),), ())

    def _loops(self, context: Context) -> list[Loop]:
        return [*context.loops, *self._data.values()]

    def highest(self, linear: Linear, context: Context) -> Linear | None:
        return bounds.highest(linear, self._loops(context), context.facts)

    def for_all(self, conditions: Iterable[Linear], context: Context) -> Needs | None:
        """What makes each at least zero throughout the context. None if nothing can."""
        needs: Needs = ()
        for condition in context.open(conditions):
            least = bounds.lowest(condition, self._loops(context), context.facts)
            if least is None or context.given(self.conditions).implies(-least - 1):
                return None
            if least.number is None:
                if (room := self.for_exactness([least], context)) is None:
                    return None
                needs += (least, *room)
        return needs

    def for_exactness(self, linears: Iterable[Linear], context: Context) -> Needs | None:
        """What makes the machine's integers as good as true ones for these."""
        parts = [part for each in linears for part in (each, *(floor.dividend for floor in each.floors))]
        return joined(self.for_room({(): part}, context, ROOM) for part in parts)

    def for_room(self, polynomial: Mapping[Product, Linear], context: Context, limit: int) -> Needs | None:
        loops = {loop.name: loop for loop in self._loops(context)}
        magnitude = _sum(self._of_product((factor, *key), loops) for key, factor in polynomial.items())
        if sum(n * math.prod(map(self._parameters.largest, names)) for names, n in magnitude.items()) < limit:
            return ()
        modest = sum(n * _MODEST_SIZES[len(names)] for names, n in magnitude.items() if len(names) < len(_MODEST_SIZES))
        return (Room(magnitude, limit),) if modest < limit else None

    def _of_product(self, factors: Iterable[Linear], loops: Mapping[str, Loop]) -> _Magnitude:
        return functools.reduce(_times, (self._of_linear(each, loops) for each in factors))

    def _of_linear(self, linear: Linear, loops: Mapping[str, Loop]) -> _Magnitude:
        terms = (_times(self._of_term(term, loops), {(): abs(factor)}) for term, factor in linear.terms.items())
        return _sum([{(): abs(linear.constant)}, *terms])

    def _of_term(self, term: str | Floor, loops: Mapping[str, Loop]) -> _Magnitude:
        if isinstance(term, Floor):
            return _sum([_times(self._of_linear(term.dividend, loops), {(): 1 / term.divisor}), {(): 1}])
        if term in self._parameters.products:
            return self._of_product(self._parameters.products[term], loops)
        if (loop := loops.get(term)) is None:
            return {(term,): 1}
        end: _Magnitude = self._of_linear(loop.upper[0], loops) if loop.upper else {(): _MOST_TRIPS}
        return _larger(self._of_linear(loop.lower[0], loops), end)

    def accept(self, needs: Needs) -> None:
        for need in needs:
            if isinstance(need, Room):
                self._magnitudes[need.limit] = _larger(self._magnitudes.get(need.limit, {}), need.magnitude)
            else:
                self.conditions = tightest([*self.conditions, need], min)

    @property
    def limits_sizes(self) -> bool:
        """Whether narrow arithmetic needs them to be small. No size that fits in memory is too large for 64 bits."""
        return any(limit < ROOM for limit in self._magnitudes)

    @property
    def test(self) -> Value | None:
        """Magnitudes are reals, which cannot wrap around. They come first, and vouch for the conditions."""
        tests = [_is_below(magnitude, limit) for limit, magnitude in self._magnitudes.items()]
        return _all([*tests, *map(_is_natural, self.conditions)])

    @property
    def test_of_gain(self) -> Value | None:
        """It can be made first, and cheaply: where its arithmetic wraps around, the other test fails."""
        return _all(list(map(_is_natural, self.for_gain)))


def _is_natural(linear: Linear) -> Value:
    return tree.compare("sge", Index(linear), Index(number(0)))


def _all(tests: Sequence[Value]) -> Value | None:
    return functools.reduce(tree.both, tests) if tests else None


def joined(all_needs: Iterable[Needs | None]) -> Needs | None:
    total: Needs = ()
    for needs in all_needs:
        if needs is None:
            return None
        total += needs
    return total


def _sum(magnitudes: Iterable[_Magnitude]) -> _Magnitude:
    total: _Magnitude = {}
    for magnitude in magnitudes:
        total |= {names: total.get(names, 0) + n for names, n in magnitude.items() if n}
    return total


def _times(first: _Magnitude, second: _Magnitude) -> _Magnitude:
    return _sum({tuple(sorted(a + b)): m * n} for a, m in first.items() for b, n in second.items())


def _larger(first: _Magnitude, second: _Magnitude) -> _Magnitude:
    return {names: max(first.get(names, 0), second.get(names, 0)) for names in first | second}


def _is_below(magnitude: _Magnitude, limit: int) -> Value:
    def term(names: Sequence[str], factor: float) -> Value:
        wholes = (tree.resized(Index(variable(name)), "i64") for name in names)
        sizes = (Apply("math.absf", (Apply("arith.sitofp", (each,), "f64"),), "f64") for each in wholes)
        return functools.reduce(functools.partial(tree.arith, "mulf"), sizes, _real(factor))

    total = functools.reduce(functools.partial(tree.arith, "addf"), map(term, magnitude, magnitude.values()))
    return tree.compare_reals("olt", total, _real(limit))


def _real(value: float) -> Value:
    return tree.constant(f"{value:.17e}", "f64")
