"""Decides how the back end runs a kernel whose layouts are settled, and packs the operands that this needs."""

import itertools
import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from hclopt.ir.sizes import BYTES
from hclopt.kernels.plan import tiles
from hclopt.kernels.plan.machine import Machine
from hclopt.kernels.plan.widths import LEAST_REUSE
from hclopt.kernels.transforms.decision import Decision
from hclopt.kernels.transforms.reductions import ReduceInLanes
from hclopt.kernels.transforms.squares import Squares
from hclopt.kernels.transforms.tiles import Tile
from hclopt.passes.graph import costs, long_reductions, loops, products, sizes, tables
from hclopt.passes.graph.expressions import Apply, Expression, Formula, Load, Storage, load, loads
from hclopt.passes.graph.indices import ZERO, Axis, flatten, work
from hclopt.passes.graph.sizes import Size
from hclopt.passes.graph.trees import Steps

_LINE = 64
_MOST_WINDOW, _MOST_UNROLLED = 9, 160
_LEAST_SHARED_ROWS = 48
_ANY_LENGTH = 840
"""Tiles of every height fit it."""


class Schedule(NamedTuple):
    """One kernel. The formula's axes are in the order of its loops, and it reads and writes storage."""

    formula: Formula
    decisions: tuple[Decision, ...]
    summary: str
    steps: Steps = Steps()
    conditions: tuple[Size, ...] = ()
    """It runs only if none of these is negative."""

    @property
    def work(self) -> int:
        return work(self.formula.axes) * work(self.formula.reduced)


