"""Runs several iterations as copies that share their inner loops."""

import itertools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from hclopt.analysis.linear import ZERO, Linear
from hclopt.kernels import tree
from hclopt.kernels.transforms import strips
from hclopt.kernels.transforms.decision import LoopDecision, require
from hclopt.kernels.tree import Body, If, Loop, Node, Store, dependences
from hclopt.kernels.tree.dependences import Context


class Point(NamedTuple):
    """The indices of one copy. With lanes, one of them has the position of `tree.lane_axis` in it."""

    at: Mapping[str, Linear]
    lanes: int = 1


def spread(points: Sequence[Point], name: str, start: Linear, length: int, lanes: int = 1) -> list[Point]:
    """Each point for `length` iterations of a further loop. The last vector may be shorter than the others."""
    pieces = [(start + first, min(lanes, length - first)) for first in range(0, length, lanes)]
    return [
        Point({**point.at, name: first + tree.lane_axis(width).position}, max(point.lanes, width))
        for point in points
        for first, width in pieces
    ]


def jammed(
    body: Sequence[Node],
    points: Sequence[Point],
    is_shared: Callable[[Node], bool] = lambda n: not isinstance(n, Store),
) -> Body:
    """Each node that is not shared is done for all points before the next."""
    pieces: list[tuple[int, Body]] = []
    for node in body:
        if not is_shared(node):
            pieces += [(point.lanes, tree.substitute([node], point.at)) for point in points]
            continue
        node = tree.with_bodies(node, lambda inner: jammed(inner, points, is_shared))
        if isinstance(node, Loop) and node.prefetched:
            first, lane = points[0].at, {str(tree.lane_axis(points[0].lanes)): ZERO}
            ahead = (cell.substitute(first).substitute(lane) for cell in node.prefetched)
            node = replace(node, prefetched=tuple(ahead))
        pieces.append((1, (node,)))
    return tuple(
        node
        for lanes, alike in itertools.groupby(pieces, lambda piece: piece[0])
        for node in tree.one_vector(lanes, (each for _, nodes in alike for each in nodes))
    )


def _is_shared(name: str, node: Node) -> bool:
    return isinstance(node, Loop | If) and name not in node.bound_variables and bool(tree.loops([node]))


def shares_inner_loops(loop: Loop) -> bool:
    inner = [site for site in dependences.sites([loop]) if len(site.loops) > 1]
    return bool(inner) and all(
        _is_shared(loop.name, node) for site in inner for _, node in site.path[1:] if tree.loops([node])
    )


@dataclass(frozen=True)
class Jam(LoopDecision):
    """Unroll-and-jam."""

    copies: int

    @property
    def remark(self) -> str:
        return f"unrolled by {self.copies} and jammed"

    def apply(self, context: Context, loop: Loop) -> Body:
        def is_shared(node: Node) -> bool:
            return _is_shared(loop.name, node)

        require(self.copies > 1, "it takes at least two copies")
        strips.require_cuttable(loop)
        is_legal = dependences.allows_lockstep(context, loop, self.copies, is_shared, as_lanes=False)
        require(is_legal, "an iteration would overtake one that it depends on")
        whole, rest = strips.whole_strips(loop, self.copies)
        points = spread([Point({})], loop.name, loop.index, self.copies)
        return strips.present(whole.holding(jammed(loop.body, points, is_shared)), rest)
