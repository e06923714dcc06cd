"""Runs several nests, and several steps of a loop around them, as one front that sweeps over their data.

Each nest follows the one before by as few rows as dependences allow, and so finds its rows still in the cache. That
is fusion for a pipeline, and tiling over time for a stencil. A temporary then needs only the rows within the front.
"""

import functools
import itertools
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from hclopt.analysis.linear import ZERO, Linear, number, tightest
from hclopt.kernels import tree
from hclopt.kernels.transforms import strips
from hclopt.kernels.transforms.decision import JoiningDecision, LoopDecision, require
from hclopt.kernels.tree import BYTES, Body, Buffer, Cell, Loop, Scope, dependences, extents, strides
from hclopt.kernels.tree.dependences import Context

_MOST_LAG, _MOST_SLOPE = 8, 16
_RATES = (2, 4, 8)
_MOST_KEPT_ROWS = 1024
LINE = 64


class Slant(NamedTuple):
    """In one dimension, row y of nest n is at `y * rates[n] + lags[n]`, and each step `slope` further."""

    rates: list[int]
    lags: list[int]
    slope: int


class _Front(NamedTuple):
    time: Loop | None
    steps: int
    bands: list[list[Loop]]
    """For each nest, its loop in each dimension."""
    slants: list[Slant]
    sizes: Sequence[int]
    """How far it moves at a time, in each dimension."""


@dataclass(frozen=True)
class Sweep(JoiningDecision):
    """Nests in a row. The loops that are cut keep their names."""

    size: int

    @property
    def remark(self) -> str:
        return "fused with its neighbours"

    def apply(self, context: Context, loops: Sequence[Loop]) -> Body:
        require(self.size, "the front must move")
        rows = slant(context, None, tuple(loops), 0)
        return _build(context, _Front(None, 1, bands_of(None, loops), [rows], [self.size * max(rows.rates)]))


@dataclass(frozen=True)
class Skew(LoopDecision):
    """A loop around nests, as over time."""

    steps: int
    sizes: tuple[int, ...]

    @property
    def remark(self) -> str:
        return f"skewed, so that {self.steps} iterations sweep over the data together"

    def apply(self, context: Context, loop: Loop) -> Body:
        nests = tuple(node for node in loop.body if isinstance(node, Loop))
        require(len(nests) == len(loop.body) and loop.threads == 1, "it holds something other than loops")
        require(self.steps and all(self.sizes), "the front must move")
        strips.require_cuttable(loop)
        slants = [slant(context, loop, nests, dimension) for dimension in range(len(self.sizes))]
        return _build(context, _Front(loop, self.steps, bands_of(loop, nests), slants, self.sizes))


def bands_of(time: Loop | None, nests: Sequence[Loop]) -> list[list[Loop]]:
    depth = max(len(tree.band(nest)) for nest in nests)
    return [_deepened(tree.band(nest), depth) if time else tree.band(nest) for nest in nests]


def _deepened(band: list[Loop], depth: int) -> list[Loop]:
    """A nest that sets a boundary has a dimension too few. It becomes one row at the start."""
    if len(band) + 1 != depth or tree.loops(band[-1].body):
        return band
    return [Loop(f"{band[0].name}e", (ZERO,), (number(1),), (band[0],)), *band]


# The planner asks first, to choose the sizes.
@functools.lru_cache(maxsize=4)
def slant(context: Context, time: Loop | None, nests: tuple[Loop, ...], dimension: int) -> Slant:
    """The least with which no dependence points backwards in this dimension. Raises `Illegal`."""
    bands = bands_of(time, nests)
    require(all(len(band) > dimension for band in bands), "a nest has too few loops")
    rows = [band[dimension] for band in bands]
    moving = {loop.name for band in bands for loop in band[:dimension]} | ({time.name} if time else set())
    strips.require_cuttable(*rows)
    require(all(row.bound_variables.isdisjoint(moving) for row in rows), "a nest is no rectangle")
    require(len({(row.lower[0] - row.lower[0].constant) for row in rows}) == 1, "the nests start far apart")
    inside, lags = context.inside(time) if time else context, list[int]()
    sites = [dependences.sites(band[:1]) for band in bands]
    # A nest that halves its input has half as many rows.
    lengths = [max(1, extents.trips(inside, row)) for row in rows]
    rates = [rate if (rate := round(max(lengths) / length)) in _RATES and not time else 1 for length in lengths]
    require(max(rates) == 1 or all(row.lower[0].number is not None for row in rows), "the nests start far apart")

    def overtakes(first: int, second: int, margin: str) -> str:
        return f"{rates[first]} * a_{rows[first].name} > {rates[second]} * b_{rows[second].name} + {margin}"

    def breaks_order(n: int, lag: int) -> bool:
        tests = [(m, overtakes(m, n, str(lag - lags[m]))) for m in range(n)]
        if dimension:
            outer = dependences.earlier([loop.name for loop in bands[n][:dimension]])
            tests.append((n, f"{outer} and {overtakes(n, n, '0')}"))
        return any(dependences.depends(inside, sites[m], sites[n], test) for m, test in tests)

    for n in range(len(bands)):
        lags.append(_least(max(lags, default=0) + _MOST_LAG, functools.partial(breaks_order, n)))
    if time is None:
        return Slant(rates, lags, 0)
    timed = [dependences.sites([time.holding(band[:1])]) for band in bands]
    earlier, later = f"a_{time.name}", f"b_{time.name}"

    def breaks_time(slope: int) -> bool:
        for m, n in itertools.product(range(len(bands)), repeat=2):
            test = overtakes(m, n, f"{lags[n] - lags[m]} + {slope} * ({later} - {earlier})")
            if dependences.depends(context, timed[m], timed[n], f"{earlier} < {later} and {test}"):
                return True
        return False

    return Slant(rates, lags, _least(_MOST_SLOPE, breaks_time))


