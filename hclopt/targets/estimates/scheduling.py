"""Gives each step the first cycle in which its operands are there and its ports are free, and counts the units."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from hclopt.analysis.hardware.model import Memory
from hclopt.targets.estimates import ports
from hclopt.targets.estimates.blocks import Step
from hclopt.targets.estimates.device import WIRE, Device, Moment, Operator
from hclopt.targets.estimates.ports import Port

Units = Counter[Operator]
"""Of the operators that have DSPs. Code that runs in turn shares them, which is `|`."""

# Outside a pipeline, Vitis puts work off to save units. It takes up to this many, or this share of the fewest possible.
_FREE_UNITS, _GENEROSITY = 4, 1.5


class Cost(NamedTuple):
    cycles: float
    units: Units
    before: Sequence[Step] = ()
    """What has been moved out of a loop, into the blocks around it."""
    after: Sequence[Step] = ()


def dsps(units: Units) -> int:
    return sum(operator.dsps * count for operator, count in units.items())


class Schedule:
    def __init__(self, device: Device, steps: Sequence[Step]) -> None:
        self._steps, self.starts = steps, dict[Step, int]()
        self._taken, self._first_free = Counter[tuple[Port, int]](), Counter[Port]()
        needs = {
            step: needed
            for memory, own in ports.by_memory(steps).items()
            for step, needed in zip(own, ports.needs(memory, own), strict=True)
        }
        ends: dict[Step, Moment] = {}
        for step in steps:
            waits = [ends[each] for each in step.inputs if each in ends]
            waits += [Moment(self.starts[each] + 1) for each in step.after if each in ends and each.operator != WIRE]
            start = device.start(step.operator, max(waits, default=Moment()))
            if step in needs and (cycle := self._reserve(needs[step], start.cycle)) > start.cycle:
                start = Moment(cycle)
            self.starts[step], ends[step] = start.cycle, device.end(step.operator, start)
        self.cycles = max((end.cycle + 1 for step, end in ends.items() if step.operator != WIRE), default=0)

    def _reserve(self, needed: list[Port], earliest: int) -> int:
        cycle = max([earliest, *(self._first_free[port] for port in needed)])
        while any(self._taken[port, cycle] >= port.capacity for port in needed):
            cycle += 1
        for port in needed:
            self._taken[port, cycle] += 1
            while self._taken[port, self._first_free[port]] >= port.capacity:
                self._first_free[port] += 1
        return cycle

    def units(self) -> Units:
        """Each unit can begin an op in every cycle."""
        eager = _most_at_once(self._in_order().items())
        lazy = _most_at_once(self._latest().items())
        allowed = {operator: max(_FREE_UNITS, int(count * _GENEROSITY)) for operator, count in lazy.items()}
        return eager & Counter(allowed)

    def _in_order(self) -> dict[Step, int]:
        """The starts, if no load overtakes one from another array."""
        starts, last_loads = dict[Step, int](), Counter[Memory]()
        for step in self._steps:
            ready = (starts[each] + _whole_cycles(each) for each in step.inputs if each in starts)
            starts[step] = max([self.starts[step], *ready])
            if step.loads and (access := step.access) and step.operator != WIRE:
                others = (cycle for memory, cycle in last_loads.items() if memory is not access.memory)
                starts[step] = max([starts[step], *others])
                last_loads[access.memory] = max(last_loads[access.memory], starts[step])
        return starts

    def _latest(self) -> dict[Step, int]:
        """The starts, if each computation waits until it is needed."""
        starts, deadlines = dict[Step, int](), defaultdict[Step, int](lambda: self.cycles)
        for step in reversed(self._steps):
            starts[step] = max(self.starts[step], 0 if step.access else deadlines[step] - _whole_cycles(step))
            for each in step.inputs:
                deadlines[each] = min(deadlines[each], starts[step])
        return starts


def _whole_cycles(step: Step) -> int:
    return step.operator.stages if step.operator.stages > 1 else 0


def _most_at_once(starts: Iterable[tuple[Step, int]]) -> Units:
    units: Units = Counter()
    for (operator, _), count in Counter((step.operator, cycle) for step, cycle in starts if step.operator.dsps).items():
        units[operator] = max(units[operator], count)
    return units


def units_of_pipeline(steps: Sequence[Step], interval: int) -> Units:
    ops = Counter(step.operator for step in steps if step.operator.dsps)
    return Counter({operator: math.ceil(count / interval) for operator, count in ops.items()})
