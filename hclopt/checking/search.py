"""Looks for inputs on which a function is defined, and then varies them. The same function always gets the same."""

import itertools
import math
import random
from collections import deque
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from hclopt.checking.behaviour import Input
from hclopt.checking.pools import CORNERS, Pools, Style
from hclopt.interpreter.faults import Stop, TooLong, Undefined
from hclopt.interpreter.kinds import Integer
from hclopt.interpreter.types import Type
from hclopt.interpreter.values import Lanes, Shape, Value

MOST_ELEMENTS = 1 << 24
_MOST_REPAIRS = 12
_LARGEST_GUESS = 1 << 12
# It fills no vector and no tile.
_SMALL_EXTENT = 3
_STYLES = (Style.SIGNED, Style.EXTREME, Style.ANY, Style.PLAIN, Style.SIGNED, Style.SUBSCRIPTS)


class Plan(NamedTuple):
    """An input, but for the elements of its arrays."""

    extents: tuple[int, ...]
    """One for each `?`."""
    scalars: tuple[Value, ...]
    style: Style = Style.PLAIN
    seed: int = 0
    repairs: int = 0
    rank: int = 2
    """Of the arguments that have none."""
    corners: tuple[Value, ...] = ()
    """For each argument, a value for all of its elements, or None. It overrides the rest."""


