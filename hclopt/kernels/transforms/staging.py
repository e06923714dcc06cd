"""Copies what the lanes of a vector would fetch one by one, again and again, into vectors once."""

import functools
import math
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from hclopt.analysis.linear import Linear
from hclopt.kernels import tree
from hclopt.kernels.tree import BYTES, Body, Buffer, Cell, Loop, Node, Store, Value, dependences, extents, strides

_MOST_ELEMENTS = 512

_Key = tuple[tuple[str, ...], tuple[Linear, ...]]
"""The loops of a copy, and its conditions."""


class Reuse(NamedTuple):
    own: Sequence[Loop]
    """The inner loops that the cell moves with."""
    others: Sequence[Loop]
    value: Value
    """The cell, with what is computed from it alone."""


def candidates(loop: Loop, least_reuse: int) -> dict[Cell, Reuse]:
    """Each cell that is read so often."""
    written = {store.target.buffer for store in tree.stores(loop.body)}
    names = Counter(each.name for each in tree.loops([loop]))
    readers = Counter(cell for store in tree.stores(loop.body) for cell in store.reads)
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
                cells.setdefault(cell, Reuse(own, others, _converted(cell, site.store) if readers[cell] == 1 else cell))
    return cells


def _converted(cell: Cell, store: Store) -> Value:
    value: Value = cell
    while len(users := [op for op in store.ops if value in op.operands]) == 1:
        is_alone = all(each == value or (not tree.reads_of(each) and not each.variables) for each in users[0].operands)
        if (
            not is_alone
            or users[0].type not in BYTES
            or users[0].name in (tree.GATHER, tree.SCATTER, "arith.index_cast")
        ):
            break
        value = users[0]
    return value


def staged(loop: Loop, lanes: int, least_reuse: int) -> tuple[Loop, list[Buffer]]:
    buffers: list[Buffer] = []
    copies: dict[_Key, tuple[Sequence[Loop], list[Store]]] = {}
    moves: dict[frozenset[str], dict[Value, Value]] = {}
    for own, others, value in candidates(loop, least_reuse).values():
        buffers.append(tree.lanes_buffer(value.type, [each.upper[0] - each.lower[0] for each in own], lanes))
        copy = Cell(buffers[-1], (*(each.index - each.lower[0] for each in own), loop.index))
        unsure = [each for each in others if each.trips is None]
        key = (tuple(each.name for each in own), tuple(c for each in unsure for c in each.entry_conditions))
        copies.setdefault(key, (own, []))[1].append(Store(copy, value))
        moves.setdefault(frozenset(each.name for each in unsure), {})[value] = copy
    filling = [node for key, nest in copies.items() for node in tree.guarded(key[1], tree.nest(*nest))]
    return loop.holding([*filling, *_using(loop.body, moves, frozenset())]), buffers


def _using(body: Body, moves: Mapping[frozenset[str], Mapping[Value, Value]], around: frozenset[str]) -> Body:
    """A copy is made only if some loops run, so it serves only inside them all."""
    visit = tree.rewriter({old: new for loops, own in moves.items() if loops <= around for old, new in own.items()}.get)
    changed: list[Node] = []
    for node in body:
        inside = around | {node.name} if isinstance(node, Loop) else around
        using = functools.partial(_using, moves=moves, around=inside)
        changed.append(node.changed(node.target, visit) if isinstance(node, Store) else tree.with_bodies(node, using))
    return tuple(changed)
