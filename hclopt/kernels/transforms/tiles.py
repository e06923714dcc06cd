"""Keeps a tile of independent iterations in registers. The tiles at the edges are just as large as they need to be."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from hclopt.analysis.linear import ZERO, Axis, Linear, number, unflatten, variable
from hclopt.kernels import tree
from hclopt.kernels.transforms import jamming, strips, threading, vectors
from hclopt.kernels.transforms.decision import LoopDecision, require
from hclopt.kernels.transforms.jamming import Point
from hclopt.kernels.tree import Body, Loop, dependences
from hclopt.kernels.tree.dependences import Context

# Outer loops are joined until each thread has this many iterations, so that the shares are nearly even.
_TASKS_FOR_A_THREAD, _LEAST_TASKS_FOR_A_THREAD = 16, 2
_MOST_POINTS = 1024


@dataclass(frozen=True)
class Tile(LoopDecision):
    """For perfectly nested loops. Where a length is known only at run time, so is the size of the last tiles."""

    sizes: tuple[int, ...]
    """How many iterations of each loop, from this one inwards, one pass through the body does."""
    along: int = 0
    """The number of the loop whose iterations are lanes."""
    lanes: int = 1
    threads: int = 1
    unshared: int = 0
    """So many outer loops are not shared among threads, which each go through them."""
    takes_transformed_loops = True

    @property
    def remark(self) -> str:
        return f"with {' x '.join(str(size) for size in self.sizes if size > 1) or 1} results in registers"

    def apply(self, context: Context, loop: Loop) -> Body:
        band = tree.band(loop)[: len(self.sizes)]
        require(
            max(self.along, self.unshared) < len(band) == len(self.sizes), "too few loops are perfectly nested in it"
        )
        require(
            self.lanes > 0 and 0 < math.prod(self.sizes) <= _MOST_POINTS * self.lanes, "the tile is too large or empty"
        )
        threading.require_one_thread(context, loop, self.threads)
        strips.require_cuttable(*band)
        for depth, each in enumerate(band):
            require(each.threads == 1, "a loop in it is on threads")
            require(not tree.steers(each.name, each.body), "a condition or a bound in it depends on an index")
            is_free = tree.writes_vary_with(each) and not dependences.carries(context.inside(*band[:depth]), each)
            require(is_free, "its iterations depend on each other")
        if self.lanes > 1:
            vectors.require_vector_form(loop.body)
            require(band[self.along].trips is not None or self.sizes[self.along] % self.lanes == 0, "a vector is cut")
        return _Tiling(self, band).nest(0, _Outer([Point({})], [] if self.threads > 1 else None))


class _Outer(NamedTuple):
    """What the loops around have left to do."""

    points: list[Point]
    joining: list[Axis] | None
    """The counters of loops that are yet to be written, as one loop on threads. None if the work is shared already."""
    is_active: Linear | None = None
    """At least zero for the lanes that exist, if not all do."""


class _Tiling:
    def __init__(self, tile: Tile, band: Sequence[Loop]) -> None:
        self._tile, self._band = tile, band

    def nest(self, depth: int, outer: _Outer) -> Body:
        tile, is_innermost = self._tile, depth == len(self._band)
        is_constant = is_innermost or self._band[depth].trips is not None
        if outer.joining is not None and depth >= tile.unshared:
            enough = _TASKS_FOR_A_THREAD if is_constant else _LEAST_TASKS_FOR_A_THREAD
            if is_innermost or math.prod(counter.extent for counter in outer.joining) >= enough * tile.threads:
                return self._joined(depth, outer.joining, outer)
        if not is_innermost:
            return self._constant(depth, outer) if is_constant else self._variable(depth, outer)
        body = jamming.jammed(self._band[-1].body, outer.points)
        return body if outer.is_active is None else tree.one_vector(tile.lanes, tree.guarded([outer.is_active], body))

    def _spread(self, depth: int, outer: _Outer, start: Linear, length: int) -> Body:
        loop, lanes = self._band[depth], self._tile.lanes if depth == self._tile.along else 1
        points = jamming.spread(outer.points, loop.name, loop.lower[0] + start, length, lanes)
        if depth > self._tile.along:
            # A row at a time, or each row's operand would need a register all along.
            points = [point for row in range(length) for point in points[row::length]]
        return self.nest(depth + 1, outer._replace(points=points))

    def _constant(self, depth: int, outer: _Outer) -> Body:
        loop, size = self._band[depth], self._tile.sizes[depth]
        whole, rest = divmod(loop.trips or 0, size)
        counter = Axis(whole, f"{loop.name}t")
        joins = outer.joining is not None and depth >= self._tile.unshared
        inside = outer._replace(joining=[*(outer.joining or ()), counter]) if joins else outer
        tiles = self._spread(depth, inside, counter.position * size, size) if whole else ()
        if not joins:
            tiles = tree.over(counter, tiles)
        return tiles + (self._spread(depth, outer, number(whole * size), rest) if rest else ())

    def _variable(self, depth: int, outer: _Outer) -> Body:
        """One loop for all tiles, so that threads share those at the edge too."""
        loop, size, joining = self._band[depth], self._tile.sizes[depth], outer.joining
        is_shared = joining is not None and depth >= self._tile.unshared
        outer = outer._replace(joining=None) if is_shared else outer
        length, start = loop.upper[0] - loop.lower[0], variable(f"{loop.name}t") * size
        body = self._spread(depth, outer, start, size)
        if size > 1:
            edge = self._in_vectors if depth == self._tile.along and self._tile.lanes > 1 else self._in_halves
            body = tree.guarded([length - start - size], body, edge(depth, outer, start, length - start))
        threads = self._tile.threads if is_shared else 1
        body = (Loop(f"{loop.name}t", (ZERO,), (length.ceil_div(size),), body, threads=threads, is_final=True),)
        for counter in reversed(joining or []) if is_shared else ():
            body = tree.over(counter, body)
        return body

    def _in_halves(self, depth: int, outer: _Outer, start: Linear, left: Linear) -> Body:
        """A tile for each bit of what is left."""
        body: Body = ()
        for size in (1 << bit for bit in reversed(range((self._tile.sizes[depth] - 1).bit_length()))):
            taken = left // (2 * size) * (2 * size)
            body += tree.guarded([left - taken - size], self._spread(depth, outer, start + taken, size))
        return body

    def _in_vectors(self, depth: int, outer: _Outer, start: Linear, left: Linear) -> Body:
        """One at a time, each under a mask."""
        loop, lanes = self._band[depth], self._tile.lanes
        counter = Axis(self._tile.sizes[depth] // lanes, f"{loop.name}v")
        offset = counter.position * lanes + tree.lane_axis(lanes).position
        points = [Point({**each.at, loop.name: loop.lower[0] + start + offset}) for each in outer.points]
        return tree.over(counter, self.nest(depth + 1, _Outer(points, outer.joining, left - offset - 1)))

    def _joined(self, depth: int, counters: list[Axis], outer: _Outer) -> Body:
        extents = [counter.extent for counter in counters]
        task = Axis(math.prod(extents), f"{self._band[0].name}j")
        values = dict(zip(counters, unflatten(task.position, extents), strict=True))
        placed = [p._replace(at={name: each.substitute(values) for name, each in p.at.items()}) for p in outer.points]
        body = self.nest(depth, outer._replace(points=placed, joining=None))
        return (Loop(task, (ZERO,), (number(task.extent),), body, threads=self._tile.threads, is_final=True),)