class Search:
    def __init__(self, parameters: Sequence[Type], pools: Pools) -> None:
        self._parameters, self._pools, self._random = (
            parameters,
            pools,
            random.Random(0),
        )
        self._kinds = [type_.element for type_ in parameters if type_.form == "scalar"]
        # An argument without a rank has room for three extents.
        self._open = sum(3 if type_.extents is None else type_.extents.count(None) for type_ in parameters)
        self._guesses, self._repaired = self._uniform(), deque[Plan]()
        self._tried: set[str] = set()
        self._defined: list[Plan] = []
        self._nearest: tuple[tuple[int, int], Plan] | None = None
        """The plan that has got furthest before it failed."""
        self._count = itertools.count(1)

    @property
    def most_promising(self) -> Plan:
        return self._defined[0] if self._defined else self._nearest[1] if self._nearest else next(self._uniform())

    def _uniform(self) -> Iterator[Plan]:
        """Every extent alike, and every integer."""
        own = [n for n in (*self._pools.extents, *self._pools.integers) if 1 < n <= _LARGEST_GUESS]
        beyond = [n + 3 for n in self._pools.thresholds]
        extents = (
            list(dict.fromkeys((4, _SMALL_EXTENT, *beyond, 8, *own[:6], 16, 1, 2))) if self._open else [4, *beyond]
        )
        for style, integer, extent in itertools.product((Style.PLAIN, Style.SUBSCRIPTS), (2, 0, 1, None), extents):
            scalars = (
                kind.wrap(extent if integer is None else integer)
                if isinstance(kind, Integer)
                else self._pools.scalar(kind, self._random, Style.PLAIN)
                for kind in self._kinds
            )
            yield Plan((extent,) * self._open, tuple(scalars), style)

    def sweep(self) -> Iterator[Plan]:
        """Variations on a small plan that chance would often miss: one buffer with room to spare, `max(0.0, -0.0)`."""
        if not self._defined:
            return
        plan = min(self._defined, key=lambda each: sum(abs(extent - _SMALL_EXTENT) for extent in each.extents))
        for place in range(self._open):
            yield plan._replace(extents=tuple(n + (each == place) for each, n in enumerate(plan.extents)))
        # Apart, since most subscripts leave the function undefined.
        for both in itertools.zip_longest(*map(self._pairs_of_corners, (False, True))):
            yield from (plan._replace(corners=corners) for corners in both if corners)

    def _pairs_of_corners(self, of_subscripts: bool) -> Iterator[tuple[Value, ...]]:
        pools, kinds = self._pools, [type_.element for type_ in self._parameters]
        columns = [pools.corners(kind) if pools.is_subscript(kind) == of_subscripts else None for kind in kinds]
        places = list(itertools.accumulate(int(column is not None) for column in columns))
        count = max(places, default=0)
        if count == 1:  # An argument that is alone has the time for all that is notable.
            notable = pools.notable(kinds[places.index(1)])
            for value in {repr(each): each for group in notable for each in group}.values():
                yield tuple(column and value for column in columns)
        for stride, first in itertools.product(range(CORNERS if count > 1 else 0), range(CORNERS)):
            yield tuple(
                column and column[(first + stride * place) % CORNERS]
                for place, column in zip(places, columns, strict=True)
            )

    def next(self) -> Plan:
        turn = next(self._count)
        while True:
            is_guessing = not self._defined or turn % 4 == 0
            plan = self._repaired.popleft() if self._repaired else next(self._guesses, None) if is_guessing else None
            if plan is None:
                return self._varied(self._random.choice(self._defined) if self._defined else self.most_promising, turn)
            if (key := repr(plan._replace(repairs=0))) not in self._tried:
                self._tried.add(key)
                return plan

    def _varied(self, plan: Plan, turn: int) -> Plan:
        draw, extents, scalars = self._random, list(plan.extents), list(plan.scalars)
        share = draw.choice((1, 1, 0.5, 0.25) if self._defined else (0.5, 0.25))
        for place, kind in enumerate(self._kinds):
            if draw.random() < share:
                scalars[place] = self._scalar(
                    place, scalars, extents, is_tame=not self._defined or (kind.name == "index" and turn % 2 == 0)
                )
        if extents and draw.random() < 0.6:
            old = draw.choice(extents)
            new = draw.choice([*range(1, 10), 0, 13, 16, 17, old + 1, 2 * old, *self._near_own_numbers()])
            places = [n for n, extent in enumerate(extents) if extent == old]
            for place in places if draw.random() < 0.5 else [draw.choice(places)]:
                extents[place] = new
        style = _STYLES[turn % len(_STYLES)] if self._defined else draw.choice((Style.PLAIN, Style.SUBSCRIPTS))
        rank = draw.randrange(4) if draw.random() < 0.3 else plan.rank
        return Plan(tuple(extents), tuple(scalars), style, turn, 0, rank)

    def _near_own_numbers(self) -> list[int]:
        own = [n for n in (*self._pools.extents, *self._pools.integers) if 1 < n <= 256][:6]
        return [*own, *(n + 1 for n in own), *(n + more for n in self._pools.thresholds for more in (3, n + 1))]

    def _scalar(self, place: int, scalars: list[Value], extents: list[int], is_tame: bool) -> Value:
        draw, kind = self._random, self._kinds[place]
        if not isinstance(kind, Integer):
            peers = [value for value, other in zip(scalars, self._kinds, strict=True) if other.name == kind.name]
            return draw.choice(peers) if draw.random() < 0.1 else self._pools.scalar(kind, draw)
        if draw.random() < 0.2:
            peers = [value for value, other in zip(scalars, self._kinds, strict=True) if isinstance(other, Integer)]
            return kind.wrap(draw.choice([*peers, *extents]) + draw.choice((0, 0, 1, -1)))
        return (
            kind.wrap(draw.choice([*range(6), 8, *self._near_own_numbers()]))
            if is_tame
            else self._pools.scalar(kind, draw)
        )

    def succeeded(self, plan: Plan) -> None:
        self._defined.append(plan)
        self._repaired.clear()

    def take_back(self) -> None:
        del self._defined[-1:]

    def failed(self, plan: Plan, stop: Stop, cost: int) -> None:
        line = stop.site.position.line if stop.site and stop.site.position else 0
        progress = (not isinstance(stop, Undefined), line + cost // 100)
        if self._nearest is None or progress > self._nearest[0] or (progress == self._nearest[0] and not progress[0]):
            self._nearest = (progress, plan)
        if isinstance(stop, Undefined) and stop.extents and plan.repairs < _MOST_REPAIRS and len(self._repaired) < 30:
            repairs = list(self._repairs(plan._replace(repairs=plan.repairs + 1), *stop.extents))
            if self._defined:
                repairs = repairs[:1] if plan.repairs < 3 else []
            self._repaired.extendleft(reversed(repairs))

    def _repairs(self, plan: Plan, met: int, wanted: int) -> Iterator[Plan]:
        """The interpreter tells which two numbers disagree, but not where they came from."""
        numbers = [*plan.extents, *plan.scalars]
        kinds = [None] * len(plan.extents) + self._kinds
        for old, new in ((met, wanted), (wanted, met)):
            places = [n for n, kind in enumerate(kinds) if (kind is None or kind.name == "index") and numbers[n] == old]
            if not 0 <= new <= _LARGEST_GUESS:
                continue
            of_extents = [place for place in places if kinds[place] is None]
            self._random.shuffle(places)
            for chosen in (of_extents, places, *([place] for place in places[:4])):
                changed = [new if place in chosen else number for place, number in enumerate(numbers)]
                yield plan._replace(extents=tuple(changed[: self._open]), scalars=tuple(changed[self._open :]))

    def shapes(self, plan: Plan) -> list[Shape]:
        extents, shapes = iter(plan.extents), []
        for type_ in self._parameters:
            if type_.extents is None:
                shapes.append(tuple(itertools.islice(extents, 3))[: plan.rank] + type_.cell)
            else:
                shapes.append(tuple(next(extents) if n is None else n for n in type_.extents) + type_.cell)
        return shapes

    def input(self, plan: Plan, most_elements: int = MOST_ELEMENTS) -> Input:
        shapes, scalars, generator = self.shapes(plan), iter(plan.scalars), random.Random(plan.seed)
        if sum(map(math.prod, shapes)) > most_elements:
            raise TooLong(f"its arguments have more than {most_elements:,} elements")
        values = [
            next(scalars) if type_.form == "scalar" else self._pools.lanes(type_.element, shape, generator, plan.style)
            for type_, shape in zip(self._parameters, shapes, strict=True)
        ]
        for place, (corner, type_) in enumerate(zip(plan.corners, self._parameters, strict=False)):
            if corner is not None:
                is_scalar = type_.form == "scalar"
                values[place] = corner if is_scalar else Lanes.full(shapes[place], corner, type_.element.dtype)
        return Input(tuple(values), plan.seed)
