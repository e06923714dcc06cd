"""Treats an innermost loop: elements into registers, and iterations into vectors."""

from dataclasses import replace

from hclopt.passes.optimize import (
    costs,
    dependences,
    interchange,
    narrowing,
    reductions,
    registers,
    steady_state,
    strips,
    tree,
    widths,
)
from hclopt.passes.optimize.dependences import Context
from hclopt.passes.optimize.journal import Journal
from hclopt.passes.optimize.machine import Machine
from hclopt.passes.optimize.tree import Body, Loop, Node

_SCATTERED = "it does not walk memory with unit stride"
_DEPENDENT = "an iteration depends on one shortly before it"
_ORDERED = "that would reorder its accumulation, which for a sum of reals takes --fast-math"


class Innermost:
    def __init__(self, machine: Machine, journal: Journal) -> None:
        self._machine, self._journal = machine, journal

    def improve(self, context: Context, loop: Loop) -> Body:
        if (loop.trips or widths.LEAST_TRIPS) < widths.LEAST_TRIPS:
            return (loop,)
        if not loop.is_remainder and (pieces := self._without_edges(context, loop) or self._if_whole(context, loop)):
            return pieces
        held = registers.around(context, registers.within(context, loop))
        if not tree.writes_vary_with(loop):
            if any(not store.target.in_memory for store in tree.stores(held)):
                self._journal.did(loop, "accumulates in a register")
            if not costs.is_vector_reduction(loop):
                if held and not loop.is_remainder and (reduced := self._reduced_in_lanes(context, held)):
                    return reduced
                self._journal.did_not(loop, f"not vectorised: {_SCATTERED if _is_scattered(loop) else _ORDERED}")
            return held
        if loop.is_remainder or not held:
            return held
        obstacle = self._obstacle(context, tree.loops(held)[0])
        if not obstacle:
            return self._vectorized(held)
        if obstacle == _DEPENDENT and (parts := strips.split_at_write(loop)):
            before, at, after = (interchange.simplify(context, part) for part in parts)
            if not dependences.carries(context, before) and not dependences.carries(context, after):
                self._journal.did(loop, "split at the iteration that writes what the others read")
                return (*self.improve(context, before), at, *self.improve(context, after))
        if obstacle == _DEPENDENT and costs.latency(loop):
            # LLVM does this, once it is told that the buffers are apart.
            self._journal.did(loop, "hands its result on in a register")
        self._journal.did_not(loop, f"not vectorised: {obstacle}")
        return held

    def _if_whole(self, context: Context, loop: Loop) -> Body:
        """A tile that lies within the other bounds has a length that is known."""
        whole = replace(loop, lower=loop.lower[-1:], upper=loop.upper[-1:])
        if strips.can_be_cut(loop) or (whole.trips or 0) < 8 * widths.LEAST_TRIPS:
            return ()
        fits = [*(whole.lower[0] - each for each in loop.lower), *(each - whole.upper[0] for each in loop.upper)]
        return tree.guarded(context.open(fits), self.improve(context.given(fits), whole), [loop])

    def _without_edges(self, context: Context, loop: Loop) -> Body:
        """Nothing, unless conditions on its index can be split off."""
        if not tree.steers(loop.name, loop.body) or (found := steady_state.split(context, loop)) is None:
            return ()
        conditions, before, steady, after = found
        self._journal.did(loop, "split, so that only its edges test the index")
        pieces = [*strips.present(before), *self.improve(context, steady), *strips.present(after)]
        return tree.guarded(conditions, pieces, [replace(loop, is_remainder=True)])

    def _reduced_in_lanes(self, context: Context, nodes: Body) -> Body:
        (loop,) = tree.loops(nodes)
        lanes = min(widths.inner_lanes(self._machine, loop), 1 << costs.trips(context, loop).bit_length() >> 2)
        if lanes < 2 or not (found := reductions.of(loop)) or self._obstacle(context, reductions.apart(loop, found)):
            return ()
        self._journal.did(loop, f"vectorised with partial results, {lanes} at a time")
        narrow = min(lanes, widths.one_vector(self._machine, loop))
        whole, rest = strips.whole_strips(replace(loop, reductions=found, threads=1), lanes)
        pieces = [replace(whole, lanes=lanes), rest]
        if narrow < lanes and loop.trips:
            whole, rest = strips.whole_strips(rest, narrow)
            pieces[1:] = [replace(whole, lanes=narrow), rest]

        def put(body: Body) -> Body:
            return tuple(
                n for node in body for n in (strips.present(*pieces) if node is loop else [tree.with_bodies(node, put)])
            )

        return put(nodes)

    def _obstacle(self, context: Context, loop: Loop) -> str:
        if not strips.can_be_cut(loop):
            return "its bounds are a minimum or a maximum"
        if tree.steers(loop.name, loop.body):
            return "a condition in it depends on its index"
        if not all(map(costs.has_vector_form, tree.stores(loop.body))):
            return "an op or a type in it has no exact vector form"
        if _is_scattered(loop) and not _is_worth_gathering(loop):
            return _SCATTERED
        return "" if strips.can_vectorize(context, loop, widths.inner_lanes(self._machine, loop)) else _DEPENDENT

    def _vectorized(self, nodes: Body) -> Body:
        found: list[Node] = []
        for node in nodes:
            if not isinstance(node, Loop):
                found.append(tree.with_bodies(node, self._vectorized))
                continue
            lanes = widths.inner_lanes(self._machine, node)
            for piece in strips.aligned(node, widths.one_vector(self._machine, node)):
                found += strips.vectorize(narrowing.narrowed(piece), [lanes])
            self._journal.did(node, f"vectorised, {min(lanes, node.trips or lanes)} at a time")
        return tuple(found)


def _is_scattered(loop: Loop) -> bool:
    return any(costs.is_scattered(cell, loop.name) for cell in tree.cells(loop.body))


def _is_worth_gathering(loop: Loop) -> bool:
    written = {store.target for store in tree.stores(loop.body)}
    scattered = [cell for cell in tree.cells(loop.body) if costs.is_scattered(cell, loop.name)]
    apart = sum(cell in written or not costs.short_stride(cell, loop.name) for cell in scattered)
    ops = [op for store in tree.stores(loop.body) for op in store.ops]
    return not any(map(costs.is_call, ops)) and 8 * apart < sum(20 if "afn" in op.flags else 1 for op in ops)
