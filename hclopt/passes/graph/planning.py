"""Gives each stored tensor its layout, and each kernel its loops. It goes forwards, so a layout is carried along."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from hclopt.native.bindings import ir
from hclopt.passes.graph import costs, evaluation, loops, tables
from hclopt.passes.graph.expressions import BYTES, Buffer, Expression, Formula, Load, Read, Tensor, arith, load, loads
from hclopt.passes.graph.fusion import Fused, Home
from hclopt.passes.graph.index import Axis, Index, dot, flatten, points, row_major
from hclopt.passes.optimize.machine import Machine

_LINE = 64


class Kernel(NamedTuple):
    formula: Formula
    """Its axes are in the order of its loops, and it reads and writes buffers."""
    origin: ir.Operation
    summary: str
    vector: Axis | None
    lanes: int
    tile: Mapping[Axis, int]
    """How many iterations of a loop one pass through the body does."""
    prefetches: tuple[Load, ...] = ()

    @property
    def work(self) -> int:
        return points(self.formula.axes) * points(self.formula.reduced)


class _Place(NamedTuple):
    buffer: Buffer
    strides: Sequence[int]
    offset: int = 0


class Planner:
    def __init__(self, machine: Machine, fast_math: bool, homes: Mapping[Tensor, Home], results: Sequence[Tensor]):
        self._machine, self._fast_math, self._homes = machine, fast_math, homes
        self._tables, self._places = tables.Tables(), dict[Tensor, _Place]()
        self.inputs: dict[Tensor, Buffer] = {}
        self.results = {tensor: self._row_major(tensor) for tensor in results}

    def _row_major(self, tensor: Tensor) -> Buffer:
        data = tensor.data
        contents = None if data is None else lambda: data
        buffer = Buffer(math.prod(tensor.shape), tensor.type, contents, is_aligned=tensor.source is None)
        self._places[tensor] = _Place(buffer, row_major(tensor.shape))
        return buffer

    def _place(self, tensor: Tensor, order: Sequence[int] | None = None) -> _Place | None:
        """With the `order` of its dimensions, a tensor that has no place yet gets one."""
        if tensor in self._homes:
            whole, corner = self._homes[tensor]
            place = self._place(whole, order)
            return place and place._replace(offset=place.offset + sum(map(int.__mul__, corner, place.strides)))
        if tensor not in self._places and tensor.formula is None:
            buffer = self._row_major(tensor)
            if tensor.source is not None:
                self.inputs[tensor] = buffer
        elif tensor not in self._places and order is not None:
            strides = dict(zip(order, row_major([tensor.shape[n] for n in order]), strict=True))
            buffer = Buffer(math.prod(tensor.shape), tensor.type)
            self._places[tensor] = _Place(buffer, [strides[n] for n in range(len(order))])
        return self._places.get(tensor)

    def _bound(self, part: Expression) -> Expression:
        if not isinstance(part, Read) or (place := self._place(part.tensor)) is None:
            return part
        offset: tuple[Expression, ...] = ()
        for subscript, dimension in zip(part.operands, part.computed, strict=True):
            scaled = arith("muli", subscript, evaluation.literal(place.strides[dimension], "i64"))
            offset = (arith("addi", *offset, scaled) if offset else scaled,)
        return replace(load(place.buffer, dot(part.indices, place.strides) + place.offset), operands=offset)

    def kernels(self, fused: Fused) -> Iterator[Kernel]:
        # The largest box has the most say in the layout.
        for box in sorted(fused.boxes, key=lambda each: -points(each.axes)):
            formula = loops.without_quotients(box.rewritten(self._bound))
            if self._fast_math:
                formula = tables.with_constants_combined(formula)
            formula, vector = self._laid_out(formula)
            yield from self._tiled(formula, vector, fused)

    def _laid_out(self, formula: Formula) -> tuple[Formula, Axis | None]:
        target = formula.target
        subscripts = target.indices if isinstance(target, Read) else ()
        may_lead = [axis for axis in formula.axes if any(index.stride(axis) == 1 for index in subscripts)]
        vector = costs.vector_axis(formula, self._machine, self._fast_math, may_lead)
        axes = _loop_order(formula, vector)
        if isinstance(target, Read):
            depth = [max((axes.index(axis) for axis in index.axes), default=-1) for index in subscripts]
            self._place(target.tensor, sorted(range(len(depth)), key=depth.__getitem__))
        reduced = formula.reduced
        if costs.combined_by(formula, self._fast_math) and (main := _main_operand(formula, vector)):
            reduced = tuple(sorted(reduced, key=lambda axis: (axis is vector, -abs(main.address.stride(axis) or 0))))
        elif vector in reduced:
            reduced = tuple(sorted(reduced, key=lambda axis: axis is vector))
        formula = formula.rewritten(self._bound, axes=axes, reduced=reduced)
        is_reduced = vector in reduced
        formula = loops.merged(self._tables.in_loop_order(formula, is_reduced))
        return formula, vector and (formula.reduced if is_reduced else formula.axes)[-1]

    def _tiled(self, formula: Formula, vector: Axis | None, fused: Fused) -> Iterator[Kernel]:
        lanes = costs.lanes(formula, self._machine) if vector else 1
        tile = {axis: axis.extent for axis in loops.unrolled(formula)}
        kernel = Kernel(formula, fused.origin, "", vector, lanes, tile)
        ops = f"{fused.fused_ops} fused ops" if fused.fused_ops > 1 else "one op"
        if formula.steps and vector in formula.axes and vector:
            yield from self._product(kernel._replace(summary=ops), vector)
            return
        if formula.steps and formula.axes:
            # Several chains at once hide the latency of each.
            tile[formula.axes[-1]] = min(4, formula.axes[-1].extent)
        elif vector in formula.axes and vector:
            tile[vector] = lanes * (2 if not tile and costs.weight(formula.outer) < 16 else 1)
        yield kernel._replace(summary=f"{ops}, " + (f"in vectors of {lanes}" if vector else "not vectorised"))

    def _product(self, kernel: Kernel, columns: Axis) -> Iterator[Kernel]:
        """A reduction that keeps a tile of its result in registers."""
        formula = kernel.formula
        rows, height, vectors = costs.register_tile(formula, columns, kernel.lanes, self._machine)
        width = vectors * kernel.lanes
        tile = {columns: width} | ({rows: height} if rows else {})
        packed: dict[Expression, Load] = {}
        for operand in loads(formula.inner):
            outside = [axis for axis in formula.axes[:-1] if axis in operand.address.axes]
            axes = [*outside, *(axis for axis in formula.reduced if axis in operand.address.axes), columns]
            if columns in operand.address.axes and tables.is_table(operand):
                packed[operand] = self._tables.in_panels(operand, axes, len(outside), width)
            elif self._is_worth_packing(operand, formula, axes):
                buffer = Buffer(tables.panel_size(axes, width), operand.type)
                packed[operand] = load(buffer, tables.panel_address(axes, len(outside), width))
                is_along_rows = operand.address.stride(columns) == 1
                order = axes if is_along_rows else [*outside, columns, *axes[len(outside) : -1]]
                copy = Formula(tuple(order), operand, target=packed[operand])
                yield Kernel(copy, kernel.origin, "packs an operand", columns, kernel.lanes, {columns: width})
        formula = formula.rewritten(lambda part: packed.get(part, part))
        largest = max(packed.values(), key=lambda each: each.buffer.bytes, default=None)
        prefetches: tuple[Load, ...] = ()
        if largest and largest.buffer.bytes > self._machine.level_2 // 8:
            # Each panel then serves all rows while it is in the cache.
            order = sorted(formula.axes, key=lambda axis: axis not in largest.address.axes)
            others = sum(each.buffer.bytes for each in loads(formula.inner) if each is not largest)
            if largest.buffer.bytes > min(others, self._machine.level_2 // 2):
                formula = replace(formula, axes=tuple(order))
                prefetches = _prefetches(largest, formula, columns, height, width)
        summary = f"{kernel.summary}, with {height} x {width} results in registers"
        summary += " and constants packed" * any(each.buffer.contents is not None for each in packed.values())
        yield kernel._replace(formula=formula, summary=summary, tile=tile, prefetches=prefetches)

    def _is_worth_packing(self, operand: Load, formula: Formula, axes: Sequence[Axis]) -> bool:
        stride = operand.address.stride(axes[-1])
        if stride == 0 or operand.operands or costs.reuse(operand, formula) < costs.LEAST_REUSE:
            return False
        if points(axes) > 2 * operand.buffer.size:
            return False
        # Rows that lie far apart fall into few sets of the cache, and are seldom aligned.
        return (
            stride != 1 or points(formula.reduced) * axes[-1].extent * BYTES[operand.type] > self._machine.level_1 // 4
        )


def _main_operand(formula: Formula, vector: Axis | None) -> Load | None:
    """The one whose layout the loops follow: of a product, that which gives the rows."""
    found = [each for each in loads(formula.inner or formula.outer) if not tables.is_table(each)]
    is_product = bool(formula.steps) and vector in formula.axes
    return max(
        found,
        key=lambda each: (is_product and vector not in each.address.axes, points(each.address.axes)),
        default=None,
    )


def _loop_order(formula: Formula, vector: Axis | None) -> tuple[Axis, ...]:
    main, operands = _main_operand(formula, vector), loads(formula.inner)

    def rank(axis: Axis) -> tuple[bool, bool, int]:
        is_batch = len(operands) > 1 and all(axis in each.address.axes for each in operands)
        stride = main.address.stride(axis) if main else 0
        return axis is vector, not is_batch, -abs(1 << 62 if stride is None else stride)

    return tuple(sorted(formula.axes, key=rank))


def _prefetches(panel: Load, formula: Formula, columns: Axis, height: int, width: int) -> tuple[Load, ...]:
    """The rows share the work of fetching the next panel. If they are too few, the panel is fetched a little ahead."""
    rows = [axis for axis in formula.axes if axis not in panel.address.axes]
    steps, line = points(formula.reduced), _LINE // BYTES[panel.type]
    if (pace := math.ceil(height * width / points(rows))) > line:
        ahead = itertools.islice(itertools.count(32 * line, line), math.ceil(width / line))
        return tuple(load(panel.buffer, panel.address + distance) for distance in ahead)
    start = panel.address.substitute(dict.fromkeys(formula.reduced, Index())) - columns.index % width
    progress = flatten(rows) * math.ceil(steps * pace / height) + flatten(formula.reduced) * pace
    return (load(panel.buffer, start + progress + steps * width),)
