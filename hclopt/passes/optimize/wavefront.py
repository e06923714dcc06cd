"""Runs several nests, and several steps of a loop around them, as one front that sweeps over their data.

Each nest follows the one before by as few rows as dependences allow, and so finds its rows still in the cache. That
is fusion for a pipeline, and tiling over time for a stencil. A temporary then needs only the rows within the front.
"""

import math
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

from hclopt.analysis.linear import ZERO, Linear, number, tightest
from hclopt.passes.optimize import costs, dependences, strips, tree
from hclopt.passes.optimize.dependences import Context
from hclopt.passes.optimize.machine import Machine
from hclopt.passes.optimize.tree import BYTES, Body, Buffer, Cell, Loop, Node, Scope

_MOST_LAG, _MOST_SLOPE, _MOST_STEPS = 8, 16, 32
_RATES = (2, 4, 8)
_MOST_KEPT_ROWS = 1024
_LINE = 64


class Skew(NamedTuple):
    """In one dimension, row y of nest n is at `y * rates[n] + lags[n]`, and each step `slope` further."""

    rates: list[int]
    lags: list[int]
    slope: int
    size: int = 1
    """How far the front moves at a time."""


class Plan(NamedTuple):
    time: Loop | None
    steps: int
    bands: list[list[Loop]]
    """For each nest, its loop in each dimension."""
    skews: list[Skew]