def _least(most: int, is_broken: Callable[[int], bool]) -> int:
    require(not is_broken(most), "a row depends on one too far ahead")
    return next(n for n in range(most + 1) if not is_broken(n))


def _build(context: Context, front: _Front) -> Body:
    time, around = front.time, list[Loop]()
    first = now = ZERO
    if time:
        around.append(replace(time, name=f"{time.name}b", step=front.steps, label=""))
        first, now = around[0].index, time.index
    moves, cut = [], [list[Loop]() for _ in front.bands]
    for dimension, ((rates, lags, slope), size) in enumerate(zip(front.slants, front.sizes, strict=True)):
        rows = list(zip((band[dimension] for band in front.bands), rates, lags, strict=True))
        (start,) = tightest((row.lower[0] * rate + lag for row, rate, lag in rows), min)
        end, *others = tightest((row.upper[0] * rate + lag for row, rate, lag in rows), max)
        require(not others, "the nests end far apart")
        length = (end - start + (front.steps - 1) * slope).ceil_div(size)
        moves.append(Loop(f"{rows[-1][0].name}f", (ZERO,), (length,), ()))
        at = start + moves[-1].index * size + (first - now) * slope
        for loops, (row, rate, lag) in zip(cut, rows, strict=True):
            loops.append(row.within([(at - lag).ceil_div(rate)], [(at + size - lag).ceil_div(rate)]))
    around += reversed(moves)
    nests = [loops[0] for loops in cut]
    if time:
        around.append(replace(time.within([first], [first + front.steps]), prefetched=_ahead(nests, front.sizes[0])))
    shrunk = {} if time else _shrunk(nests, moves[0], context.temporaries)

    def moved(cell: Cell) -> Cell | None:
        if (ring := shrunk.get(cell.buffer)) is None or ring.shape[0] is None:
            return None
        return Cell(ring, (cell.indices[0] % ring.shape[0].constant, *cell.indices[1:]))

    body = [node for loops in cut for node in tree.nest(loops, tree.redirect(loops[-1].body, moved))]
    whole = tree.nest(around, body)
    return (Scope(tuple(shrunk.values()), whole),) if shrunk else whole


def _ahead(nests: Sequence[Loop], size: int) -> tuple[Cell, ...]:
    """Where nests walk down columns, the processor does not see by itself which lines the next fronts need."""
    lines = {
        cell.buffer: cell.substitute({nest.name: nest.lower[-1] + 3 * size})
        for nest in nests
        for cell in tree.cells(nest.body)
        if not tree.loops(nest.body)
        and strides.jumps(cell, nest.name)
        and not any(store.gathers for store in tree.stores(nest.body))
    }
    return tuple(lines.values())


def _shrunk(nests: Sequence[Loop], front: Loop, temporaries: Collection[Buffer]) -> dict[Buffer, Buffer]:
    """A ring for each temporary whose rows are touched only while the front is near."""
    offsets: dict[Buffer, list[Linear]] = {}
    for site in dependences.sites(nests):
        for cell in (each for each in site.store.cells if each.buffer in temporaries):
            offsets.setdefault(cell.buffer, []).extend(_extremes(cell.indices[0], site.loops))
    rings = {}
    for buffer, ends in offsets.items():
        numbers, shape = [end.constant for end in ends], [each for each in buffer.shape if each is not None]
        if (
            not all((end - ends[0]).number is not None for end in ends)
            or not _advances(ends[0], front)
            or len(shape) < len(buffer.shape)
            or buffer.element not in BYTES
        ):
            continue
        rows = 1 << (max(numbers) - min(numbers)).bit_length()
        if rows <= min(_MOST_KEPT_ROWS, shape[0].constant // 2):
            # Whole lines keep vectors aligned, and one more keeps the rows out of each other's sets.
            line = LINE // BYTES[buffer.element]
            padded = [number(-(-each.constant // line) * line + line) for each in shape[1:][-1:]]
            rings[buffer] = tree.scratch(buffer.element, [number(rows), *shape[1:-1], *padded])
    return rings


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
