"""Treats an innermost loop: elements into registers, and iterations into vectors."""

from hclopt.passes.optimize import costs, dependences, interchange, registers, strips, tree, widths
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
        held = registers.around(context, registers.within(context, loop))
        if not tree.writes_vary_with(loop):
            if any(not store.target.in_memory for store in tree.stores(held)):
                self._journal.did(loop, "accumulates in a register")
            if not costs.is_vector_reduction(loop):
                self._journal.did_not(loop, f"not vectorised: {_SCATTERED if _is_scattered(loop) else _ORDERED}")
            return held
        if loop.is_remainder or not held:
            return held
        obstacle = self._obstacle(context, tree.loops(held)[0])
        if not obstacle:
            return self._vectorized(held)
        if obstacle == _DEPENDENT and (pieces := strips.split_at_write(loop)):
            before, at, after = (interchange.simplify(context, piece) for piece in pieces)
            if not dependences.carries(context, before) and not dependences.carries(context, after):
                self._journal.did(loop, "split at the iteration that writes what the others read")
                return (*self.improve(context, before), at, *self.improve(context, after))
        self._journal.did_not(loop, f"not vectorised: {obstacle}")
        return held

    def _obstacle(self, context: Context, loop: Loop) -> str:
        if not strips.can_be_cut(loop):
            return "its bounds are a minimum or a maximum"
        if tree.steers(loop.name, loop.body):
            return "a condition in it depends on its index"
        if not all(map(costs.has_vector_form, tree.stores(loop.body))):
            return "an op or a type in it has no exact vector form"
        if _is_scattered(loop):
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
                found += strips.vectorize(piece, [lanes])
            self._journal.did(node, f"vectorised, {min(lanes, node.trips or lanes)} at a time")
        return tuple(found)


def _is_scattered(loop: Loop) -> bool:
    return any(costs.is_scattered(cell, loop.name) for cell in tree.cells(loop.body))