def plan(context: Context, time: Loop | None, nodes: Sequence[Node], machine: Machine) -> Plan | None:
    """None unless it is legal, and saves trips to a slower cache."""
    nests = [node for node in nodes if isinstance(node, Loop)]
    inside = context.inside(time) if time else context
    if len(nests) != len(nodes) or not _has_reuse(inside, time, nests, machine):
        return None
    depth = max(len(tree.band(nest)) for nest in nests)
    bands = [_deepened(tree.band(nest), depth) if time else tree.band(nest) for nest in nests]
    if (first := _skew(context, time, bands, 0)) is None:
        return None
    row = _row_bytes(inside, bands, 1)
    if time is None:
        return Plan(None, 1, bands, [first._replace(size=max(1, 2048 // row) * max(first.rates))])
    most = min(_MOST_STEPS, costs.trips(context, time))
    if depth == 1:
        is_crossing = any(costs.jumps(cell, nest.name) for nest in nests for cell in tree.cells(nest.body))
        size = 16 if is_crossing else machine.level_1 // 2 // row
        return Plan(time, most * (2 if is_crossing else 1), bands, [first._replace(size=size)])
    room, skews = machine.level_2 * 5 // 8, [first._replace(size=max(1, 2048 // row))]
    steps = _steps(first, room // row, most)
    if steps < min(most, 8) and (second := _skew(context, time, bands, 1)) is not None:
        steps, part = min(most, 16), _row_bytes(inside, bands, 2)
        size = room // (first.slope * steps + max(first.lags) + 3) // part
        skews.append(second._replace(size=max(size, 4)))
    return Plan(time, math.ceil(most / math.ceil(most / steps)), bands, skews) if steps > 1 else None


def _steps(skew: Skew, rows: int, most: int) -> int:
    return min(most, (rows - max(skew.lags) - 3) // skew.slope) if skew.slope else most


def _has_reuse(inside: Context, time: Loop | None, nests: Sequence[Loop], machine: Machine) -> bool:
    innermost = tree.innermost(nests)
    # A nest that waits for a chain of results has time to fetch its data.
    if any(costs.latency(loop) > 1 and costs.trips(inside, loop) > 8 for loop in innermost):
        return False
    is_flat = all(not tree.loops(nest.body) for nest in nests)
    crossing = [cell for loop in innermost for cell in tree.cells(loop.body) if costs.jumps(cell, loop.name)]
    if time and is_flat and crossing:
        fills_cache = _LINE * len({cell.buffer for cell in crossing}) * costs.trips(inside, nests[0]) > machine.level_1
        return fills_cache and all(costs.runs_along(cell, time.name) for cell in crossing)
    if crossing or costs.footprint(inside, nests) <= (machine.level_1 if is_flat else machine.level_2):
        return False
    if time is None:
        return not is_flat and len(nests) > 1
    moving = [cell for nest in nests for cell in tree.cells(nest.body) if {time.name, nest.name} <= cell.variables]
    return not any(cell.in_memory for cell in moving) and costs.trips(inside, time) > 1


def _deepened(band: list[Loop], depth: int) -> list[Loop]:
    """A nest that sets a boundary has a dimension too few. It becomes one row at the start."""
    if len(band) + 1 != depth or tree.loops(band[-1].body):
        return band
    return [Loop(f"{band[0].name}e", (ZERO,), (number(1),), (band[0],)), *band]


def _row_bytes(inside: Context, bands: Sequence[Sequence[Loop]], depth: int) -> int:
    """What one iteration of the first `depth` loops brings in, of all buffers."""
    sizes: dict[Buffer, int] = {}
    for band in bands:
        found = costs.bytes_by_buffer(inside.inside(*band[:depth]), band[:depth][-1].body)
        sizes |= {buffer: max(size, sizes.get(buffer, 0)) for buffer, size in found.items()}
    return max(1, sum(sizes.values()))


def _skew(context: Context, time: Loop | None, bands: Sequence[Sequence[Loop]], dimension: int) -> Skew | None:
    """The least with which no dependence points backwards in this dimension."""
    if any(len(band) <= dimension for band in bands):
        return None
    rows = [band[dimension] for band in bands]
    moving = {loop.name for band in bands for loop in band[:dimension]} | ({time.name} if time else set())
    if not all(strips.can_be_cut(row) and row.bound_variables.isdisjoint(moving) for row in rows):
        return None
    if len({(row.lower[0] - row.lower[0].constant) for row in rows}) > 1:
        return None
    inside, lags = context.inside(time) if time else context, list[int]()
    sites = [dependences.sites(band[:1]) for band in bands]
    # A nest that halves its input has half as many rows.
    lengths = [max(1, costs.trips(inside, row)) for row in rows]
    rates = [rate if (rate := round(max(lengths) / length)) in _RATES and not time else 1 for length in lengths]
    if any(row.lower[0].number is None for row in rows) and max(rates) > 1:
        return None

    def overtakes(first: int, second: int, margin: str) -> str:
        return f"{rates[first]} * a_{rows[first].name} > {rates[second]} * b_{rows[second].name} + {margin}"

    def least(most: int, is_broken: Callable[[int], bool]) -> int | None:
        return None if is_broken(most) else next(n for n in range(most + 1) if not is_broken(n))

    def breaks_order(n: int, lag: int) -> bool:
        tests = [(m, overtakes(m, n, str(lag - lags[m]))) for m in range(n)]
        if dimension:
            outer = dependences.earlier([loop.name for loop in bands[n][:dimension]])
            tests.append((n, f"{outer} and {overtakes(n, n, '0')}"))
        return any(dependences.depends(inside, sites[m], sites[n], test) for m, test in tests)

    for n in range(len(bands)):
        if (lag := least(max(lags, default=0) + _MOST_LAG, lambda lag, n=n: breaks_order(n, lag))) is None:  # type: ignore[misc]
            return None
        lags.append(lag)
    if time is None:
        return Skew(rates, lags, 0)
    timed, earlier, later = (
        [dependences.sites([time.holding(b[:1])]) for b in bands],
        f"a_{time.name}",
        f"b_{time.name}",
    )

    def breaks_time(slope: int) -> bool:
        pairs = ((m, n) for m in range(len(bands)) for n in range(len(bands)))
        tests = ((m, n, overtakes(m, n, f"{lags[n] - lags[m]} + {slope} * ({later} - {earlier})")) for m, n in pairs)
        return any(
            dependences.depends(context, timed[m], timed[n], f"{earlier} < {later} and {test}") for m, n, test in tests
        )

    slope = least(_MOST_SLOPE, breaks_time)
    return None if slope is None else Skew(rates, lags, slope)


def build(
    context: Context, plan: Plan, temporaries: Collection[Buffer], finish: Callable[[Context, Loop], Sequence[Node]]
) -> tuple[Body, int]:
    """Also gives the number of temporaries that were shrunk. `finish` treats the innermost loop that was cut."""
    time, around = plan.time, list[Loop]()
    first = last = now = ZERO
    if time:
        around.append(replace(time, name=f"{time.name}b", step=plan.steps, label=""))
        first, last, now = around[0].index, around[0].index + (plan.steps - 1), time.index
    fronts, places = [], []
    for dimension, skew in enumerate(plan.skews):
        rows = list(zip((band[dimension] for band in plan.bands), skew.rates, skew.lags, strict=True))
        (start,) = tightest((row.lower[0] * rate + lag for row, rate, lag in rows), min)
        end, *others = tightest((row.upper[0] * rate + lag for row, rate, lag in rows), max)
        if others:
            return (), 0
        length = (end - start + (last - first) * skew.slope).ceil_div(skew.size)
        fronts.append(Loop(f"{rows[-1][0].name}f", (ZERO,), (length,), ()))
        places.append(start + fronts[-1].index * skew.size + (first - now) * skew.slope)
    around += [*reversed(fronts), *([time.within([first], [first + plan.steps])] if time else [])]
    inside = context.inside(*around)
    cut = [
        [
            row.within(
                [(at - skew.lags[n]).ceil_div(skew.rates[n])], [(at + skew.size - skew.lags[n]).ceil_div(skew.rates[n])]
            )
            for row, at, skew in zip(band, places, plan.skews, strict=False)
        ]
        for n, band in enumerate(plan.bands)
    ]
    if time:
        around[-1] = replace(around[-1], prefetched=_ahead([loops[0] for loops in cut], plan.skews[0].size))
    shrunk = {} if time else _shrunk(inside, [loops[0] for loops in cut], fronts[0], temporaries)

    def moved(cell: Cell) -> Cell | None:
        if (small := shrunk.get(cell.buffer)) is None or small.shape[0] is None:
            return None
        row, rows = cell.indices[0], small.shape[0].constant
        return Cell(small, (row - row // rows * rows, *cell.indices[1:]))

    body: list[Node] = []
    for *outer, row in cut:
        body += tree.nest(outer, finish(inside.inside(*outer), row.holding(tree.redirect(row.body, moved))))
    whole = tree.nest(around, body)
    return ((Scope(tuple(shrunk.values()), whole),) if shrunk else whole), len(shrunk)


def _ahead(nests: Sequence[Loop], size: int) -> tuple[Cell, ...]:
    """Where nests walk down columns, the processor does not see by itself which lines the next fronts need."""
    found = {
        cell.buffer: cell.substitute({nest.name: nest.lower[-1] + 3 * size})
        for nest in nests
        for cell in tree.cells(nest.body)
        if not tree.loops(nest.body)
        and costs.jumps(cell, nest.name)
        and not any(map(costs.gathers, tree.stores(nest.body)))
    }
    return tuple(found.values())


def _shrunk(
    inside: Context, nests: Sequence[Loop], front: Loop, temporaries: Collection[Buffer]
) -> dict[Buffer, Buffer]:
    """A ring for each temporary whose rows are touched only while the front is near."""
    offsets: dict[Buffer, list[Linear]] = {}
    for site in dependences.sites(nests):
        for cell in (each for each in site.store.cells if each.buffer in temporaries):
            offsets.setdefault(cell.buffer, []).extend(_extremes(cell.indices[0], site.loops))
    found = {}
    for buffer, ends in offsets.items():
        numbers, extents = [end.constant for end in ends], [each for each in buffer.shape if each is not None]
        if (
            not all((end - ends[0]).number is not None for end in ends)
            or not _advances(ends[0], front)
            or len(extents) < len(buffer.shape)
            or buffer.element not in BYTES
        ):
            continue
        rows = 1 << (max(numbers) - min(numbers)).bit_length()
        if rows <= min(_MOST_KEPT_ROWS, extents[0].constant // 2):
            # Whole lines keep vectors aligned, and one more keeps the rows out of each other's sets.
            line = _LINE // BYTES[buffer.element]
            padded = [number(-(-each.constant // line) * line + line) for each in extents[1:][-1:]]
            found[buffer] = tree.scratch(buffer.element, [number(rows), *extents[1:-1], *padded])
    return found


def _advances(row: Linear, front: Loop) -> bool:
    return row.variables == {front.name} and (row.coefficient(front.name) or 0) > 0


def _extremes(index: Linear, loops: Sequence[Loop]) -> list[Linear]:
    """Its least and its greatest value. The last bounds of a loop are those that follow the front."""
    ends = [index, index]
    for loop in reversed(loops):
        for is_high, end in enumerate(ends):
            if (factor := end.coefficient(loop.name)) is not None:
                ends[is_high] = end.substitute(
                    {loop.name: loop.upper[-1] - 1 if (factor > 0) == is_high else loop.lower[-1]}
                )
    return ends
