"""The values that an iteration of a pipeline needs from earlier ones, and how often it can therefore start."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from hclopt.analysis.hardware import signals
from hclopt.analysis.hardware.model import Access, Loop, Memory
from hclopt.analysis.hardware.traces import Column
from hclopt.analysis.linear import Linear
from hclopt.targets.estimates.blocks import Indices, Step, shape_of
from hclopt.targets.estimates.device import WIRE, Device, Moment
from hclopt.targets.estimates.hoisting import Carry

Edge = tuple[int, int, int]
"""From one carry to another, by their numbers, and the cycles from the first one's arrival to the other's."""


class Recurrence(NamedTuple):
    carries: list[Carry]
    cycles: int
    distance: int
    """In iterations."""
    steps: list[Step]
    """Those that take time on the way."""

    @property
    def interval(self) -> int:
        return math.ceil(self.cycles / self.distance)


def through_memory(steps: Sequence[Step], nest: Sequence[Loop], reach: int) -> Iterator[Carry]:
    """The loads of what an earlier iteration has stored, up to `reach` iterations back."""
    groups: dict[Memory, dict[tuple[bool, Indices], list[Step]]] = defaultdict(lambda: defaultdict(list))
    for step in steps:
        if (
            (access := step.access) is not None
            and not access.memory.is_stream
            and access.memory.serial < nest[0].serial
        ):
            groups[access.memory][access.writes, shape_of(access.indices)].append(step)
    extents = [loop.counter.extent for loop in nest]
    rest, counters = np.arange(min(math.prod(extents), 2 * reach + 2)), {}
    total = len(rest)
    for loop in reversed(nest):
        counters[str(loop.counter)], rest = (
            rest % min(loop.counter.extent, total),
            rest // min(loop.counter.extent, total),
        )
    for own in groups.values():
        for stores in (steps for (writes, _), steps in own.items() if writes):
            for loads in (steps for (writes, _), steps in own.items() if not writes):
                yield from _between(stores, loads, counters, nest[0].serial)


def _indices(step: Step) -> Indices:
    assert isinstance(step.node, Access)
    return step.node.indices


def _between(stores: list[Step], loads: list[Step], counters: dict[str, Column], first: int) -> Iterator[Carry]:
    """The stores differ only by constants, and so do the loads."""
    pairs = enumerate(zip(_indices(stores[0]), _indices(loads[0]), strict=True))
    known = [dimension for dimension, (a, b) in pairs if _are_comparable(a, b, counters, first)]
    total = len(next(iter(counters.values())))

    def places(steps: list[Step]) -> Column:
        """For each iteration, for each access, a number for the element."""
        result = np.zeros((total, len(steps)), np.int64)
        for dimension in known:
            shape = shape_of(_indices(steps[0]))[dimension]
            moving = signals.evaluate(shape, {name: counters.get(name, 0) for name in shape.variables})
            result = result * 1_000_003 + np.reshape(moving, (-1, 1)) + [_indices(s)[dimension].constant for s in steps]
        return result

    written, read = places(stores), places(loads)
    last: dict[int, tuple[int, Step]] = {}
    nearest: dict[tuple[Step, Step], int] = {}
    for iteration, (writes, reads) in enumerate(zip(written.tolist(), read.tolist(), strict=True)):
        for place, load in zip(reads, loads, strict=True):
            if place in last:
                when, store = last[place]
                nearest[store, load] = min(nearest.get((store, load), total), iteration - when)
        last.update(zip(writes, ((iteration, store) for store in stores), strict=True))
    return (Carry(store, load, distance, load.access, True) for (store, load), distance in nearest.items())


def _are_comparable(first: Linear, second: Linear, counters: dict[str, Column], serial: int) -> bool:
    """Whether the counters alone tell where these two indices are equal."""
    variables = signals.variables(first) | signals.variables(second)
    if any(each.serial > serial and each not in counters for each in variables):
        return False
    return (first - second).variables <= counters.keys()


def worst(device: Device, steps: Sequence[Step], carries: Sequence[Carry]) -> Recurrence | None:
    """The circle with the most cycles for each iteration that it spans."""
    paths = _Paths(device, steps, carries)
    loops = [[edge] for edge in paths.edges if edge[0] == edge[1]]
    best = max(loops, key=lambda circle: _ratio(circle, carries), default=None)
    while circle := _slower_circle(paths.edges, carries, math.ceil(_ratio(best, carries)) if best else 1):
        best = circle
    if best is None:
        return None
    used = [carries[edge[0]] for edge in best]
    route = [step for first, second, _ in best for step in paths.route(carries[first].sink, carries[second].source)]
    return Recurrence(used, sum(edge[2] for edge in best), sum(each.distance for each in used), route)


def _ratio(circle: list[Edge], carries: Sequence[Carry]) -> float:
    return sum(edge[2] for edge in circle) / sum(carries[edge[0]].distance for edge in circle)


def _slower_circle(edges: list[Edge], carries: Sequence[Carry], interval: int) -> list[Edge] | None:
    """One that needs a longer interval, by the method of Bellman and Ford."""
    lateness, cause = [0] * len(carries), dict[int, Edge]()
    for _ in range(len(carries) + 1):
        changed = None
        for edge in edges:
            first, second, cycles = edge
            if (late := lateness[first] + cycles - interval * carries[second].distance) > lateness[second]:
                lateness[second], cause[second], changed = late, edge, second
        if changed is None:
            return None
        chain: dict[int, Edge] = {}
        while changed in cause and changed not in chain:
            chain[changed] = cause[changed]
            changed = cause[changed][0]
        if changed in chain:
            return list(chain.values())[list(chain).index(changed) :][::-1]
    return None


class _Paths:
    """The longest way from where each carry arrives to where each leaves, within one iteration."""

    def __init__(self, device: Device, steps: Sequence[Step], carries: Sequence[Carry]) -> None:
        self._device, self._order = device, {step: number for number, step in enumerate(steps)}
        self._users: dict[Step, list[Step]] = defaultdict(list)
        leads_on = {carry.source for carry in carries}
        for step in (step for step in reversed(steps) if step in leads_on):
            for needed in (*step.inputs, *step.after):
                leads_on.add(needed)
                self._users[needed].append(step)
        leaving: dict[Step, list[int]] = defaultdict(list)
        for number, carry in enumerate(carries):
            leaving[carry.source].append(number)
        self.edges: list[Edge] = []
        for number, carry in enumerate(carries):
            ends = self._ends(carry.sink) if carry.sink in self._order else {}
            for step in (step for step in ends if step in leaving):
                # A unit that needs only its own last result takes that straight from its last stage.
                is_direct = (
                    not carry.is_in_memory and step.operator.stages > 1 and self.route(carry.sink, step, ends) == [step]
                )
                self.edges += [(number, other, ends[step][0].cycle + (not is_direct)) for other in leaving[step]]

    def _ends(self, sink: Step) -> dict[Step, tuple[Moment, Step | None]]:
        """When each step that depends on the sink ends, and which step it had to wait for."""
        reached, pending = {sink}, [sink]
        while pending:
            new = set(self._users[pending.pop()]) - reached
            reached |= new
            pending += new
        device, ends = self._device, dict[Step, tuple[Moment, Step | None]]()
        for step in sorted(reached, key=self._order.__getitem__):
            waits = [(ends[each][0], each) for each in step.inputs if each in ends]
            waits += [
                (Moment(ends[each][0].cycle + 2 - each.operator.stages), each) for each in step.after if each in ends
            ]
            ready, cause = max(waits, key=lambda wait: wait[0], default=(Moment(), None))
            ends[step] = device.end(step.operator, device.start(step.operator, ready)), cause
        return ends

    def route(self, sink: Step, source: Step, ends: dict[Step, tuple[Moment, Step | None]] | None = None) -> list[Step]:
        ends, route = ends or self._ends(sink), []
        step: Step | None = source
        while step is not None:
            route.append(step)
            step = ends[step][1]
        return [step for step in reversed(route) if step.operator != WIRE]
