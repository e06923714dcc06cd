"""Follows a design as Vitis's scheduler would: each loop and call is a state of its own, with blocks between them."""

from __future__ import annotations

import contextlib
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from hclopt.analysis.hardware import model
from hclopt.analysis.hardware.model import Access, Branch, Call, Item, Loop, Memory, Node, Region, Unrolled
from hclopt.analysis.hardware.traces import ONCE, Iterations, Timing, Undecided
from hclopt.native.bindings import ir
from hclopt.targets.estimates import advice, ports, recurrences, regions, scheduling
from hclopt.targets.estimates.blocks import Block, Step
from hclopt.targets.estimates.device import Device, Operator
from hclopt.targets.estimates.findings import UNKNOWN, Limit, LoopRow, RegionRow, known
from hclopt.targets.estimates.hoisting import Body, hoist
from hclopt.targets.estimates.scheduling import Cost, Schedule, Units

# Vitis makes a function of each pipeline, and calling it and returning take this long.
PIPELINE_CALL = 3
_MOST_SAMPLES = 4096
_MOST_BOUNDED_TRIPS = 1 << 16


class Estimator:
    def __init__(self, top: Call, period: float) -> None:
        self._device = Device(period)
        self._start: dict[Item, int] = {}
        self._period: dict[Loop, float] = {}
        self._around: list[Loop] = []
        """Within all callers."""
        self._own: list[Loop] = []
        """The loops around, within the function."""
        self._rows: list[LoopRow] = []
        self.regions: list[regions.Timed] = []
        cost = self._call(top)
        self.cycles, self.dsps = known(cost.cycles), scheduling.dsps(cost.units)

    @property
    def loops(self) -> list[LoopRow]:
        """A loop that stands in several copies or calls is shown once, at its worst."""
        worst: dict[tuple[ir.Operation, int], LoopRow] = {}
        for row in self._rows:
            old = worst.setdefault((row.op, row.depth), row)
            if (row.interval or 0, row.cycles or 0) > (old.interval or 0, old.cycles or 0):
                worst[row.op, row.depth] = row
        return list(worst.values())

    @property
    def region_rows(self) -> list[RegionRow]:
        return list({each.row.op: each.row for each in self.regions}.values())

    def _call(self, call: Call) -> Cost:
        outer, self._own = self._own, []
        if call.is_region:
            cost = self._region(call).cost
        elif call.target and _is_flat(call.body):
            self._rows.append(row := LoopRow(call.function, call.name, 0, 1))
            self._note_unrolled(call.body, 1)
            units = self._pipeline(Body([], Block(self._device, call.body).steps, [], []), [], row, call.target)
            row.cycles = row.latency
            cost = Cost(row.latency or 0, units)
        else:
            cost = self._sequence(call.body)
        self._own = outer
        return cost

    def _sequence(self, items: Sequence[Item]) -> Cost:
        clock, units, plain, sunk = 0.0, Counter[Operator](), list[Item](), list[Step]()
        for group in (*_grouped(items), None):
            if group is not None and _is_flat(group):
                plain += group
                self._note_unrolled(group, len(self._own))
                continue
            costs = [self._construct(item) for item in group or ()]
            hoisted = [step for cost in costs for step in cost.before]
            schedule = Schedule(self._device, [*sunk, *Block(self._device, plain).steps, *hoisted])
            self._note_starts(schedule, clock)
            clock += max(schedule.cycles, 1)
            self._start.update(dict.fromkeys(group or (), int(known(clock) or 0)))
            clock += float(np.max([cost.cycles for cost in costs], initial=0))
            units |= schedule.units() | sum((cost.units for cost in costs), Counter())
            plain, sunk = [], [step for cost in costs for step in cost.after]
        return Cost(clock, units)

    def _note_starts(self, schedule: Schedule, clock: float) -> None:
        for step, cycle in schedule.starts.items():
            if (access := step.access) is not None and access.memory.is_stream:
                self._start[access] = int(known(clock) or 0) + cycle

    def _note_unrolled(self, items: Sequence[Item], depth: int) -> None:
        for item in {item.op: item for item in model.walk(items) if isinstance(item, Unrolled)}.values():
            self._rows.append(LoopRow(item.op, item.name, depth + item.depth, item.trips, "unrolled"))

    def _construct(self, item: Item) -> Cost:
        if isinstance(item, Call):
            return self._call(item)
        if isinstance(item, Loop):
            return self._loop(item)
        assert isinstance(item, Branch)
        share = self._share_taken(item)
        first, second = (self._sequence(side) for side in item.sides)
        cycles = (
            np.maximum(first.cycles, second.cycles)
            if share is None
            else share * first.cycles + (1 - share) * second.cycles
        )
        return Cost(float(cycles), first.units | second.units)

    def _loop(self, loop: Loop) -> Cost:
        nest = _perfect_nest(loop)
        if len(nest) > 1 and hoist(self._flattened(nest), nest[-1:]).keeps_values:
            nest = [loop]
        outer, rows, trips = list(self._own), [], 1.0
        with contextlib.ExitStack() as inside:
            for each in nest:
                rows.append(row := LoopRow(each.op, each.name, len(self._own), None, "flattened"))
                self._rows.append(row)
                own, row.is_bound = self._trips(each)
                row.trips, trips = known(own), trips * own
                inside.enter_context(self._inside(each))
            cost = self._repeated(nest, outer, row, trips)
        rows[0].cycles, rows[0].dsps = known(cost.cycles), scheduling.dsps(cost.units)
        row.cycles, row.dsps = rows[0].cycles, rows[0].dsps
        return cost

    @contextlib.contextmanager
    def _inside(self, loop: Loop) -> Iterator[None]:
        self._own.append(loop)
        self._around.append(loop)
        yield
        self._around.pop()
        self._own.pop()

    def _repeated(self, nest: list[Loop], outer: list[Loop], row: LoopRow, trips: float) -> Cost:
        loop, row.form = nest[-1], "sequential"
        if loop.is_region:
            timed = self._region(loop)
            row.form, row.latency, self._period[loop] = "dataflow", known(timed.cost.cycles), known(timed.interval) or 0
            row.interval = None if row.latency is None else round(timed.interval)
            return Cost(timed.cost.cycles + (trips - 1) * timed.interval if trips else 0, timed.cost.units)
        if not _is_flat(loop.body):
            row.target, row.limits = loop.target or None, list(_obstacles(loop))
            cost = self._sequence(loop.body)
            row.latency, self._period[loop] = known(cost.cycles), known(cost.cycles) or 0
            return Cost(trips * cost.cycles, cost.units)
        self._note_unrolled(loop.body, len(self._own))
        body = hoist(self._flattened(nest), nest)
        if loop.target:
            units = self._pipeline(body, nest, row, loop.target, outer)
            period, latency = row.interval or 1, row.latency or 1
            cycles = ((trips - 1) * period + latency if trips else 0) + PIPELINE_CALL
        else:
            self._note_starts(schedule := Schedule(self._device, body.steps), 0)
            row.latency = period = max(schedule.cycles, 1)
            cycles, units = trips * period, schedule.units()
        for each in reversed(nest):
            self._period[each], period = period, period * each.counter.extent
        return Cost(cycles, units, body.before, body.after)

    def _flattened(self, nest: Sequence[Loop]) -> Block:
        return Block(self._device, (item for loop in nest for item in loop.body))

    def _pipeline(
        self, body: Body, nest: Sequence[Loop], row: LoopRow, target: int, outer: Sequence[Loop] = ()
    ) -> Units:
        self._note_starts(schedule := Schedule(self._device, body.steps), 0)
        unrolled = [item for loop in nest[-1:] for item in model.walk(loop.body) if isinstance(item, Unrolled)]
        inner = (max(unrolled, key=lambda item: item.depth).name or "inner") if unrolled else ""
        pressures = (ports.pressure(memory, steps) for memory, steps in ports.by_memory(body.steps).items())
        limits = [advice.of_ports(each, target, inner) for each in pressures if each and each.interval > target]
        if nest:
            carries = [*body.carries, *recurrences.through_memory(body.steps, nest, schedule.cycles // target)]
            if (slowest := recurrences.worst(self._device, body.steps, carries)) and slowest.interval > target:
                limits.append(advice.of_recurrence(slowest, nest, outer))
        row.limits = sorted(limits, key=lambda limit: -(limit.interval or 0))
        row.interval = max([target, *(limit.interval or 0 for limit in limits)])
        row.form, row.target, row.latency = "pipelined", target, max(schedule.cycles, row.interval)
        units = scheduling.units_of_pipeline(body.steps, row.interval)
        row.dsps = scheduling.dsps(units)
        return units

    def _region(self, region: Region) -> regions.Timed:
        timed = regions.Timed(region, list(map(self._call, model.kernels(region))), Timing(self._start, self._period))
        self.regions.append(timed)
        return timed

    def _sample(self) -> Iterations:
        """Evenly spread iterations of the loops around, for what depends on their counters."""
        runs = ONCE
        for loop in self._around:
            with contextlib.suppress(Undecided):
                runs = runs.spread_inside(loop, _MOST_SAMPLES)
        return runs

    def _trips(self, loop: Loop) -> tuple[float, bool]:
        """With whether that is only a bound."""
        if loop.trips is not None:
            return loop.trips, False
        with contextlib.suppress(Undecided):
            trips = self._sample().trips(loop)
            return float(trips.mean()) if trips.size else 0, False
        return (most, True) if (most := loop.trip_range[1]) <= _MOST_BOUNDED_TRIPS else (UNKNOWN, False)

    def _share_taken(self, branch: Branch) -> float | None:
        runs = self._sample()
        is_known = runs.total and branch.test.variables <= runs.counters.keys()
        return float(np.mean(branch.test.holds(runs.counters))) if is_known else None


def _is_flat(items: Sequence[Item]) -> bool:
    return not any(isinstance(item, Loop | Call) for item in model.walk(items))


def _grouped(items: Sequence[Item]) -> Iterator[list[Item]]:
    """Calls in a row that share nothing run side by side. Everything else stands alone."""
    calls, used = list[Item](), set[Memory]()
    for item in (item for item in items if not isinstance(item, Memory)):
        own = {access.memory for access in model.accesses([item])} if isinstance(item, Call) else set()
        if calls and not (isinstance(item, Call) and used.isdisjoint(own) and not _takes_result(item, calls[0])):
            yield calls
            calls, used = [], set()
        if isinstance(item, Call):
            calls.append(item)
            used |= own
        else:
            yield [item]
    if calls:
        yield calls


def _takes_result(call: Call, earlier: Item) -> bool:
    return isinstance(earlier, Call) and any(each.node and each.node.serial > earlier.serial for each in call.inputs)


def _perfect_nest(loop: Loop) -> list[Loop]:
    """The loops that Vitis would flatten into the pipeline inside them, which may take up loads and arithmetic."""
    others = [item for item in loop.body if not isinstance(item, Memory)]
    inner = others.pop() if others else None
    if loop.target or loop.is_region or loop.carried or not isinstance(inner, Loop) or inner.trips is None:
        return [loop]
    nest = _perfect_nest(inner)
    can_sink = all(isinstance(item, Node) and (not isinstance(item, Access) or item.name == "load") for item in others)
    return [loop, *nest] if can_sink and nest[-1].target and _is_flat(nest[-1].body) else [loop]


def _obstacles(loop: Loop) -> Iterator[Limit]:
    if loop.target:
        inner = next(item for item in model.walk(loop.body) if isinstance(item, Loop | Call))
        message = "a pipeline has to unroll this, and its length varies"
        yield Limit("loop", inner.name, inner.op, message, f"hcl.pipeline(%{inner.name or 'loop'}, 1) instead")
