"""Copies what the lanes of a vector would fetch one by one, again and again, into vectors once."""

import functools
import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from hclopt.analysis.linear import Linear
from hclopt.kernels import tree
from hclopt.kernels.tree import BYTES, Buffer, Cell, Loop, Node, Store, dependences, extents, strides

_MOST_ELEMENTS = 512

_Key = tuple[tuple[str, ...], tuple[Linear, ...]]
"""The loops of a copy, and its conditions."""


class Reuse(NamedTuple):
    own: Sequence[Loop]
    """The inner loops that the cell moves with."""
    others: Sequence[Loop]


def candidates(loop: Loop, least_reuse: int) -> dict[Cell, Reuse]:
    """Each cell that is read so often."""
    written = {store.target.buffer for store in tree.stores(loop.body)}
    names = Counter(each.name for each in tree.loops([loop]))
    cells: dict[Cell, Reuse] = {}
    for site in dependences.sites(loop.body):
        # The copy reads no element that the loops would not.
        is_box = all(len(each.lower) == each.step == len(each.upper) == 1 for each in site.loops)
        if site.is_guarded or not is_box or any(each.bound_variables & names.keys() for each in site.loops):
            continue
        spans = extents.spans(site.loops)
        for cell in site.store.reads:
            own = [each for each in site.loops if each.name in cell.variables]
            others = [each for each in site.loops if each not in own]
            is_apart = strides.is_scattered(cell, loop.name) and not cell.depends_on_data
            is_wanted = is_apart and cell.buffer not in written and cell.type in BYTES
            is_small = 0 < math.prod(1 if each.trips is None else each.trips for each in own) <= _MOST_ELEMENTS
            is_reused = others and math.prod(spans[each.name] for each in others) >= max(least_reuse, 1)
            if is_wanted and is_small and is_reused and all(names[each.name] == 1 for each in site.loops):
                cells.setdefault(cell, Reuse(own, others))
    return cells


def staged(loop: Loop, lanes: int, least_reuse: int) -> tuple[Loop, list[Buffer]]:
    body, buffers = loop.body, []
    copies: dict[_Key, list[Store]] = {}
    headers: dict[_Key, Reuse] = {}
    for cell, reuse in candidates(loop, least_reuse).items():
        buffers.append(tree.lanes_buffer(cell.type, [each.upper[0] - each.lower[0] for each in reuse.own], lanes))
        copy = Cell(buffers[-1], (*(each.index - each.lower[0] for each in reuse.own), loop.index))
        unsure = tuple(each for each in reuse.others if each.trips is None)
        key = (tuple(each.name for each in reuse.own), tuple(c for each in unsure for c in each.entry_conditions))
        copies.setdefault(key, []).append(Store(copy, cell))
        headers[key] = Reuse(reuse.own, unsure)
        body = _redirected(body, cell, copy, {each.name for each in unsure})
    filling: list[Node] = []
    for key, (own, others) in headers.items():
        filling += tree.guarded([c for each in others for c in each.entry_conditions], tree.nest(own, copies[key]))
    return loop.holding([*filling, *body]), buffers


def _redirected(body: tree.Body, cell: Cell, copy: Cell, within: set[str]) -> tree.Body:
    """The copy is made only if those loops run, so it serves only inside them all."""
    if not within:
        return tree.redirect(body, lambda each: copy if each == cell else None)
    changed = []
    for node in body:
        left = within - {node.name} if isinstance(node, Loop) else within
        changed.append(tree.with_bodies(node, functools.partial(_redirected, cell=cell, copy=copy, within=left)))
    return tuple(changed)
