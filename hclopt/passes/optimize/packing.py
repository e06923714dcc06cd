"""The kernel for a contraction, after Goto and van de Geijn.

A block of the row operands is packed for the second cache, a panel of the column operands for the first, and a tile of
the result stays in registers. Each element still sees its updates in the original order.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from hclopt.analysis.linear import ZERO, Linear, number, variable
from hclopt.passes.optimize import costs, tree
from hclopt.passes.optimize.contraction import LEAST_COLUMNS, LEAST_ROWS, Contraction
from hclopt.passes.optimize.dependences import Context
from hclopt.passes.optimize.machine import Machine
from hclopt.passes.optimize.tree import BYTES, Body, Cell, Loop, Node, Scope, Store, Value

_MOST_DEPTH = 512
# Keeps the rows of a packed block out of each other's cache sets.
_PADDING_BYTES = 64


class Blocking(NamedTuple):
    tile_rows: int
    tile_columns: int
    block_rows: int
    depth: int


def _loop(name: str, start: Linear, ends: Iterable[Linear], body: Iterable[Node], step: int = 1) -> Loop:
    return Loop(name, (start,), (), tuple(body), step, may_unroll=False).within(upper=ends)


def choose(context: Context, found: Contraction, machine: Machine, threads: int) -> Blocking:
    lanes = machine.lanes(found.store.target.type)
    rows, columns = costs.trips(context, found.rows), costs.trips(context, found.columns)
    per_row, per_column = len(found.row_operands), len(found.column_operands)

    def cycles(shape: tuple[int, int]) -> float:
        """For one step of the reduction over the whole matrix, on a core with two ports each for loads and products."""
        height, vectors = shape
        loads = height * per_row + vectors * per_column
        tiles = math.ceil(rows / height) * math.ceil(columns / (vectors * lanes))
        return tiles * (max(height * vectors * per_column, loads, 10) + loads / 4)

    spare = machine.registers - per_row - 1
    shapes = [(min(14, (spare - n * per_column) // n), n) for n in (1, 2, 4) if spare - n * per_column >= n]
    height, vectors = min(((h, n) for most, n in shapes for h in range(1, most + 1)), key=cycles)
    width = vectors * lanes
    panel_bytes = width * sum(BYTES[each.type] for each in found.column_operands)
    depth = max(16, min(_MOST_DEPTH, machine.level_1 // 2 // panel_bytes))
    row_bytes = depth * sum(BYTES[each.type] for each in found.row_operands)
    most = max(1, machine.level_2 * 5 // 8 // row_bytes // height)
    tiles = math.ceil(rows / height)
    if found.rows.trips is not None:
        # Blocks of equal size, and as many for each thread.
        most = math.ceil(tiles / (math.ceil(tiles / most / threads) * threads))
    return Blocking(height, width, most * height, depth)


class _Kernel:
    def __init__(self, context: Context, found: Contraction, blocking: Blocking) -> None:
        self._context, self._found, self._blocking = context, found, blocking
        self._row, self._column = found.rows.index, found.columns.index
        self._block, self._tile_row = variable(f"{found.rows.name}b"), variable(f"{found.rows.name}t")
        self._tile_column = variable(f"{found.columns.name}t")
        self._split_reductions()
        target = found.store.target
        self._packed_rows = [self._row_buffer(operand) for operand in found.row_operands]
        shape = [number(self._depth), number(blocking.tile_columns)]
        self._packed_columns = [tree.scratch(operand.type, shape) for operand in found.column_operands]
        self._edge = tree.scratch(target.type, [number(blocking.tile_rows), number(blocking.tile_columns)])

    def _split_reductions(self) -> None:
        """The innermost reductions that fit go into a panel whole, and the next one a piece at a time."""
        around, size = list(self._found.reductions), 1
        whole: list[Loop] = []
        while len(around) > 1 and (trips := around[-1].trips) and size * trips <= self._blocking.depth:
            whole.insert(0, around.pop())
            size *= trips
        cut = around.pop()
        piece = self._blocking.depth // size
        if cut.trips:
            piece = math.ceil(cut.trips / math.ceil(cut.trips / piece))
        start = variable(f"{cut.name}b")
        self._pieces = [*around, replace(cut, name=f"{cut.name}b", step=piece)]
        self._in_piece = [_loop(cut.name, start, [start + piece, *cut.upper], ()), *whole]
        self._depth = piece * size
        self._steps = [(end - start) * size for end in self._in_piece[0].upper]
        self._position = ZERO
        for loop in self._in_piece:
            self._position = self._position * (loop.trips or 0) + loop.index - loop.lower[0]

    def _row_buffer(self, operand: Value) -> tree.Buffer:
        length = self._depth + _PADDING_BYTES // BYTES[operand.type]
        return tree.scratch(operand.type, [number(self._blocking.block_rows), number(length)])

    def build(self, threads: int) -> Body:
        found, (height, width, block_rows, _) = self._found, self._blocking
        ends = [self._block + block_rows, *found.rows.upper]
        tiles = _loop(f"{found.rows.name}t", self._block, ends, self._tile(), height)
        # Tiles go down the columns, where the processor does not look ahead by itself.
        below = [
            {found.rows.name: self._tile_row + height + row, found.columns.name: self._tile_column}
            for row in range(height)
        ]
        tiles = replace(tiles, prefetched=tuple(map(found.store.target.substitute, below)))
        panels = replace(found.columns, name=f"{found.columns.name}t", step=width, body=(*self._pack_columns(), tiles))
        piece = [*self._pack_rows(ends), *tree.nest([*found.beside, panels], panels.body)]
        work = Scope((*self._packed_rows, *self._packed_columns, self._edge), tree.nest(self._pieces, piece))
        outer = [*found.outer, replace(found.rows, name=f"{found.rows.name}b", step=block_rows)]
        shared = next((loop for loop in outer if costs.trips(self._context, loop) >= threads), outer[-1])
        outer = [replace(loop, threads=threads) if loop is shared else loop for loop in outer]
        # Packing reads operands that an empty loop would not, and is not worth it for a sliver.
        conditions = [
            each for loop in (*found.outer, *found.beside, *found.reductions) for each in loop.entry_conditions
        ]
        conditions += [each for each in found.columns_of_row.entry_conditions if found.rows.name not in each.variables]
        conditions += [each + 1 - LEAST_ROWS for each in found.rows.entry_conditions]
        conditions += [each + 1 - LEAST_COLUMNS for each in found.columns.entry_conditions]
        return tree.guarded(self._context.open(conditions), tree.nest(outer, [work]), [found.nest])

    def _pack_rows(self, ends: Sequence[Linear]) -> list[Node]:
        found, height = self._found, self._blocking.tile_rows
        cells = [Cell(buffer, (self._row - self._block, self._position)) for buffer in self._packed_rows]
        copies = [Store(cell, operand) for cell, operand in zip(cells, found.row_operands, strict=True)]
        rows = _loop(found.rows.name, self._block, ends, ())
        is_transposed = any(costs.runs_along(cell, rows.name) for store in copies for cell in store.reads)
        packed = tree.nest([*self._in_piece, rows] if is_transposed else [rows, *self._in_piece], copies)
        if found.rows.trips is not None and found.rows.trips % height == 0:
            return list(packed)
        # The last tile computes rows that do not exist. Zeros keep that quick, where leftovers might be denormal.
        filled = [self._block + (end - self._block).ceil_div(height) * height for end in found.rows.upper]
        zeros = tree.nest(self._in_piece, [Store(cell, tree.zero(cell.type)) for cell in cells])
        missing = [
            replace(_loop(rows.name, end, [*filled, ends[0]], zeros), is_remainder=True) for end in found.rows.upper
        ]
        return [*packed, *missing]

    def _across(self, body: Iterable[Node], lanes: int | None = None) -> Loop:
        """One row of a tile, as a vector."""
        width = lanes or self._blocking.tile_columns
        loop = _loop(self._found.columns.name, self._tile_column, [self._tile_column + width], body, width)
        return replace(loop, lanes=width)

    def _pack_columns(self) -> Body:
        found, width = self._found, self._blocking.tile_columns
        cells = [Cell(buffer, (self._position, self._column - self._tile_column)) for buffer in self._packed_columns]
        copies = [Store(cell, operand) for cell, operand in zip(cells, found.column_operands, strict=True)]
        sources = [cell for store in copies for cell in store.reads if costs.runs_along(cell, found.columns.name)]
        ahead = tuple(cell.substitute({found.columns.name: self._tile_column + 2 * width - 1}) for cell in sources)
        last = replace(self._in_piece[-1], prefetched=ahead if len(self._in_piece) == 1 else ())
        whole = tree.nest([*self._in_piece[:-1], last], [self._across(copies)])
        trips = found.columns.trips
        if trips is not None and trips % width == 0:
            return whole
        if trips is not None:
            some = self._across(copies, trips % width)
        else:
            some = replace(_loop(found.columns.name, self._tile_column, found.columns.upper, copies), is_remainder=True)
        partial = tree.nest(self._in_piece, [self._across(Store(cell, tree.zero(cell.type)) for cell in cells), some])
        return tree.guarded([end - self._tile_column - width for end in found.columns.upper], whole, partial)

    def _tile(self) -> Body:
        found, (height, width, _, _) = self._found, self._blocking
        target, row_name, column_name = found.store.target, found.rows.name, found.columns.name
        held = tree.register(target.type, [self._row, self._column])
        edge = Cell(self._edge, (self._row - self._tile_row, self._column - self._tile_column))
        step = variable(f"{found.reductions[0].name}p")
        moves: dict[Value, Value] = {target: held}
        for operand, buffer in zip(found.row_operands, self._packed_rows, strict=True):
            moves[operand] = Cell(buffer, (self._row - self._block, step))
        for operand, buffer in zip(found.column_operands, self._packed_columns, strict=True):
            moves[operand] = Cell(buffer, (step, self._column - self._tile_column))

        def each_row(store: Store) -> Body:
            return tuple(n for row in range(height) for n in tree.substitute([store], {row_name: self._tile_row + row}))

        update = each_row(Store(held, tree.rewrite(found.store.value, moves.get)))
        steps = _loop(f"{found.reductions[0].name}p", ZERO, self._steps, update)
        is_whole, is_needed = self._extent_of_tile()
        rows = _loop(row_name, self._tile_row, [self._tile_row + height, *found.rows.upper], ())
        columns = found.columns_of_row.within([self._tile_column], [self._tile_column + width])
        existing = [replace(loop, is_remainder=True) for loop in (rows, columns)]
        clear = self._across(each_row(Store(edge, tree.zero(target.type))))
        load = tree.guarded(is_whole, each_row(Store(held, target)), each_row(Store(held, edge)))
        save = tree.guarded(is_whole, each_row(Store(target, held)), each_row(Store(edge, held)))
        return tree.guarded(
            is_needed,
            [
                *tree.guarded(is_whole, (), [clear, *tree.nest(existing, [Store(edge, target)])]),
                replace(self._across([*load, steps, *save]), name=column_name),
                *tree.guarded(is_whole, (), tree.nest(existing, [Store(target, edge)])),
            ],
        )

    def _extent_of_tile(self) -> tuple[list[Linear], list[Linear]]:
        """The conditions under which all of a tile's elements exist, and those without which none does."""
        found, (height, width, _, _) = self._found, self._blocking
        spans = {found.rows.name: (self._tile_row, height), found.columns.name: (self._tile_column, width)}

        def at_corner(constraint: Linear, is_least: bool) -> Linear:
            return constraint.substitute(
                {
                    name: start + (size - 1) * (((constraint.coefficient(name) or 0) < 0) == is_least)
                    for name, (start, size) in spans.items()
                }
            )

        slanted = [each for each in found.columns_of_row.constraints if found.rows.name in each.variables]
        whole = [at_corner(each, True) for each in slanted]
        for loop, (start, size) in zip((found.rows, found.columns), spans.values(), strict=True):
            if loop.trips is None or loop.trips % size:
                whole += [end - start - size for end in loop.upper]
        return whole, [at_corner(each, False) for each in slanted]


def kernel(context: Context, found: Contraction, blocking: Blocking, threads: int) -> Body:
    return _Kernel(context, found, blocking).build(threads)
