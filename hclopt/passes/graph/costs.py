"""Estimates, in cycles, that choose a kernel's vector loop and its tile of registers."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from hclopt.passes.graph import loops
from hclopt.passes.graph.expressions import BYTES, Accumulator, Apply, Expression, Formula, Load, axes_of, loads, parts
from hclopt.passes.graph.index import Axis, points
from hclopt.passes.graph.tables import is_table
from hclopt.passes.optimize.machine import Machine

_IN_ANY_ORDER = {
    f"arith.{n}"
    for n in ["addi", "muli", "andi", "ori", "xori", "maxsi", "maxui", "minsi", "minui", "maximumf", "minimumf"]
}
_NEARLY_IN_ANY_ORDER = {"arith.addf", "arith.mulf", "arith.maxnumf", "arith.minnumf"}
_LATENCY = 4
# Of a tile one vector wide, and of a wider one. Each row is a stream that the prefetcher has to follow.
_MOST_ROWS = (14, 8)
LEAST_REUSE = 8
"""An operand that is read fewer times is not worth copying into panels."""


class Tile(NamedTuple):
    rows: Axis | None = None
    height: int = 1
    vectors: int = 1


def combined_by(formula: Formula, fast_math: bool) -> tuple[Apply, Expression] | None:
    """The op and its other operand, if the reduction may be done in any order."""
    step = formula.steps[0] if len(formula.steps) == 1 else None
    if not isinstance(step, Apply) or not (
        step.name in _IN_ANY_ORDER or (fast_math and step.name in _NEARLY_IN_ANY_ORDER)
    ):
        return None
    others = [each for each in step.operands if not isinstance(each, Accumulator)]
    is_plain = len(others) == 1 and not any(isinstance(part, Accumulator) for part in parts(others))
    return (step, others[0]) if is_plain else None


def lanes(formula: Formula, machine: Machine) -> int:
    hot = formula.inner or [*formula.outer, formula.value]
    widths = [BYTES[part.type] for part in hot if isinstance(part, Load) or not part.indices]
    reals = [BYTES[part.type] for part in hot if part.type[0] == "f"]
    return machine.vector_bytes // max(max(reals or widths, default=4), 2)


def weight(found: Sequence[Expression]) -> float:
    """Two simple ops start in each cycle."""
    names = [part.name for part in found if isinstance(part, Apply)]
    return sum(8 if name.startswith("math.") else 4 if "div" in name or "rem" in name else 0.5 for name in names)


def reuse(operand: Load, formula: Formula) -> int:
    return points(axis for axis in formula.axes if axis not in operand.address.axes)


def vector_axis(formula: Formula, machine: Machine, fast_math: bool, may_lead: Sequence[Axis]) -> Axis | None:
    """`may_lead` are the axes that the target could still be made contiguous in."""
    fixed = loops.unrolled(formula)
    candidates: list[Axis | None] = [axis for axis in reversed(formula.axes) if axis not in fixed]
    candidates += reversed(formula.reduced) if combined_by(formula, fast_math) else ()
    return min([*candidates, None], key=lambda axis: _cost_in_vectors(formula, axis, lanes(formula, machine), may_lead))


def _cost_in_vectors(formula: Formula, axis: Axis | None, lanes: int, may_lead: Sequence[Axis]) -> float:
    """For one element of the result."""
    length = _contiguous_length(formula, axis) if axis else 1
    busy = length / math.ceil(length / lanes)
    steps, target = points(formula.reduced), formula.target
    inner = (0.5 + weight(formula.inner)) / busy
    for operand in loads(formula.inner):
        times = reuse(operand, formula)
        if axis and _is_scattered(operand, axis):
            can_pack = times >= LEAST_REUSE and axis in formula.axes and not operand.operands
            inner += 3 / times if can_pack else 1
        elif not is_table(operand) and axis in operand.address.axes:
            inner += 0.1 / busy
    if axis in formula.reduced:
        # Each tile of a product would end in sums across lanes, and could not share its operands as well.
        shares = sum(reuse(each, formula) >= LEAST_REUSE for each in loads(formula.inner)) > 1
        return steps * inner * (1 + shares) + 2 * _LATENCY + weight(formula.outer)
    outer = (1 + weight(formula.outer)) / busy + sum(
        bool(axis and _is_scattered(each, axis)) for each in loads(formula.outer)
    )
    is_dense = axis is None or axis in may_lead or (isinstance(target, Load) and target.address.stride(axis) == 1)
    return steps * inner * bool(formula.steps) + outer + 1.5 * (not is_dense)


def _is_scattered(operand: Load, axis: Axis) -> bool:
    if any(axis in axes_of(each) for each in operand.operands):
        return True
    return operand.address.stride(axis) not in (0, 1) and not is_table(operand)


def _contiguous_length(formula: Formula, axis: Axis) -> int:
    """Counts the loops that will be merged with it."""
    found = loads(formula.parts)
    addresses = [each.address for each in found if not is_table(each)]
    length = axis.extent
    for other in reversed(formula.axes if axis in formula.axes else formula.reduced):
        is_alike = all((axis in each.address.axes) == (other in each.address.axes) for each in found)
        if other is not axis and is_alike and loops.continues(other, axis, length, addresses):
            length *= other.extent
    return length


def register_tile(formula: Formula, columns: Axis, lanes: int, machine: Machine) -> Tile:
    """For a reduction whose vectors lie along `columns`."""
    return min(
        _tiles(formula, columns, lanes, machine), key=lambda tile: _tile_cost(formula, columns, lanes, tile, machine)
    )


def _tiles(formula: Formula, columns: Axis, lanes: int, machine: Machine) -> Iterator[Tile]:
    operands, held = loads(formula.inner), len(formula.steps)
    most = machine.registers if weight(formula.inner) <= 4 else 4
    yield Tile()
    for vectors in range(1, min(8, math.ceil(columns.extent / lanes)) + 1):
        if vectors * held < most:
            yield Tile(vectors=vectors)
        for rows in (axis for axis in reversed(formula.axes) if axis is not columns):
            shared = sum(columns in each.address.axes and rows not in each.address.axes for each in operands)
            room = (most - 1 - shared * vectors - (len(formula.inner) > 5)) // (vectors * held)
            yield from (
                Tile(rows, height, vectors) for height in range(2, min(room, rows.extent, _MOST_ROWS[vectors > 1]) + 1)
            )


def _tile_cost(formula: Formula, columns: Axis, lanes: int, tile: Tile, machine: Machine) -> float:
    """For one element and one step, with the smaller tiles at the edges."""
    operands, extent = loads(formula.inner), tile.rows.extent if tile.rows else 1
    arithmetic = max(0.5, weight(formula.inner) - 0.5)
    panel = points(formula.reduced) * tile.vectors * machine.vector_bytes
    # A panel that does not stay in a cache comes at the pace of the next.
    pace = 0.5 if panel <= machine.level_1 // 2 else 1 if panel <= machine.level_2 // 2 else 3

    def cycles(height: int, vectors: int) -> float:
        fetching = 0.0
        for each in operands:
            by_row, by_column = tile.rows in each.address.axes, columns in each.address.axes
            is_apart = by_row and abs(each.address.stride(tile.rows) or 1) * BYTES[each.type] % 2048 == 0  # type: ignore[arg-type]
            crowding = 2 if is_apart and height > 7 else 1
            fetching += height**by_row * vectors**by_column * (pace if by_column and not by_row else 0.5 * crowding)
        return max(height * vectors * arithmetic, _LATENCY, fetching) + 0.1 * fetching + 0.2

    across = _pieces(math.ceil(columns.extent / lanes), tile.vectors)
    total = sum(m * n * cycles(height, vectors) for height, m in _pieces(extent, tile.height) for vectors, n in across)
    # Of two that are about as fast, the smaller compiles sooner.
    return total / extent * (1 + 0.001 * tile.height * tile.vectors)


def _pieces(extent: int, size: int) -> list[tuple[int, int]]:
    """Each size, with how often it occurs."""
    return [(size, extent // size), (extent % size, int(extent % size > 0))]
