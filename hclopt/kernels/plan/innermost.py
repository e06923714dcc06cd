"""Treats an innermost loop: elements into registers, and iterations into vectors."""

import contextlib
from dataclasses import replace

from hclopt.kernels import tree
from hclopt.kernels.plan import costs, widths
from hclopt.kernels.plan.journal import Journal
from hclopt.kernels.plan.machine import Machine
from hclopt.kernels.plan.prices import Prices
from hclopt.kernels.plan.programs import NO_GAIN
from hclopt.kernels.transforms import strips
from hclopt.kernels.transforms.compressing import Compress
from hclopt.kernels.transforms.decision import Decision, Illegal, map_loops, require
from hclopt.kernels.transforms.reductions import ReduceInLanes
from hclopt.kernels.transforms.registers import Hold
from hclopt.kernels.transforms.scanning import Scan
from hclopt.kernels.transforms.searching import Search
from hclopt.kernels.transforms.splitting import SplitAtWrite, SplitEdges, SplitWhole
from hclopt.kernels.transforms.vectors import DEPENDENT, Vectorize
from hclopt.kernels.tree import BYTES, Body, Loop, dependences, extents, strides
from hclopt.kernels.tree.dependences import Context

_CANNOT_PACK = "the CPU cannot store the chosen lanes side by side"
_LEAST_GAIN = 1.15
# The winner among the lanes takes as long to find as this many iterations.
_LEAST_SEARCHED = 32
_MOST_SCANNED = 16


