"""In which order perfectly nested loops walk memory best."""

from collections.abc import Iterator, Sequence

from hclopt.kernels import tree
from hclopt.kernels.plan import costs, widths
from hclopt.kernels.plan.machine import Machine
from hclopt.kernels.transforms.decision import LoopDecision
from hclopt.kernels.transforms.interchange import Block, Interchange
from hclopt.kernels.transforms.squares import Squares
from hclopt.kernels.tree import Loop, extents, strides
from hclopt.kernels.tree.dependences import Context

# Wide tiles keep the prefetcher at work. Where rows share cache sets, only a few of them stay in the cache.
_WIDE_TILE, _NARROW_TILE = (64, 256), (256, 16)
_CONFLICTING_LENGTH = 256
_LEAST_TILED_TRIPS = 64
MOST_OPS_IN_A_SQUARE = 400


def _cost_as_innermost(context: Context, band: Sequence[Loop], loop: Loop) -> float:
    body = band[-1].body
    cost = sum(
        4 if strides.jumps(cell, loop.name) else 1 if strides.is_scattered(cell, loop.name) else 0.1
        for cell in tree.cells(body)
    )
    waits = costs.latency(loop.holding(body)) and not costs.is_vector_reduction(loop.holding(body))
    is_short = extents.trips(context.inside(*band[: band.index(loop)]), loop) < widths.LEAST_TRIPS
    return cost + 1.5 * waits + 5 * is_short


def for_unit_stride(context: Context, loop: Loop) -> Iterator[Interchange]:
    """Each moves inside a loop that walks memory better than the innermost. The best comes first."""
    band = tree.band(loop)
    if tree.loops(band[-1].body):
        return
    cost = {each: _cost_as_innermost(context, band, each) for each in band}
    for best in sorted(band, key=lambda each: (cost[each], -band.index(each))):
        if cost[best] <= cost[band[-1]] - 1:
            yield Interchange(loop.name, (*(each.name for each in band if each is not best), best.name))


def strips_outermost(context: Context, loop: Loop, machine: Machine) -> Interchange | None:
    """A strip of columns stays in the cache while the loop around it goes through the rows."""
    *others, last = tree.band(loop)
    if not others or not tree.loops(last.body) or not widths.wants_lanes(context.inside(*others), last):
        return None
    walked = [cell for inner in tree.innermost([loop]) for cell in tree.cells(inner.body)]
    is_reused = any(strides.runs_along(cell, last.name) and loop.name not in cell.variables for cell in walked)
    if not is_reused or costs.footprint(context.inside(loop), loop.body) < machine.level_2:
        return None
    return Interchange(loop.name, tuple(each.name for each in (last, *others)))


def tilings(context: Context, loop: Loop, machine: Machine) -> Iterator[LoopDecision]:
    """For a nest that walks some arrays by rows and others by columns. The best comes first."""
    *others, last = tree.band(loop)
    crossed = [cell for cell in tree.cells(last.body) if strides.jumps(cell, last.name)]
    if not others or tree.loops(last.body) or not any(strides.runs_along(cell, loop.name) for cell in crossed):
        return
    is_long = min(extents.trips(context, loop), extents.trips(context.inside(*others), last)) >= _LEAST_TILED_TRIPS
    if not is_long or costs.footprint(context, [loop]) < machine.level_2:
        return
    side = widths.one_vector(machine, loop)
    if side * tree.size(last.body) <= MOST_OPS_IN_A_SQUARE and costs.suits_vectors(last.body):
        yield Squares(loop.name, side)
    lengths = [cell.buffer.shape[-1] for cell in crossed]
    conflicts = any(length is not None and length.constant % _CONFLICTING_LENGTH == 0 for length in lengths)
    yield Block(loop.name, *(_NARROW_TILE if conflicts else _WIDE_TILE))
