"""Whether nests gain from running as one front, and how far it should move at a time."""

import math
from collections.abc import Sequence

from hclopt.kernels import tree
from hclopt.kernels.plan import costs
from hclopt.kernels.plan.machine import Machine
from hclopt.kernels.transforms import wavefront
from hclopt.kernels.transforms.decision import Illegal
from hclopt.kernels.transforms.wavefront import LINE, Skew, Sweep
from hclopt.kernels.tree import Buffer, Cell, Loop, extents, strides
from hclopt.kernels.tree.dependences import Context

_MOST_STEPS = 32
_BYTES_IN_A_MOVE = 2048


def sweep(context: Context, nests: Sequence[Loop], machine: Machine) -> Sweep | None:
    if _waits(context, nests) or _crossing(nests) or _are_flat(nests):
        return None
    if costs.footprint(context, nests) <= machine.level_2:
        return None
    row = _row_bytes(context, wavefront.bands_of(None, nests), 1)
    return Sweep(nests[0].name, len(nests), max(1, _BYTES_IN_A_MOVE // row))


def skew(context: Context, time: Loop, nests: tuple[Loop, ...], machine: Machine) -> Skew | None:
    inside, bands = context.inside(time), wavefront.bands_of(time, nests)
    if not _has_reuse(inside, time, nests, machine):
        return None
    most, row = min(_MOST_STEPS, extents.trips(context, time)), _row_bytes(inside, bands, 1)
    if all(len(band) == 1 for band in bands):
        if any(strides.jumps(cell, nest.name) for nest in nests for cell in tree.cells(nest.body)):
            return Skew(time.name, 2 * most, (16,))
        return Skew(time.name, most, (max(1, machine.level_1 // 2 // row),))
    room, sizes = machine.level_2 * 5 // 8, [max(1, _BYTES_IN_A_MOVE // row)]
    try:
        _, lags, slope = wavefront.slant(context, time, nests, 0)
    except Illegal:
        return None
    steps = min(most, (room // row - max(lags) - 3) // slope) if slope else most
    if steps < min(most, 8) and _can_cut_rows(context, time, nests):
        steps = min(most, 16)
        sizes.append(max(4, room // (slope * steps + max(lags) + 3) // _row_bytes(inside, bands, 2)))
    return Skew(time.name, math.ceil(most / math.ceil(most / steps)), tuple(sizes)) if steps > 1 else None


def _can_cut_rows(context: Context, time: Loop, nests: tuple[Loop, ...]) -> bool:
    try:
        wavefront.slant(context, time, nests, 1)
    except Illegal:
        return False
    return True


def _waits(context: Context, nests: Sequence[Loop]) -> bool:
    """A nest that waits for a chain of results has time to fetch its data."""
    return any(costs.latency(loop) > 1 and extents.trips(context, loop) > 8 for loop in tree.innermost(nests))


def _crossing(nests: Sequence[Loop]) -> list[Cell]:
    return [cell for loop in tree.innermost(nests) for cell in tree.cells(loop.body) if strides.jumps(cell, loop.name)]


def _are_flat(nests: Sequence[Loop]) -> bool:
    return not any(tree.loops(nest.body) for nest in nests)


def _has_reuse(inside: Context, time: Loop, nests: Sequence[Loop], machine: Machine) -> bool:
    if _waits(inside, nests):
        return False
    if crossing := _crossing(nests):
        fills_cache = LINE * len({cell.buffer for cell in crossing}) * extents.trips(inside, nests[0]) > machine.level_1
        return _are_flat(nests) and fills_cache and all(strides.runs_along(cell, time.name) for cell in crossing)
    if costs.footprint(inside, nests) <= (machine.level_1 if _are_flat(nests) else machine.level_2):
        return False
    moving = [cell for nest in nests for cell in tree.cells(nest.body) if {time.name, nest.name} <= cell.variables]
    return not any(cell.in_memory for cell in moving) and extents.trips(inside, time) > 1


def _row_bytes(inside: Context, bands: Sequence[Sequence[Loop]], depth: int) -> int:
    """What one iteration of the first `depth` loops brings in, of all buffers."""
    sizes: dict[Buffer, int] = {}
    for band in bands:
        own = costs.bytes_by_buffer(inside.inside(*band[:depth]), band[:depth][-1].body)
        sizes |= {buffer: max(size, sizes.get(buffer, 0)) for buffer, size in own.items()}
    return max(1, sum(sizes.values()))
