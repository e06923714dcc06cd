"""Chooses the tile of registers for a reduction, and the blocks around it for a packed one."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from hclopt.kernels import tree
from hclopt.kernels.plan import costs
from hclopt.kernels.plan.machine import Machine
from hclopt.kernels.transforms import contraction
from hclopt.kernels.transforms.contraction import Contraction
from hclopt.kernels.transforms.packing import LEAST_SIDE, Pack
from hclopt.kernels.tree import BYTES, Apply, Loop, extents
from hclopt.kernels.tree.dependences import Context

LATENCY = 4
# Of a tile one vector wide, and of a wider one. Each row is a stream that the prefetcher has to follow.
_MOST_ROWS = (14, 8)
_LEAST_DEPTH, _MOST_DEPTH = 8, 512
_SURELY_ENOUGH_ROWS = 6
_LEAST_PRODUCTS = 16**3


class Shape(NamedTuple):
    rows: str | None = None
    height: int = 1
    vectors: int = 1


class Reduction(NamedTuple):
    """All that the choice of a tile depends on."""

    rows: Mapping[str, int]
    """The loops that could give the rows, with their lengths."""
    columns: str
    vectors: int
    """In a whole row."""
    steps: int
    operands: Sequence[Mapping[str, int]]
    """For each, the loops that it moves with, and by how many bytes."""
    ops: Sequence[str]
    accumulators: int = 1
    is_packed: bool = False
    """Then its panels are in the first cache, and the tiles at the edges are as large as the others."""


def shape(reduction: Reduction, machine: Machine) -> Shape:
    return min(_shapes(reduction, machine), key=lambda each: _cost(reduction, each, machine))


def _shapes(reduction: Reduction, machine: Machine) -> Iterator[Shape]:
    held, operands = reduction.accumulators, reduction.operands
    most = machine.registers if costs.cycles(reduction.ops) <= 4 else 4
    is_simple = len(reduction.ops) + len(operands) + held <= 5 and not reduction.is_packed
    yield Shape()
    for vectors in range(1, min(8, reduction.vectors) + 1):
        if vectors * held < most:
            yield Shape(vectors=vectors)
        for rows, length in reduction.rows.items():
            shared = sum(reduction.columns in each and rows not in each for each in operands)
            room = (most - shared * vectors - (1 if is_simple else 2)) // (vectors * held)
            tallest = min(room, length, _MOST_ROWS[vectors > 1 and not reduction.is_packed])
            yield from (Shape(rows, height, vectors) for height in range(2, tallest + 1))


def _cost(reduction: Reduction, tile: Shape, machine: Machine) -> float:
    """In cycles for one row and one step, with the tiles at the edges."""
    arithmetic = max(0.5, costs.cycles(reduction.ops) - 0.5)
    panel = 0 if reduction.is_packed else reduction.steps * tile.vectors * machine.vector_bytes
    # A panel that does not stay in a cache comes at the pace of the next.
    pace = 0.5 if panel <= machine.level_1 // 2 else 1 if panel <= machine.level_2 // 2 else 3

    def cycles(height: int, vectors: int) -> float:
        fetching = 0.0
        for each in reduction.operands:
            by_row, by_column = tile.rows in each, reduction.columns in each
            shares_sets = by_row and each[tile.rows or ""] % 2048 == 0
            crowding = 2 if shares_sets and height > 7 else 1
            fetching += height**by_row * vectors**by_column * (pace if by_column and not by_row else 0.5 * crowding)
        return max(height * vectors * arithmetic, LATENCY, fetching) + 0.1 * fetching + 0.2

    def pieces(length: int, size: int) -> list[tuple[int, int]]:
        """Each size, with how often it occurs."""
        return [(size, length // size), (size if reduction.is_packed else length % size, int(length % size > 0))]

    length = reduction.rows[tile.rows] if tile.rows else 1
    across = pieces(reduction.vectors, tile.vectors)
    total = sum(m * n * cycles(height, vectors) for height, m in pieces(length, tile.height) for vectors, n in across)
    # Of two that are about as fast, the smaller compiles sooner.
    return total / length * (1 + 0.001 * tile.height * tile.vectors)


def worth_packing(context: Context, loop: Loop) -> Contraction | None:
    if (nest := contraction.accumulation(loop)) is None or (columns := nest.columns) is None:
        return None
    if not costs.suits_vectors([nest.store]):
        return None
    length = {each: extents.trips(context.inside(*nest.band[:depth]), each) for depth, each in enumerate(nest.band)}
    steps = math.prod(length[each] for each in nest.band if each not in nest.parallel)
    if steps < _LEAST_DEPTH or length[columns] < LEAST_SIDE:
        return None
    # A length that is only guessed may be 1, as that of a batch often is.
    sure = {each: n if each.trips is not None else min(n, _SURELY_ENOUGH_ROWS) for each, n in length.items()}
    for rows in sorted(nest.parallel, key=lambda each: (-sure[each], -nest.band.index(each))):
        is_large = length[rows] >= LEAST_SIDE and length[rows] * length[columns] * steps >= _LEAST_PRODUCTS
        if is_large and (matched := contraction.match(context, loop, rows.name)):
            return matched
    return None


def packing(context: Context, matched: Contraction, machine: Machine, threads: int) -> Pack:
    rows, columns, lanes = matched.rows, matched.columns, machine.lanes(matched.store.target.type)
    operands = {*matched.row_operands, *matched.column_operands}
    value = tree.rewrite(matched.store.value, lambda part: matched.store.target if part in operands else None)
    reduction = Reduction(
        {rows.name: extents.trips(context, rows)},
        columns.name,
        math.ceil(extents.trips(context, columns) / lanes),
        0,
        [{rows.name: 1} for _ in matched.row_operands] + [{columns.name: 1} for _ in matched.column_operands],
        [part.name for part in tree.parts(value) if isinstance(part, Apply) and part.operands],
        is_packed=True,
    )
    _, height, vectors = shape(reduction, machine)
    row_bytes, column_bytes = (
        sum(BYTES[each.type] for each in side) for side in (matched.row_operands, matched.column_operands)
    )
    depth = max(16, min(_MOST_DEPTH, machine.level_1 // 2 // (vectors * lanes * column_bytes)))
    tiles = max(1, machine.level_2 * 5 // 8 // (depth * row_bytes) // height)
    if rows.trips is not None:
        # Blocks of equal size, and as many for each thread.
        all_tiles = math.ceil(rows.trips / height)
        tiles = math.ceil(all_tiles / (math.ceil(all_tiles / tiles / threads) * threads))
    return Pack(matched.nest.name, rows.name, height, vectors, lanes, tiles, depth, threads)