class Innermost:
    def __init__(self, machine: Machine, journal: Journal) -> None:
        self._machine, self._journal = machine, journal

    def improve(self, context: Context, loop: Loop) -> Body:
        is_left = (loop.trips or widths.LEAST_TRIPS) < widths.LEAST_TRIPS or loop.is_fallback
        if not tree.is_regular([loop]):
            vectors = None if is_left or loop.is_final else self._steered_by_data(context, loop)
            self._journal.follows_data |= vectors is None
            return vectors or (loop,)
        if is_left:
            return (loop,)
        if not loop.is_final and (pieces := self._without_edges(context, loop) or self._if_whole(context, loop)):
            return map_loops(
                context, pieces, lambda around, each: (each,) if each.is_final else self.improve(around, each)
            )
        decision = Hold(loop.name)
        held = decision.apply(context, loop)
        accumulates = not tree.writes_vary_with(loop)
        if accumulates and any(not store.target.in_memory for store in tree.stores(held)):
            self._journal.did(loop, decision.remark)
        if loop.is_final:
            return held
        return map_loops(context, held, self._accumulating if accumulates else self._independent)

    def _steered_by_data(self, context: Context, loop: Loop) -> Body | None:
        try:
            if all(
                cell.in_memory or loop.name in cell.variables for cell in (s.target for s in tree.stores(loop.body))
            ):
                return self._vectorized(context, loop)
            lists = [store.target for store in tree.stores(loop.body) if store.target.depends_on_data]
            decision = Compress(loop.name, widths.one_vector(self._machine, loop))
            vectors = decision.apply(context, loop)
            require(all(BYTES[each.type] in self._machine.abilities.packed_sizes for each in lists), _CANNOT_PACK)
            return self._if_cheaper(context, loop, decision, vectors)
        except Illegal as why:
            self._journal.did_not(loop, f"not vectorised: {why}")
            return None

    def _independent(self, context: Context, loop: Loop) -> Body:
        """As far as its targets show."""
        try:
            return self._vectorized(context, loop)
        except Illegal as why:
            if str(why) == DEPENDENT:
                if parts := self._split_at_write(context, loop) or self._scanned(context, loop):
                    return parts
                if costs.latency(loop):
                    # LLVM does this, once it is told that the buffers are apart.
                    self._journal.did(loop, "hands its result on in a register")
            self._journal.did_not(loop, f"not vectorised: {why}")
            return (loop,)

    def _accumulating(self, context: Context, loop: Loop) -> Body:
        lanes = min(widths.inner_lanes(self._machine, loop), 1 << extents.trips(context, loop).bit_length() >> 2)
        decision = ReduceInLanes(loop.name, max(lanes, 2), widths.can_mask_rest(self._machine, loop))
        try:
            reduced = decision.apply(context, loop)
        except Illegal as why:
            if vectors := self._searched(context, loop, decision) or self._scanned(context, loop):
                return vectors
            if not costs.is_vector_reduction(loop):
                self._journal.did_not(loop, f"not vectorised: {why}")
            return (loop,)
        if costs.is_vector_reduction(loop):
            return (loop,)
        try:
            return self._if_cheaper(context, loop, decision, reduced)
        except Illegal as why:
            self._journal.did_not(loop, f"not vectorised: {why}")
            return (loop,)

    def _searched(self, context: Context, loop: Loop, like: ReduceInLanes) -> Body | None:
        with contextlib.suppress(Illegal):
            decision = Search(loop.name, min(like.lanes, 2 * widths.one_vector(self._machine, loop)), like.masks_rest)
            require(extents.trips(context, loop) >= _LEAST_SEARCHED, "it is short")
            return self._if_cheaper(context, loop, decision, decision.apply(context, loop))
        return None

    def _scanned(self, context: Context, loop: Loop) -> Body | None:
        with contextlib.suppress(Illegal):
            decision = Scan(loop.name, min(widths.one_vector(self._machine, loop), _MOST_SCANNED))
            require(extents.trips(context, loop) >= 2 * decision.lanes, "it is short")
            return self._if_cheaper(context, loop, decision, decision.apply(context, loop))
        return None

    def _if_cheaper(self, context: Context, loop: Loop, decision: Decision, vectors: Body) -> Body:
        """Raises `Illegal`."""
        require(costs.suits_vectors(loop.body), "an op in it has no fast vector form")
        is_plain = tree.is_regular([loop]) and not _is_scattered(loop) and not tree.steers(loop.name, loop.body)
        if not is_plain or isinstance(decision, Scan):
            prices = Prices(self._machine)
            require(_LEAST_GAIN * prices.of(context, vectors) < prices.of_scalars(context, loop), NO_GAIN)
        self._journal.did(loop, decision.remark)
        return vectors

    def _split_at_write(self, context: Context, loop: Loop) -> Body | None:
        decision = SplitAtWrite(loop.name)
        if (parts := decision.attempt(context, loop)) is None:
            return None
        before, at, after = tree.loops(parts)
        if dependences.carries(context, before) or dependences.carries(context, after):
            return None
        self._journal.did(loop, decision.remark)
        return (*self.improve(context, before), at, *self.improve(context, after))

    def _if_whole(self, context: Context, loop: Loop) -> Body | None:
        whole = replace(loop, lower=loop.lower[-1:], upper=loop.upper[-1:])
        if strips.can_be_cut(loop) or (whole.trips or 0) < 8 * widths.LEAST_TRIPS:
            return None
        return SplitWhole(loop.name).apply(context, loop)

    def _without_edges(self, context: Context, loop: Loop) -> Body | None:
        decision = SplitEdges(loop.name)
        if not tree.steers(loop.name, loop.body) or (pieces := decision.attempt(context, loop)) is None:
            return None
        middle = [each for each in tree.loops(pieces) if not each.is_final and not each.is_fallback]
        if not middle or 2 * extents.trips(context, middle[0]) <= extents.trips(context, loop):
            return None
        self._journal.did(loop, decision.remark)
        return pieces

    def _vectorized(self, context: Context, loop: Loop) -> Body:
        require(costs.suits_vectors(loop.body), "an op in it has no fast vector form")
        lanes, one = widths.inner_lanes(self._machine, loop), widths.one_vector(self._machine, loop)
        # A masked store is slow to read back.
        around = context.loops[-1].name if context.loops else loop.name
        rewrites = any(
            store.target.in_memory and around not in store.target.variables for store in tree.stores(loop.body)
        )
        masks_rest = loop.trips is None and not rewrites and widths.can_mask_rest(self._machine, loop)
        decision = Vectorize(
            loop.name,
            (lanes, one) if masks_rest and one < lanes else (min(lanes, loop.trips or lanes),),
            one if (loop.trips or 0) >= 8 * one else 0,
            masks_rest=masks_rest,
        )
        return self._if_cheaper(context, loop, decision, decision.apply(context, loop))


def _is_scattered(loop: Loop) -> bool:
    return any(strides.is_scattered(cell, loop.name) for cell in tree.cells(loop.body))
