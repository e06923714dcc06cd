"""The kernel for a large contraction, after Goto and van de Geijn.

A block of the row operands is packed for the second cache, a panel of the column operands for the first, and a tile of
the result stays in registers. Each element still sees its updates in the original order.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from hclopt.analysis.linear import ZERO, Linear, number, variable
from hclopt.kernels import tree
from hclopt.kernels.transforms import contraction, jamming, strips, threading
from hclopt.kernels.transforms.contraction import Contraction
from hclopt.kernels.transforms.decision import Illegal, LoopDecision, require
from hclopt.kernels.transforms.jamming import Point
from hclopt.kernels.transforms.tiles import Tile
from hclopt.kernels.tree import BYTES, Body, Cell, Loop, Node, Scope, Store, Value, extents, strides
from hclopt.kernels.tree.dependences import Context

LEAST_SIDE = 4
"""With fewer rows or columns than this, which may be known only at run time, the original loops run."""
# Keeps the rows of a packed block out of each other's cache sets.
_PADDING_BYTES = 64
_STREAMS = 8
"""The rows of an operand that the prefetcher follows at once."""


@dataclass(frozen=True)
class Pack(LoopDecision):
    rows: str
    height: int
    vectors: int
    lanes: int
    tiles_in_block: int
    depth: int
    """How many steps of the reduction a panel holds."""
    threads: int = 1

    @property
    def width(self) -> int:
        return self.vectors * self.lanes

    @property
    def remark(self) -> str:
        return f"a packed contraction with {self.height}x{self.width} in registers"

    def apply(self, context: Context, loop: Loop) -> Body:
        if (matched := contraction.match(context, loop, self.rows)) is None:
            raise Illegal("it is no contraction with these rows")
        require(self.height and self.width and self.tiles_in_block and self.depth, "a block is empty")
        threading.require_one_thread(context, loop, self.threads)
        return _unless_flat(context, matched, self, _Product(context, matched, self).build())


def _unless_flat(context: Context, matched: Contraction, sizes: Pack, packed: Body) -> Body:
    """A plain product with a single panel, or with only a few rows, would not repay the copies."""
    rows, columns, store = matched.rows, matched.columns, matched.store
    across = [
        cell for each in matched.column_operands for cell in tree.reads_of(each) if columns.name in cell.variables
    ]
    is_plain = len(matched.reductions) == 1 and not (
        matched.outer or matched.beside or tree.steers(rows.name, [matched.columns_of_row])
    )
    is_plain &= (
        all(strides.stride(cell, columns.name) == 1 for cell in across)
        and strips.can_be_cut(rows)
        and strips.can_be_cut(columns)
    )
    if not is_plain or (matched.start, matched.finish) != (store.target, store.target):
        return packed
    (steps,), held = matched.reductions, tree.register(store.target.type, [rows.index, columns.index])
    # An empty reduction gives no right to touch the results.
    has_steps, height, width = (
        list(steps.entry_conditions),
        rows.upper[0] - rows.lower[0],
        columns.upper[0] - columns.lower[0],
    )
    loops = [replace(each, is_independent=True) for each in (rows, columns)]

    def in_tiles(reduction: Loop, tile: tuple[int, int]) -> Body:
        update = tree.redirect([store], {store.target: held}.get)
        (nest,) = tree.nest(loops, [Store(held, store.target), reduction.holding(update), Store(store.target, held)])
        assert isinstance(nest, Loop)
        return Tile(rows.name, tile, 1, sizes.lanes, sizes.threads).apply(context, nest)

    if height.number is None:
        start = variable(f"{steps.name}s")
        piece = replace(_loop(steps.name, start, [start + _STREAMS, *steps.upper], ()), is_final=True)
        streamed = replace(steps, name=f"{steps.name}s", step=_STREAMS).holding(in_tiles(piece, (1, 2 * sizes.width)))
        packed = tree.guarded([height - LEAST_SIDE], packed, [streamed])
    if width.number is None or width.number <= sizes.width:
        narrow = in_tiles(replace(steps, is_final=True), (sizes.height, sizes.width))
        packed = tree.guarded(context.open([*has_steps, number(sizes.width) - width]), narrow, packed)
    return packed


def _loop(name: str, start: Linear, ends: Iterable[Linear], body: Iterable[Node], step: int = 1) -> Loop:
    return Loop(name, (start,), (), tuple(body), step, may_unroll=False).within(upper=ends)


class _Product:
    def __init__(self, context: Context, matched: Contraction, sizes: Pack) -> None:
        self._context, self._matched, self._sizes = context, matched, sizes
        rows, columns = self._rows, self._columns = matched.rows, matched.columns
        self._block, self._tile_row = variable(f"{rows.name}b"), variable(f"{rows.name}t")
        self._tile_column = columns.lower[0] + variable(f"{columns.name}t") * sizes.width
        self._block_rows = sizes.tiles_in_block * sizes.height
        self._split_reductions()
        self._packed_rows = {operand: self._row_buffer(operand) for operand in matched.row_operands}
        shape = [number(self._depth), number(sizes.width)]
        self._packed_columns = {operand: tree.scratch(operand.type, shape) for operand in matched.column_operands}
        self._edge = tree.scratch(matched.store.target.type, [number(sizes.height), number(sizes.width)])

    def _split_reductions(self) -> None:
        """The innermost reductions that fit go into a panel whole, and the next one a piece at a time."""
        around, size = list(self._matched.reductions), 1
        whole: list[Loop] = []
        while len(around) > 1 and (trips := around[-1].trips) and size * trips <= self._sizes.depth:
            whole.insert(0, replace(around.pop(), is_final=False))
            size *= trips
        cut = around.pop()
        piece = self._sizes.depth // size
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
        return tree.scratch(operand.type, [number(self._block_rows), number(length)])

    def build(self) -> Body:
        matched, rows, columns, height = self._matched, self._rows, self._columns, self._sizes.height
        ends = [self._block + self._block_rows, *rows.upper]
        tiles = _loop(f"{rows.name}t", self._block, ends, self._tile(), height)
        # Tiles go down the columns, where the processor does not look ahead by itself.
        below = [{rows.name: self._tile_row + height + row, columns.name: self._tile_column} for row in range(height)]
        tiles = replace(tiles, prefetched=tuple(map(matched.store.target.substitute, below)))
        counts = [(end - columns.lower[0]).ceil_div(self._sizes.width) for end in columns.upper]
        panels = replace(_loop(f"{columns.name}t", ZERO, counts, ()), label=columns.label)
        piece = [*self._pack_rows(ends), *tree.nest([*matched.beside, panels], [*self._pack_columns(), tiles])]
        buffers = (*self._packed_rows.values(), *self._packed_columns.values(), self._edge)
        work = Scope(buffers, tree.nest(self._pieces, piece))
        fallback = replace(matched.nest, is_fallback=True)
        return tree.guarded(self._context.open(self._conditions()), tree.nest(self._outer(), [work]), [fallback])

    def _outer(self) -> list[Loop]:
        threads = self._sizes.threads
        outer = [*self._matched.outer, replace(self._rows, name=f"{self._rows.name}b", step=self._block_rows)]
        shared = next((loop for loop in outer if extents.trips(self._context, loop) >= threads), outer[-1])
        return [replace(loop, threads=threads) if loop is shared else loop for loop in outer]

    def _conditions(self) -> list[Linear]:
        """Packing reads operands that an empty loop would not."""
        matched = self._matched
        others = (*matched.outer, *matched.beside, *matched.reductions)
        return [
            *(each for loop in others for each in loop.entry_conditions),
            *(each for each in matched.columns_of_row.entry_conditions if self._rows.name not in each.variables),
            *(each + 1 - LEAST_SIDE for loop in (self._rows, self._columns) for each in loop.entry_conditions),
        ]

    def _pack_rows(self, ends: Sequence[Linear]) -> list[Node]:
        rows, height = self._rows, self._sizes.height
        place = (rows.index - self._block, self._position)
        copies = [Store(Cell(buffer, place), operand) for operand, buffer in self._packed_rows.items()]
        in_block = _loop(rows.name, self._block, ends, ())
        is_transposed = any(strides.runs_along(cell, rows.name) for store in copies for cell in store.reads)
        packed = tree.nest([*self._in_piece, in_block] if is_transposed else [in_block, *self._in_piece], copies)
        if rows.trips is not None and rows.trips % height == 0:
            return list(packed)
        # The last tile computes rows that do not exist. Zeros keep that quick, where leftovers might be denormal.
        filled = [self._block + (end - self._block).ceil_div(height) * height for end in rows.upper]
        zeros = tree.nest(self._in_piece, _cleared(copies))
        return [
            *packed,
            *(replace(_loop(rows.name, end, [*filled, ends[0]], zeros), is_final=True) for end in rows.upper),
        ]

    def _across(self, points: Sequence[Point] = (Point({}),), width: int = 0) -> list[Point]:
        """One row of a tile, in vectors."""
        sizes = self._sizes
        return jamming.spread(points, self._columns.name, self._tile_column, width or sizes.width, sizes.lanes)

    def _pack_columns(self) -> Body:
        columns, width = self._columns, self._sizes.width
        place = (self._position, columns.index - self._tile_column)
        copies = [Store(Cell(buffer, place), operand) for operand, buffer in self._packed_columns.items()]
        sources = [cell for store in copies for cell in store.reads if strides.runs_along(cell, columns.name)]
        ahead = tuple(cell.substitute({columns.name: self._tile_column + 2 * width - 1}) for cell in sources)
        last = replace(self._in_piece[-1], prefetched=ahead if len(self._in_piece) == 1 else ())
        whole = tree.nest([*self._in_piece[:-1], last], jamming.jammed(copies, self._across()))
        if columns.trips is None:
            some: Body = (replace(_loop(columns.name, self._tile_column, columns.upper, copies), is_final=True),)
        elif rest := columns.trips % width:
            some = jamming.jammed(copies, self._across(width=rest))
        else:
            return whole
        partial = tree.nest(self._in_piece, [*jamming.jammed(_cleared(copies), self._across()), *some])
        return tree.guarded([end - self._tile_column - width for end in columns.upper], whole, partial)

    def _tile(self) -> Body:
        matched, rows, columns, sizes = self._matched, self._rows, self._columns, self._sizes
        target = matched.store.target
        held = tree.register(target.type, [rows.index, columns.index])
        edge = Cell(self._edge, (rows.index - self._tile_row, columns.index - self._tile_column))
        points = self._across(jamming.spread([Point({})], rows.name, self._tile_row, sizes.height))
        is_whole, is_needed = self._extent_of_tile()
        load = tree.guarded(is_whole, self._started(held), [Store(held, edge)])
        save = tree.guarded(is_whole, self._finished(held), [Store(edge, held)])
        existing = [
            replace(_loop(rows.name, self._tile_row, [self._tile_row + sizes.height, *rows.upper], ()), is_final=True),
            replace(
                matched.columns_of_row.within([self._tile_column], [self._tile_column + sizes.width]), is_final=True
            ),
        ]
        clear = jamming.jammed([Store(edge, tree.zero(target.type))], points)
        return tree.guarded(
            is_needed,
            [
                *tree.guarded(is_whole, (), [*clear, *tree.nest(existing, self._started(edge))]),
                *jamming.jammed([*load, *self._updates(held), *save], points),
                *tree.guarded(is_whole, (), tree.nest(existing, self._finished(edge))),
            ],
        )

    def _updates(self, held: Cell) -> Body:
        name, store = f"{self._matched.reductions[0].name}p", self._matched.store
        # Everything is packed, so one loop does for all the steps of a piece.
        step = variable(name)
        moves: dict[Value, Value] = {store.target: held}
        for operand, buffer in self._packed_rows.items():
            moves[operand] = Cell(buffer, (self._rows.index - self._block, step))
        for operand, buffer in self._packed_columns.items():
            moves[operand] = Cell(buffer, (step, self._columns.index - self._tile_column))
        update = Store(held, tree.rewrite(store.value, moves.get))
        return (replace(_loop(name, ZERO, self._steps, [update]), is_final=True),)

    def _started(self, held: Cell) -> Body:
        start, target = self._matched.start, self._matched.store.target
        is_first = [] if start == target else [loop.lower[0] - loop.index for loop in self._pieces if loop.trips != 1]
        return tree.guarded(is_first, [Store(held, start)], [Store(held, target)])

    def _finished(self, held: Cell) -> Body:
        finish, target = self._matched.finish, self._matched.store.target
        is_last = [
            loop.index + loop.step - loop.upper[0] for loop in self._pieces if finish != target and loop.trips != 1
        ]
        value = tree.rewrite(finish, lambda part: held if part == target else None)
        return tree.guarded(is_last, [Store(target, value)], [Store(target, held)])

    def _extent_of_tile(self) -> tuple[list[Linear], list[Linear]]:
        """The conditions under which all of a tile's elements exist, and those without which none does."""
        rows, columns = self._rows, self._columns
        spans = {rows.name: (self._tile_row, self._sizes.height), columns.name: (self._tile_column, self._sizes.width)}

        def at_corner(constraint: Linear, is_least: bool) -> Linear:
            corner = {}
            for name, (start, size) in spans.items():
                falls = (constraint.coefficient(name) or 0) < 0
                corner[name] = start + (size - 1 if falls == is_least else 0)
            return constraint.substitute(corner)

        slanted = [each for each in self._matched.columns_of_row.constraints if rows.name in each.variables]
        whole = [at_corner(each, True) for each in slanted]
        for loop, (start, size) in zip((rows, columns), spans.values(), strict=True):
            if loop.trips is None or loop.trips % size:
                whole += [end - start - size for end in loop.upper]
        return whole, [at_corner(each, False) for each in slanted]


def _cleared(copies: Sequence[Store]) -> list[Store]:
    return [Store(store.target, tree.zero(store.target.type)) for store in copies]