class Scheduler:
    def __init__(self, machine: Machine, threads: int, constants: tables.Tables, is_in_sweep: bool) -> None:
        self._is_in_sweep = is_in_sweep
        self._machine, self._threads, self._tables = machine, threads, constants

    def schedules(self, formula: Formula, vector: Axis | None) -> Iterator[Schedule]:
        """In the order to run them. The last is the formula's own."""
        lanes = costs.lanes(formula, self._machine) if vector else 1
        summary = f"in vectors of {lanes}" if vector else "not vectorised"
        if vector is None:
            chains = _chains(formula)
            yield Schedule(
                formula, self._tiled(formula, chains), summary, Steps(_window(formula, math.prod(chains.values())))
            )
        elif vector in formula.reduced:
            for each in long_reductions.in_parts(formula):
                in_lanes = ReduceInLanes(
                    each.reduced[0], min(lanes, 1 << max(2, each.reduced[-1].length).bit_length() - 1), True
                )
                yield Schedule(each, (in_lanes, *self._tiled(each, _chains(each))), summary)
        elif formula.steps:
            yield from self._in_registers(formula, vector, lanes)
        else:
            is_light = not loops.unrolled(formula) and costs.weight(formula.outer) < 16
            yield self._elementwise(formula, vector, lanes, 2 if is_light else 1)

    def _tiled(
        self, formula: Formula, tile: dict[Axis, int], vector: Axis | None = None, lanes: int = 1
    ) -> tuple[Decision, ...]:
        if not (band := loops.rolled(formula)):
            return ()
        along = band.index(vector) if vector else 0
        repeated = _better_repeated(formula) if self._threads > 1 else ()
        batches = itertools.takewhile(lambda axis: axis.may_be_short or axis in repeated, band[:-1])
        lengths = tuple(tile.get(axis, 1) for axis in band)
        return (Tile(band[0], lengths, along, lanes, self._threads, len(list(batches))),)

    def _elementwise(self, formula: Formula, vector: Axis, lanes: int, vectors: int) -> Schedule:
        side = min(lanes, costs.LONGEST_SIDE)
        across = costs.transposed_along(formula, vector, side)
        assert isinstance(formula.target, Load)
        is_in_place = any(each.buffer is formula.target.buffer for each in loads(formula.outer))
        if across is None or is_in_place or formula.target.address.coefficient(vector) != 1:
            return Schedule(
                formula, self._tiled(formula, {vector: vectors * lanes}, vector, lanes), f"in vectors of {lanes}"
            )
        order = (*(axis for axis in formula.axes if axis not in (across, vector)), across, vector)
        decision = Squares(across, side)
        return Schedule(replace(formula, axes=order), (decision,), decision.remark)

    def _in_registers(self, formula: Formula, columns: Axis, lanes: int) -> Iterator[Schedule]:
        depth = 0 if self._is_in_sweep else long_reductions.depth(formula, columns, lanes, self._machine)
        rows, height, vectors = tiles.shape(_described(formula, columns, lanes, depth), self._machine)
        width = vectors * lanes
        packed: dict[Expression, Load] = {}
        for operand in loads(formula.inner):
            axes, outside = _panel_axes(operand, formula, columns)
            if columns in operand.address.variables and tables.is_table(operand):
                packed[operand] = self._tables.in_panels(operand, axes, outside, width)
            elif self._is_worth_packing(operand, formula, axes):
                buffer = Storage(tables.panel_size(axes, width), operand.type)
                packed[operand] = load(buffer, tables.panel_address(axes, outside, width))
                is_along_rows = operand.address.coefficient(columns) == 1
                order = axes if is_along_rows else [*axes[:outside], columns, *axes[outside:-1]]
                copy = Formula(tuple(order), operand, target=packed[operand])
                yield Schedule(copy, self._tiled(copy, {columns: width}, columns, lanes), "packs an operand")
        formula = formula.rewritten(lambda part: packed.get(part, part))
        largest = max(packed.values(), key=lambda each: each.buffer.bytes, default=None)
        steps = Steps(_window(formula, height * vectors))
        if largest and self._goes_by_panels(largest, formula):
            formula = replace(
                formula, axes=tuple(sorted(formula.axes, key=lambda a: a not in largest.address.variables))
            )
            steps = steps._replace(
                prefetches=() if depth else _prefetches(largest, formula, columns, rows, height, width)
            )
        summary = f"with {height} x {width} results in registers"
        if any(each.buffer.contents is not None for each in packed.values()):
            summary += " and constants packed"
        tile = {axis: height for axis in formula.axes if axis == rows} | {columns: width}
        schedule = Schedule(formula, self._tiled(formula, tile, columns, lanes), summary, steps)
        yield from _in_pieces(schedule, depth) if depth else [schedule]

    def _goes_by_panels(self, largest: Load, formula: Formula) -> bool:
        """Whether each panel should serve all rows while it is in the cache."""
        others = sum(each.buffer.bytes for each in loads(formula.inner) if each is not largest)
        return largest.buffer.bytes > max(self._machine.level_2 // 8, min(others, self._machine.level_2 // 2))

    def _is_worth_packing(self, operand: Load, formula: Formula, axes: Sequence[Axis]) -> bool:
        stride = operand.address.coefficient(axes[-1])
        if stride == 0 or operand.operands or costs.reuse(operand, formula) < LEAST_REUSE:
            return False
        if work(axes) > 2 * sizes.typical(operand.buffer.size):
            return False
        if not (axes[-1].is_static or self._is_in_sweep):
            return True
        # Rows that lie far apart fall into few sets of the cache, and are seldom aligned.
        return stride != 1 or work(formula.reduced) * axes[-1].length * BYTES[operand.type] > self._machine.level_1 // 4


def _chains(formula: Formula) -> dict[Axis, int]:
    """Several at once hide the latency of each."""
    return {axis: min(4, axis.length) for axis in formula.axes[-1:] if formula.steps}


def _better_repeated(formula: Formula) -> Collection[Axis]:
    """If the weights are smaller than the rows, each thread takes them all, and keeps to the rows that it has made."""
    operands = loads(formula.inner)
    weights = [each for each in operands if each.buffer.contents]
    if len(weights) != 1 or not isinstance(formula.target, Load):
        return ()
    rows = [axis for axis in formula.axes if axis not in weights[0].address.variables]
    moved = sum(each.buffer.bytes for each in (*operands, formula.target) if each is not weights[0])
    is_better = (
        moved > 2 * weights[0].buffer.bytes
        and work(axis for axis in rows if axis.is_static or not axis.may_be_short) >= _LEAST_SHARED_ROWS
    )
    return weights[0].address.variables if is_better else ()


def _in_pieces(schedule: Schedule, depth: int) -> Iterator[Schedule]:
    formula, (start,), (first, *_) = schedule.formula, schedule.formula.starts, schedule.formula.reduced
    if not first.is_static:
        empty = Formula(formula.axes, products.value_with(formula, start), target=formula.target)
        yield Schedule(empty, (), "", conditions=(-first.extent,))
    window = tuple(axis for axis in schedule.steps.window if axis != first)
    steps = schedule.steps._replace(window=window, partial=long_reductions.waiting_place(formula), depth=depth)
    yield schedule._replace(steps=steps, summary=f"{schedule.summary}, in blocks for the caches")


def _described(formula: Formula, columns: Axis, lanes: int, depth: int) -> tiles.Reduction:
    operands: list[dict[str, int]] = [
        {axis: (each.address.distance(axis) or 1) * BYTES[each.type] for axis in each.address.variables}
        for each in loads(formula.inner)
    ]
    rows: dict[str, int] = {
        axis: axis.length if axis.is_static or axis.may_be_short else _ANY_LENGTH
        for axis in reversed(formula.axes)
        if axis != columns
    }
    names = [part.name for part in formula.inner if isinstance(part, Apply)]
    vectors = math.ceil(columns.length / lanes)
    steps = depth * work(formula.reduced[1:]) or work(formula.reduced)
    return tiles.Reduction(rows, columns, vectors, steps, operands, names, len(formula.steps))


def _panel_axes(operand: Load, formula: Formula, columns: Axis) -> tuple[list[Axis], int]:
    """In the order in which a packed copy has them, and how many stand outside a panel."""
    outside = [axis for axis in formula.axes[:-1] if axis in operand.address.variables]
    return [*outside, *(axis for axis in formula.reduced if axis in operand.address.variables), columns], len(outside)


def _window(formula: Formula, copies: int) -> tuple[Axis, ...]:
    """Unrolling a small window lets neighbouring points share their loads."""
    most = min(_MOST_WINDOW, _MOST_UNROLLED / copies / max(1, costs.weight(formula.inner)))
    tails = (formula.reduced[first:] for first in range(len(formula.reduced)))
    return next((tail for tail in tails if all(axis.is_static for axis in tail) and work(tail) <= most), ())


def _prefetches(
    panel: Load, formula: Formula, columns: Axis, tiled: str | None, height: int, width: int
) -> tuple[Load, ...]:
    """The rows share the work of fetching the next panel. If they are too few, the panel is fetched a little ahead."""
    if not all(axis.is_static for axis in formula.reduced):
        return ()
    rows = [axis for axis in formula.axes if axis not in panel.address.variables and axis.is_static]
    steps, line = work(formula.reduced), _LINE // BYTES[panel.type]
    row, count = flatten(rows), work(rows)
    for axis in (each for each in formula.axes if each == tiled and not each.is_static):
        count = height * math.ceil(width / line)
        row = axis.position % count
    if (pace := math.ceil(height * width / count)) > line:
        ahead = itertools.islice(itertools.count(32 * line, line), math.ceil(width / line))
        return tuple(load(panel.buffer, panel.address + distance) for distance in ahead)
    start = panel.address.substitute(dict.fromkeys(formula.reduced, ZERO)) - columns.position % width
    progress = row * math.ceil(steps * pace / height) + flatten(formula.reduced) * pace
    return (load(panel.buffer, start + progress + steps * width),)
