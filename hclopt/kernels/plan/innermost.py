"""Treats an innermost loop: elements into registers, and iterations into vectors."""

import contextlib
from dataclasses import replace

from hclopt.kernels import tree
from hclopt.kernels.plan import costs, widths
from hclopt.kernels.plan.journal import Journal
from hclopt.kernels.plan.machine import Machine
from hclopt.kernels.plan.prices import Prices
from hclopt.kernels.plan.programs import why_no_gain
from hclopt.kernels.transforms import strips, unrolling
from hclopt.kernels.transforms.compressing import Compress
from hclopt.kernels.transforms.decision import Decision, Illegal, map_loops, require
from hclopt.kernels.transforms.reductions import ReduceInLanes
from hclopt.kernels.transforms.registers import Hold
from hclopt.kernels.transforms.scanning import Scan
from hclopt.kernels.transforms.searching import Search
from hclopt.kernels.transforms.splitting import SplitAtWrite, SplitEdges, SplitWhole
from hclopt.kernels.transforms.unrolling import UnrollPeriod
from hclopt.kernels.transforms.vectors import DEPENDENT, Vectorize, may_repeat, suits_odd_widths
from hclopt.kernels.tree import BYTES, Body, Loop, dependences, extents, strides
from hclopt.kernels.tree.dependences import Context

_CANNOT_PACK = "the CPU cannot store the chosen lanes side by side"
_LEAST_GAIN = 1.15
# A list of neighbours is mostly shorter than a vector.
_LEAST_GAIN_OF_GATHERS = 2
# The winner among the lanes takes as long to find as this many iterations.
_LEAST_SEARCHED = 32
_MOST_SCANNED = 16
_LONGEST_PERIOD = 4


class Innermost:
    def __init__(self, machine: Machine, journal: Journal) -> None:
        self._machine, self._journal = machine, journal

    def improve(self, context: Context, loop: Loop) -> Body:
        is_left = (loop.trips is not None and loop.trips < widths.LEAST_TRIPS) or loop.is_fallback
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
        if not loop.is_final and (periods := self._by_periods(context, loop)):
            return periods
        decision = Hold(loop.name)
        held = decision.apply(context, loop)
        accumulates = not tree.writes_vary_with(loop)
        # With the buffers known to be apart, LLVM can vectorise a reduction of its own.
        if accumulates and (len(tree.stores(held)) > len(tree.stores([loop])) or costs.is_vector_reduction(loop)):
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
            # Joining the lanes costs more than a short loop does.
            is_long = context.open([loop.upper[0] - loop.lower[0] - decision.lanes])
            reduced = tree.guarded(is_long, reduced, [replace(loop, is_fallback=True)])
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
            gathers = isinstance(decision, ReduceInLanes) and any(store.gathers for store in tree.stores(loop.body))
            require(
                (_LEAST_GAIN_OF_GATHERS if gathers else _LEAST_GAIN) * prices.of(context, vectors)
                < prices.of_scalars(context, loop),
                why_no_gain(loop),
            )
        self._journal.did(loop, decision.remark)
        return vectors

    def _by_periods(self, context: Context, loop: Loop) -> Body | None:
        """For an index that is halved, or tested for being even."""
        decision, journal = UnrollPeriod(loop.name, unrolling.period(loop)), Journal()
        if not 1 < decision.period <= _LONGEST_PERIOD or (pieces := decision.attempt(context, loop)) is None:
            return None
        whole, *rest = tree.loops(pieces)
        if tree.steers(loop.name, whole.body) or unrolling.period(whole) > 1:
            return None
        vectors = Innermost(self._machine, journal).improve(context, whole)
        if all(each.lanes == 1 for each in tree.loops(vectors)):
            return None
        self._journal.did(loop, decision.remark)
        self._journal.adopt(journal)
        return (*vectors, *rest)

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
        is_repeatable = loop.trips is None and may_repeat(loop)
        # A masked store is slow to read back, as a loop that works in place soon will if it is short.
        masks_rest = is_repeatable and widths.can_mask_rest(self._machine, loop)
        if loop.trips is not None:
            aligns_to = one if loop.trips >= 8 * one else 0
            whole = loop.trips if suits_odd_widths(loop) else 1 << loop.trips.bit_length() - 1
            decision = Vectorize(loop.name, (min(lanes, whole),), aligns_to)
        else:
            narrow = one if masks_rest else max(4, one // 2)
            decision = Vectorize(loop.name, (lanes, narrow)[: 1 + (narrow < lanes)], 0, 0, 0, masks_rest, is_repeatable)
        return self._if_cheaper(context, loop, decision, decision.apply(context, loop))


def _is_scattered(loop: Loop) -> bool:
    return any(strides.is_scattered(cell, loop.name) for cell in tree.cells(loop.body))
