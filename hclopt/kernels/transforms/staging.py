"""Copies what the lanes of a vector would fetch one by one, again and again, into vectors once."""

import math
from collections.abc import Sequence

from hclopt.analysis.linear import number
from hclopt.kernels import tree
from hclopt.kernels.tree import BYTES, Buffer, Cell, Loop, Scope, Store, dependences, strides

_MOST_ELEMENTS = 512


def candidates(loop: Loop, least_reuse: int) -> dict[Cell, Sequence[Loop]]:
    """Each cell that is read so often, with the inner loops that it moves with."""
    written = {store.target.buffer for store in tree.stores(loop.body)}
    cells: dict[Cell, Sequence[Loop]] = {}
    for site in dependences.sites(loop.body):
        # The copy reads no element that the loops would not, if they are sure to run.
        if site.is_guarded or not all(each.trips for each in site.loops) or site.store.gathers:
            continue
        for cell in site.store.reads:
            own = [each for each in site.loops if each.name in cell.variables]
            sizes = [math.prod(each.trips or 0 for each in loops) for loops in (own, site.loops)]
            is_plain = all(each.lower[0].number is not None and each.step == 1 for each in own)
            is_wanted = strides.is_scattered(cell, loop.name) and cell.buffer not in written and cell.type in BYTES
            if is_wanted and is_plain and own and sizes[0] <= _MOST_ELEMENTS and sizes[1] >= least_reuse * sizes[0]:
                cells[cell] = own
    return cells


def staged(loop: Loop, lanes: int, least_reuse: int) -> Loop:
    moves: dict[Cell, Cell] = {}
    copies: list[tree.Node] = []
    for cell, own in candidates(loop, least_reuse).items():
        plain = tree.scratch(cell.type, [*(number(each.trips or 0) for each in own), number(lanes)])
        buffer = Buffer("lanes", cell.type, "lanes", plain.shape, plain.type)
        moves[cell] = Cell(buffer, (*(each.index - each.lower[0] for each in own), loop.index))
        copies += tree.nest(own, [Store(moves[cell], cell)])
    if not moves:
        return loop
    return loop.holding(
        [Scope(tuple(cell.buffer for cell in moves.values()), (*copies, *tree.redirect(loop.body, moves.get)))]
    )
