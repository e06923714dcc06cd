"""The order in which some code reaches its streams or arrays, where no data decides that."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hclopt.analysis import linear
from hclopt.analysis.hardware import model, signals
from hclopt.analysis.hardware.model import Access, Branch, Call, Item, Loop
from hclopt.analysis.linear import Linear

MOST_EVENTS = 1 << 23
_MOST_TRIPS = 1 << 39
Column = NDArray[np.int64]


class Undecided(Exception):
    """Data decides what happens, or there is too much of it to follow."""


class Timing(NamedTuple):
    """When things happen while no stream makes them wait. What is missing takes no time."""

    start: Mapping[Item, int] = {}
    """Counted from the start of the loop's iteration, or the call, around the item."""
    period: Mapping[Loop, float] = {}


class Trace(NamedTuple):
    """One entry for each event."""

    instance: Column
    """Which run of the code it belongs to."""
    code: Column
    time: Column


class Iterations(NamedTuple):
    """Runs of some code, with the counters of the loops around it."""

    total: int
    counters: dict[str, Column]

    def column(self, form: Linear) -> Column:
        if not form.variables <= self.counters.keys():
            raise Undecided
        return np.broadcast_to(np.asarray(signals.evaluate(form, self.counters), np.int64), (self.total,))

    def picked(self, chosen: Column) -> Iterations:
        return Iterations(len(chosen), {name: values[chosen] for name, values in self.counters.items()})

    def trips(self, loop: Loop) -> Column:
        if loop.trips is not None:
            return np.full(self.total, min(loop.trips, _MOST_TRIPS))
        least: Column = np.min([self.column(count) for count in loop.counts], axis=0)
        return least.clip(0, _MOST_TRIPS)

    def inside(self, loop: Loop) -> tuple[Iterations, Column]:
        """The runs of the loop's body, and for each of them the run of the loop."""
        trips = self.trips(loop)
        if trips.sum() > MOST_EVENTS:
            raise Undecided
        outer = np.repeat(np.arange(self.total), trips)
        inner = self.picked(outer)
        inner.counters[loop.counter] = np.arange(len(outer)) - np.repeat(np.cumsum(trips) - trips, trips)
        return inner, outer

    def spread_inside(self, loop: Loop, most: int) -> Iterations:
        """The runs of the loop's body, or so many of them that are spread over it all."""
        ends = np.cumsum(trips := self.trips(loop))
        total = int(trips.sum())
        # Steps of the golden ratio fall in with no period of the loops.
        chosen = np.arange(total) if total <= most else (np.arange(most) * 0.6180339887 % 1 * total).astype(np.int64)
        inner = self.picked(outer := np.searchsorted(ends, chosen, "right"))
        inner.counters[loop.counter] = chosen - (ends - trips)[outer]
        return inner


ONCE = Iterations(1, {})
_NOTHING = Trace(*[np.zeros(0, np.int64)] * 3)
_TIMELESS = Timing()


def place_of(access: Access) -> Linear:
    """The number of the element, or of the stream in its array."""
    return linear.dot(access.indices, linear.row_major(access.memory.shape))


def trace(items: Iterable[Item], code_of: Callable[[Access], Linear | None], timing: Timing = _TIMELESS) -> Trace:
    """The accesses that have a code, in the order of the program. Raises `Undecided`."""
    return _Tracer(code_of, timing).of_body(items, ONCE)


class _Tracer(NamedTuple):
    code_of: Callable[[Access], Linear | None]
    timing: Timing

    def of_body(self, items: Iterable[Item], runs: Iterations) -> Trace:
        parts, row = [], list[tuple[int, int]]()
        for item in items if runs.total else ():
            if not isinstance(item, Access | Loop | Branch | Call):
                continue
            start = self.timing.start.get(item, 0)
            if isinstance(item, Access) and item.blocks and (code := self.code_of(item)) and code.number is not None:
                row.append((code.number, start))
            elif any(self.code_of(access) is not None for access in model.accesses([item])):
                part = self._of_item(item, runs)
                parts += [*_repeated(row, runs), part._replace(time=part.time + start)]
                row = []
        return _interleaved([*parts, *_repeated(row, runs)])

    def _of_item(self, item: Item, runs: Iterations) -> Trace:
        if isinstance(item, Access):
            if not item.blocks or (code := self.code_of(item)) is None:
                raise Undecided
            return Trace(np.arange(runs.total), runs.column(code), np.zeros(runs.total, np.int64))
        if isinstance(item, Loop):
            inner, outer = runs.inside(item)
            part = self.of_body(item.body, inner)
            delay = inner.counters[item.counter][part.instance] * self.timing.period.get(item, 0)
            return Trace(outer[part.instance], part.code, part.time + delay.astype(np.int64))
        if isinstance(item, Branch):
            return self._of_branch(item, runs)
        assert isinstance(item, Call)
        return self.of_body(item.body, runs)

    def _of_branch(self, branch: Branch, runs: Iterations) -> Trace:
        if not branch.test.variables <= runs.counters.keys():
            first, second = (self.of_body(side, runs) for side in branch.sides)
            if not (np.array_equal(first.instance, second.instance) and np.array_equal(first.code, second.code)):
                raise Undecided
            return first._replace(time=np.maximum(first.time, second.time))
        is_taken, parts = np.broadcast_to(branch.test.holds(runs.counters), (runs.total,)), []
        for side, chosen in zip(branch.sides, map(np.flatnonzero, (is_taken, ~is_taken)), strict=True):
            part = self.of_body(side, runs.picked(chosen))
            parts.append(part._replace(instance=chosen[part.instance]))
        return _interleaved(parts)


def _repeated(row: list[tuple[int, int]], runs: Iterations) -> list[Trace]:
    """Codes with their times, which are the same in each run."""
    if len(row) * runs.total > MOST_EVENTS:
        raise Undecided
    columns = (np.tile(column, runs.total) for column in np.array(row, np.int64).T)
    return [Trace(np.repeat(np.arange(runs.total), len(row)), *columns)] if row else []


def _interleaved(parts: list[Trace]) -> Trace:
    if len(parts) < 2:
        return parts[0] if parts else _NOTHING
    if sum(len(part.code) for part in parts) > MOST_EVENTS:
        raise Undecided
    instance, code, time = map(np.concatenate, zip(*parts, strict=True))
    order = np.argsort(instance, kind="stable")
    return Trace(instance[order], code[order], time[order])
