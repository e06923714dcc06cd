"""Reorders and tiles perfectly nested loops."""

from collections.abc import Sequence
from dataclasses import replace

from hclopt.analysis.linear import Linear, tightest
from hclopt.passes.optimize import costs, dependences, tree
from hclopt.passes.optimize.dependences import Context
from hclopt.passes.optimize.tree import Loop

# Wide tiles keep the prefetcher at work. Where rows share cache sets, only a few of them stay in the cache.
_WIDE_TILE, _NARROW_TILE = (64, 256), (256, 16)
_CONFLICTING_LENGTH = 256
_LEAST_TILED_TRIPS = 64
_SHORT_LOOP = 8


def rebound(context: Context, band: Sequence[Loop], wanted: Sequence[Loop]) -> list[Loop] | None:
    """Bounds for the same iterations in another order, by Fourier-Motzkin. None if they would need a division."""
    constraints = [each for loop in band for each in loop.constraints]
    headers: list[Loop] = []
    for loop in reversed(wanted):
        lower, upper, others = [], [], []
        for each in constraints:
            factor = each.coefficient(loop.name)
            if factor == 1:
                lower.append(loop.index - each)
            elif factor == -1:
                upper.append(each + loop.index + 1)
            elif factor == 0:
                others.append(each)
            else:
                return None
        headers.insert(0, replace(loop, lower=tightest(lower, max), upper=tightest(upper, min)))
        constraints = list(tightest([*others, *headers[0].entry_conditions], min))
    for depth, header in enumerate(headers):
        headers[depth] = simplify(context.inside(*headers[:depth]), header)
    return headers


def simplify(context: Context, loop: Loop) -> Loop:
    """Without the bounds that others imply."""

    def needed(bounds: Sequence[Linear], sign: int) -> tuple[Linear, ...]:
        kept = list(bounds)
        for bound in bounds:
            if any(other is not bound and context.implies((other - bound) * sign) for other in kept):
                kept.remove(bound)
        return tuple(kept)

    return replace(loop, lower=needed(loop.lower, 1), upper=needed(loop.upper, -1))


def permute(context: Context, band: Sequence[Loop], wanted: Sequence[Loop]) -> Loop | None:
    if not dependences.allows_order(context, band, wanted) or (headers := rebound(context, band, wanted)) is None:
        return None
    return headers[0].holding(tree.nest(headers[1:], band[-1].body))


def _cost_as_innermost(context: Context, band: Sequence[Loop], loop: Loop) -> float:
    body = band[-1].body
    cost = sum(
        4 if costs.jumps(cell, loop.name) else 1 if costs.is_scattered(cell, loop.name) else 0.1
        for cell in tree.cells(body)
    )
    waits = costs.latency(loop.holding(body)) and not costs.is_vector_reduction(loop.holding(body))
    is_short = costs.trips(context.inside(*band[: band.index(loop)]), loop) < _SHORT_LOOP
    return cost + 1.5 * waits + 5 * is_short


def for_unit_stride(context: Context, loop: Loop) -> Loop | None:
    """Moves the loop that walks memory best to the inside. None if it is there, or may not go there."""
    band = tree.band(loop)
    if tree.loops(band[-1].body):
        return None
    cost = {each: _cost_as_innermost(context, band, each) for each in band}
    for best in sorted(band, key=lambda each: (cost[each], -band.index(each))):
        if cost[best] > cost[band[-1]] - 1:
            break
        if permuted := permute(context, band, [*(each for each in band if each is not best), best]):
            return permuted
    return None


def tile(context: Context, loop: Loop, cache_bytes: int) -> tuple[list[Loop], Loop] | None:
    """For a nest that walks some arrays by rows and others by columns. Gives the loops over tiles, and one tile."""
    band = tree.band(loop)
    last = band[-1]
    crossed = [cell for cell in tree.cells(last.body) if costs.jumps(cell, last.name)]
    if (
        len(band) < 2
        or tree.loops(last.body)
        or not any(costs.runs_along(cell, loop.name) for cell in crossed)
        or min(costs.trips(context, loop), costs.trips(context.inside(*band[:-1]), last)) < _LEAST_TILED_TRIPS
        or costs.footprint(context, [loop]) < cache_bytes
    ):
        return None
    # With the last loop free to go outermost, every order in between is legal too.
    wanted = [last, *band[:-1]]
    if not dependences.allows_order(context, band, wanted) or (headers := rebound(context, band, wanted)) is None:
        return None
    lengths = [cell.buffer.shape[-1] for cell in crossed]
    conflicts = any(length is not None and length.constant % _CONFLICTING_LENGTH == 0 for length in lengths)
    tiles = [
        Loop(f"{each.name}t", each.lower, each.upper, (), size, label=each.label)
        for each, size in zip((loop, headers[0]), _NARROW_TILE if conflicts else _WIDE_TILE, strict=True)
    ]
    rows, columns = (
        each.within([over.index], [over.index + over.step]) for each, over in zip((loop, last), tiles, strict=True)
    )
    return tiles, rows.holding(tree.nest([*band[1:-1], columns], last.body))
