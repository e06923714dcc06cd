"""Runs several iterations of a loop as the lanes of vectors."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from hclopt.kernels import tree
from hclopt.kernels.transforms import narrowing, staging, strips
from hclopt.kernels.transforms.decision import LoopDecision, require
from hclopt.kernels.tree import Body, Loop, Scope, Store, dependences, strides
from hclopt.kernels.tree.dependences import Context

DEPENDENT = "an iteration depends on one shortly before it"


@dataclass(frozen=True)
class Vectorize(LoopDecision):
    """In strips of each width in turn. Inner loops stay inside, so each lane keeps its own order."""

    widths: tuple[int, ...]
    aligns_to: int = 0
    """First does the iterations that come before its last store reaches a multiple of this in its row."""
    stages: int = 0
    """Copies what the lanes would gather at least this often."""

    @property
    def remark(self) -> str:
        return f"vectorised, {self.widths[0]} at a time"

    def apply(self, context: Context, loop: Loop) -> Body:
        require(min(self.widths) > 0 and self.widths[0] == max(self.widths), "the widths must fall")
        require_lanes(context, loop, self.widths[0])
        loop = narrowing.narrowed(loop)
        if self.stages:
            loop = staging.staged(loop, self.widths[0], self.stages)
        pieces = _aligned(loop, self.aligns_to) if self.aligns_to else [loop]
        return tuple(strip for piece in pieces for strip in _in_strips(piece, self.widths))


def require_vector_form(body: Body) -> None:
    require(all(store.has_vector_form for store in tree.stores(body)), "an op or a type in it has no vector form")
    is_scalar = not any(isinstance(node, Scope) or getattr(node, "lanes", 1) > 1 for node in tree.walk(body))
    require(is_scalar, "it has vectors or scratch buffers already")


def require_lanes(context: Context, loop: Loop, lanes: int) -> None:
    strips.require_cuttable(loop)
    require(not tree.steers(loop.name, loop.body), "a condition or a bound in it depends on its index")
    require_vector_form(loop.body)
    require(tree.writes_vary_with(loop), "its iterations all write one element")
    is_shared = lambda node: not isinstance(node, Store)  # noqa: E731
    require(dependences.allows_lockstep(context, loop, lanes, is_shared, as_lanes=True), DEPENDENT)


def _in_strips(loop: Loop, widths: Sequence[int]) -> Body:
    """A constant rest becomes one strip of its own width."""
    if not widths or loop.trips == 0:
        return strips.present(loop)
    if loop.trips is not None and loop.trips < widths[0]:
        # LLVM shuffles vectors of other lengths an element at a time.
        is_shuffled = any(strides.short_stride(cell, loop.name) for cell in tree.cells(loop.body))
        if is_shuffled and loop.trips.bit_count() > 1 and loop.trips > 4:
            return _in_strips(loop, [1 << loop.trips.bit_length() - 1])
        return (replace(loop, step=loop.trips, lanes=loop.trips),)
    # What wider strips have left keeps the original start as its last lower bound.
    whole, rest = strips.whole_strips(replace(loop, lower=loop.lower[-1:]), widths[0])
    whole = replace(whole, lower=loop.lower, lanes=widths[0])
    return (whole, *_in_strips(rest, widths if loop.trips else widths[1:]))


def _aligned(loop: Loop, lanes: int) -> Sequence[Loop]:
    """If the buffer itself is aligned, no later vector is then written across two cache lines."""
    target = tree.stores(loop.body)[-1].target
    if not target.in_memory or strides.stride(target, loop.name) != 1 or (loop.trips or 0) < lanes:
        return [loop]
    first, row = target.indices[-1].substitute({loop.name: loop.lower[0]}).number, target.buffer.shape[-1]
    if first is None or (len(target.indices) > 1 and (row is None or row.constant % lanes)):
        return [loop]
    start = loop.lower[0] + -first % lanes
    return strips.present(replace(loop, upper=(start,), threads=1), replace(loop, lower=(start,)))
