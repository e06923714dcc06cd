"""Treats an innermost loop: elements into registers, and iterations into vectors."""

from dataclasses import replace

from hclopt.kernels import tree
from hclopt.kernels.plan import costs, widths
from hclopt.kernels.plan.journal import Journal
from hclopt.kernels.plan.machine import Machine
from hclopt.kernels.transforms import strips
from hclopt.kernels.transforms.decision import Illegal, map_loops, require
from hclopt.kernels.transforms.reductions import ReduceInLanes
from hclopt.kernels.transforms.registers import Hold
from hclopt.kernels.transforms.splitting import SplitAtWrite, SplitEdges, SplitWhole
from hclopt.kernels.transforms.vectors import DEPENDENT, Vectorize
from hclopt.kernels.tree import Body, Loop, dependences, extents, strides
from hclopt.kernels.tree.dependences import Context


class Innermost:
    def __init__(self, machine: Machine, journal: Journal) -> None:
        self._machine, self._journal = machine, journal

    def improve(self, context: Context, loop: Loop) -> Body:
        if (loop.trips or widths.LEAST_TRIPS) < widths.LEAST_TRIPS or loop.is_fallback:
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
        if loop.is_final or (accumulates and costs.is_vector_reduction(loop)):
            return held
        try:
            return map_loops(context, held, self._reduced_in_lanes if accumulates else self._vectorized)
        except Illegal as why:
            if str(why) == DEPENDENT and not accumulates:
                if parts := self._split_at_write(context, loop):
                    return parts
                if costs.latency(loop):
                    # LLVM does this, once it is told that the buffers are apart.
                    self._journal.did(loop, "hands its result on in a register")
            self._journal.did_not(loop, f"not vectorised: {why}")
            return held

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

    def _reduced_in_lanes(self, context: Context, loop: Loop) -> Body:
        _require_gain(loop)
        lanes = min(widths.inner_lanes(self._machine, loop), 1 << extents.trips(context, loop).bit_length() >> 2)
        masks_rest = all(self._machine.can_mask(cell.type) for cell in tree.cells(loop.body) if cell.in_memory)
        decision = ReduceInLanes(loop.name, lanes, masks_rest and not _is_scattered(loop))
        reduced = decision.apply(context, loop)
        self._journal.did(loop, decision.remark)
        return reduced

    def _vectorized(self, context: Context, loop: Loop) -> Body:
        _require_gain(loop)
        lanes, one = widths.inner_lanes(self._machine, loop), widths.one_vector(self._machine, loop)
        decision = Vectorize(loop.name, (min(lanes, loop.trips or lanes),), one if (loop.trips or 0) >= 8 * one else 0)
        vectors = decision.apply(context, loop)
        self._journal.did(loop, decision.remark)
        return vectors


def _require_gain(loop: Loop) -> None:
    require(costs.suits_vectors(loop.body), "an op in it has no fast vector form")
    require(not _is_scattered(loop) or _is_worth_gathering(loop), "it does not walk memory with unit stride")


def _is_scattered(loop: Loop) -> bool:
    return any(strides.is_scattered(cell, loop.name) for cell in tree.cells(loop.body))


def _is_worth_gathering(loop: Loop) -> bool:
    written = {store.target for store in tree.stores(loop.body)}
    scattered = [cell for cell in tree.cells(loop.body) if strides.is_scattered(cell, loop.name)]
    apart = sum(cell in written or not strides.short_stride(cell, loop.name) for cell in scattered)
    ops = [op for store in tree.stores(loop.body) for op in store.ops]
    return not any(op.is_call for op in ops) and 8 * apart < sum(20 if "afn" in op.flags else 1 for op in ops)
