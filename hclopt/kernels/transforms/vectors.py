"""Runs several iterations of a loop as the lanes of vectors, one program to a lane."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from hclopt.analysis.linear import ZERO
from hclopt.kernels import tree
from hclopt.kernels.transforms import (
    narrowing,
    own_boxes,
    privatization,
    row_tiles,
    staging,
    strips,
    uniformity,
    unrolling,
)
from hclopt.kernels.transforms.decision import LoopDecision, require
from hclopt.kernels.tree import Body, Loop, Node, Scope, Store, dependences, neighbours, strides
from hclopt.kernels.tree.dependences import Context

DEPENDENT = "an iteration depends on one shortly before it"
CARRIED = "each iteration needs the result of the one before"
_MOST_REPEATED_SIZE = 60


@dataclass(frozen=True)
class Vectorize(LoopDecision):
    """In strips of each width in turn. Inner loops stay inside, so each lane keeps its own order.

    Where lanes part ways, at a condition or at the end of an inner loop, they go on under masks.
    """

    widths: tuple[int, ...]
    aligns_to: int = 0
    """First does the iterations that come before its last store reaches a multiple of this in its row."""
    stages: int = 0
    """Copies what the lanes would gather at least this often, and the small matrices that they work on in place."""
    rows: int = 0
    """Where each lane has a row of its own, transposes this many elements of them at a time."""
    masks_rest: bool = False
    """Whether the last width goes on to the end with some lanes idle, or leaves the rest to a loop."""
    steps_back: bool = False
    """Whether a loop that fills a vector of the first width ends with one, which does some iterations again."""
    takes_irregular_loops = True

    @property
    def remark(self) -> str:
        return f"vectorised, {self.widths[0]} at a time"

    def apply(self, context: Context, loop: Loop) -> Body:
        lanes = self.widths[0]
        require(min(self.widths) > 1 and lanes == max(self.widths), "the widths must fall, and be above 1")
        require(self.rows <= neighbours.LONGEST_ROW, f"a tile has at most {neighbours.LONGEST_ROW} columns")
        strips.require_cuttable(loop)
        require_vector_form(loop.body)
        _require_own_registers(loop)
        wide, buffers, handing_back, conditions = privatization.privatized(
            context, loop.holding(_rebased(loop.body, loop.name)), lanes
        )
        require_lanes(context, wide, lanes)
        require(not self.steps_back or may_repeat(wide), "an iteration cannot be done twice")
        wide = wide.holding([*wide.body, *handing_back])
        if self.stages:
            wide, boxes = own_boxes.copied(context, wide, lanes)
            wide, copies = staging.staged(wide, lanes, self.stages)
            buffers += (*boxes, *copies)
        fits = [each for buffer in buffers for each in privatization.fit([n or ZERO for n in buffer.shape[:-1]])]
        if self.rows:
            wide, tiles = row_tiles.tiled(wide.holding(unrolling.for_lanes(wide.body, loop.name)), lanes, self.rows)
            buffers += tuple(tiles)
        body = narrowing.narrowed(uniformity.with_scalars(wide)).body
        body = (Scope(buffers, body),) if buffers else body
        pieces = _aligned(loop, self.aligns_to) if self.aligns_to else [loop]
        vectors = [strip for piece in pieces for strip in self._cut(piece, body)]
        return tree.guarded(context.open([*conditions, *fits]), vectors, [replace(loop, is_fallback=True)])

    def _cut(self, loop: Loop, body: Body) -> Body:
        if not self.steps_back:
            return self._in_strips(loop, body, self.widths)
        lanes, short = self.widths[0], replace(loop, is_final=True)
        whole = replace(loop, step=lanes, lanes=lanes, steps_back=True, body=body)
        others = self._in_strips(short, body, self.widths[-1:] if self.masks_rest else self.widths[1:])
        return tree.guarded([loop.upper[0] - loop.lower[0] - lanes], [whole], others)

    def _masked(self, loop: Loop, body: Body, lanes: int) -> Body:
        return (replace(loop, step=lanes, lanes=lanes, body=tree.guarded([loop.upper[0] - loop.index - 1], body)),)

    def _in_strips(self, loop: Loop, body: Body, widths: Sequence[int]) -> Body:
        """A constant rest becomes one strip of its own width."""
        if not widths or loop.trips in (0, 1):
            return strips.present(loop)
        if loop.trips is not None and loop.trips < widths[0]:
            is_masked = self.masks_rest and loop.trips < widths[-1]
            if loop.trips.bit_count() == 1 or (suits_odd_widths(loop) and not is_masked):
                return (replace(loop, step=loop.trips, lanes=loop.trips, body=body),)
            if is_masked:
                return self._masked(loop, body, min(1 << loop.trips.bit_length(), widths[-1]))
            # Each piece would be another copy of a long body.
            if tree.size(body) > _MOST_REPEATED_SIZE:
                return self._in_strips(loop, body, widths[1:]) if widths[1:] else (replace(loop, is_final=True),)
            return self._in_strips(loop, body, [1 << loop.trips.bit_length() - 1])
        if self.masks_rest and len(widths) == 1 and loop.trips is None and loop.is_final:
            return self._masked(loop, body, widths[0])
        # What wider strips have left keeps the original start as its last lower bound.
        whole, rest = strips.whole_strips(replace(loop, lower=loop.lower[-1:]), widths[0])
        whole = replace(whole, lower=loop.lower, lanes=widths[0], body=body)
        is_repeated = loop.trips or (self.masks_rest and len(widths) == 1)
        return (whole, *self._in_strips(rest, body, widths if is_repeated else widths[1:]))


def require_vector_form(body: Body) -> None:
    require(all(store.has_vector_form for store in tree.stores(body)), "an op or a type in it has no vector form")
    is_scalar = not any(isinstance(node, Scope) or getattr(node, "lanes", 1) > 1 for node in tree.walk(body))
    has_threads = any(each.threads > 1 for each in tree.loops(body))
    require(is_scalar and not has_threads, "it has vectors, threads or scratch buffers already")


def suits_odd_widths(loop: Loop) -> bool:
    """LLVM shuffles vectors whose length is no power of two, and selects from them, an element at a time."""
    is_shuffled = any(strides.is_scattered(cell, loop.name) for cell in tree.cells(loop.body))
    return not is_shuffled and not any(op.type == "i1" for store in tree.stores(loop.body) for op in store.ops)


def may_repeat(loop: Loop) -> bool:
    """Whether its last iterations change nothing if they are done again."""
    stores = tree.stores(loop.body)
    written = {store.target.buffer for store in stores if store.target.buffer.kind in ("given", "scratch")}
    # A masked store does not read what it leaves alone.
    values = (each for store in stores for each in (store.ops[-1].operands[:2] if store.is_masked else [store.value]))
    return loop.threads == 1 and written.isdisjoint(cell.buffer for value in values for cell in tree.reads_of(value))


def _require_own_registers(loop: Loop) -> None:
    targets = (store.target for store in tree.stores(loop.body))
    require(all(cell.in_memory or loop.name in cell.variables for cell in targets), CARRIED)


def require_lanes(context: Context, loop: Loop, lanes: int) -> None:
    strips.require_cuttable(loop)
    require_vector_form(loop.body)
    _require_own_registers(loop)
    require(not privatization.shared_buffers(loop), privatization.SHARED)
    is_shared = lambda node: not isinstance(node, Store)  # noqa: E731
    require(dependences.allows_lockstep(context, loop, lanes, is_shared, as_lanes=True), DEPENDENT)


def _rebased(body: Body, lane: str) -> Iterator[Node]:
    """A window that moves with the lanes is counted from its start, so that they all make the same trips."""
    for node in body:
        if isinstance(node, Loop) and strips.can_be_cut(node) and lane in node.lower[0].variables:
            start, length = node.lower[0], node.upper[0] - node.lower[0]
            if lane not in length.variables:
                moved = tree.substitute(node.body, {node.name: node.index + start})
                node = replace(node, lower=(ZERO,), upper=(length,), body=moved)
        yield tree.with_bodies(node, lambda inner: tuple(_rebased(inner, lane)))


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
