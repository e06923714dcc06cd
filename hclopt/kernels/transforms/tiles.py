"""Keeps a tile of independent iterations in registers. The tiles at the edges are just as large as they need to be."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from hclopt.analysis.linear import ZERO, Axis, Linear, number, unflatten
from hclopt.kernels import tree
from hclopt.kernels.transforms import jamming, threading, vectors
from hclopt.kernels.transforms.decision import LoopDecision, require
from hclopt.kernels.transforms.jamming import Point
from hclopt.kernels.tree import Body, Loop, dependences
from hclopt.kernels.tree.dependences import Context

# Outer loops are joined until each thread has this many iterations, so that the shares are nearly even.
_TASKS_FOR_A_THREAD = 16
_MOST_POINTS = 1024


@dataclass(frozen=True)
class Tile(LoopDecision):
    """For perfectly nested loops of constant length."""

    sizes: tuple[int, ...]
    """How many iterations of each loop, from this one inwards, one pass through the body does."""
    along: int = 0
    """The number of the loop whose iterations are lanes."""
    lanes: int = 1
    threads: int = 1
    takes_transformed_loops = True

    @property
    def remark(self) -> str:
        return f"with {' x '.join(str(size) for size in self.sizes if size > 1) or 1} results in registers"

    def apply(self, context: Context, loop: Loop) -> Body:
        band = tree.band(loop)[: len(self.sizes)]
        require(self.along < len(band) == len(self.sizes), "too few loops are perfectly nested in it")
        require(
            self.lanes > 0 and 0 < math.prod(self.sizes) <= _MOST_POINTS * self.lanes, "the tile is too large or empty"
        )
        threading.require_one_thread(context, loop, self.threads)
        for depth, each in enumerate(band):
            require(each.trips is not None and each.step == each.threads == 1, "the length of a loop is not constant")
            require(not tree.steers(each.name, each.body), "a condition or a bound in it depends on an index")
            is_free = tree.writes_vary_with(each) and not dependences.carries(context.inside(*band[:depth]), each)
            require(is_free, "its iterations depend on each other")
        if self.lanes > 1:
            vectors.require_vector_form(loop.body)
        return self._nest(band, 0, [Point({})], [] if self.threads > 1 else None)

    def _nest(self, band: Sequence[Loop], depth: int, points: list[Point], joining: list[Axis] | None) -> Body:
        """`joining` are the counters of outer loops that are yet to be written, as one loop on threads."""
        if joining is not None:
            tasks = math.prod(counter.extent for counter in joining)
            if depth == len(band) or tasks >= _TASKS_FOR_A_THREAD * self.threads:
                return self._joined(band, depth, points, joining)
        if depth == len(band):
            return jamming.jammed(band[-1].body, points)
        loop, size = band[depth], self.sizes[depth]
        whole, rest = divmod(loop.trips or 0, size)
        counter, lanes = Axis(whole, f"{loop.name}t"), self.lanes if depth == self.along else 1

        def inner(start: Linear, length: int, counters: list[Axis]) -> Body:
            moved = jamming.spread(points, loop.name, loop.lower[0] + start, length, lanes)
            return self._nest(band, depth + 1, moved, None if joining is None else joining + counters)

        tiles = inner(counter.position * size, size, [counter]) if whole else ()
        if joining is None:
            tiles = tree.over(counter, tiles)
        return tiles + (inner(number(whole * size), rest, []) if rest else ())

    def _joined(self, band: Sequence[Loop], depth: int, points: list[Point], counters: list[Axis]) -> Body:
        extents = [counter.extent for counter in counters]
        task = Axis(math.prod(extents), f"{band[0].name}j")
        values = dict(zip(counters, unflatten(task.position, extents), strict=True))
        placed = [p._replace(at={name: index.substitute(values) for name, index in p.at.items()}) for p in points]
        body = self._nest(band, depth, placed, None)
        return (Loop(task, (ZERO,), (number(task.extent),), body, threads=self.threads, is_final=True),)
