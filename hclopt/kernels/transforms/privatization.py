"""Gives each lane its own copy of a buffer that every iteration fills before it reads it."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from hclopt.analysis.linear import Linear, number
from hclopt.kernels import tree
from hclopt.kernels.transforms import coverage
from hclopt.kernels.transforms.decision import require
from hclopt.kernels.tree import BYTES, Apply, Body, Buffer, Cell, Loop, Store, dependences, printer
from hclopt.kernels.tree.dependences import Context

_MOST_ELEMENTS = 1 << 14
SHARED = "its iterations hand a result on through memory"


class Copies(NamedTuple):
    loop: Loop
    buffers: tuple[Buffer, ...] = ()
    handing_back: Body = ()
    """To be done at the end of each iteration. The last leaves in the buffers what it would have left."""
    conditions: tuple[Linear, ...] = ()
    """On the parameters: the loops that fill the buffers are not empty."""


def shared_buffers(loop: Loop) -> list[Buffer]:
    """Those of which all iterations write the same elements, as far as their indices show."""
    targets = [store.target for store in tree.stores(loop.body) if store.target.in_memory]
    return list(dict.fromkeys(cell.buffer for cell in targets if loop.name not in cell.known_part.variables))


def privatized(context: Context, loop: Loop, lanes: int) -> Copies:
    """Raises `Illegal`."""
    if not (shared := shared_buffers(loop)):
        return Copies(loop)
    sites, copies, results = dependences.sites(loop.body), dict[Buffer, Buffer](), dict[str, Body]()
    names, conditions = {each.name for each in tree.loops([loop])}, list[Linear]()
    for buffer in shared:
        own = [site for site in sites if any(cell.buffer is buffer for cell in site.store.cells)]
        cells = [cell for site in own for cell in site.store.cells if cell.buffer is buffer]
        require(not any(loop.name in cell.known_part.variables for cell in cells), SHARED)
        definers = coverage.definers(own, buffer, loop.name)
        entries = (each for site in definers[:1] for inner in site.loops for each in inner.entry_conditions)
        conditions += [each for each in entries if names.isdisjoint(each.variables)]
        inside = context.inside(loop).given(conditions)
        # A buffer may be far larger than its use.
        is_placed_by_data = any(cell.depends_on_data for cell in cells)
        shape = buffer.extents if is_placed_by_data else coverage.box(inside, definers) or buffer.extents
        has_shape = len(shape) == len(buffer.shape) and buffer.element in BYTES
        require(has_shape and coverage.is_covered(inside, buffer, own, definers, in_order=True), SHARED)
        require(all(each.number is None or each.number >= 0 for each in fit(shape)), "a scratch buffer is large")
        copies[buffer] = tree.lanes_buffer(buffer.element, shape, lanes)
        for site in definers:
            target = site.store.target
            last = Apply(tree.LAST, (Cell(copies[buffer], (*target.indices, loop.index)),), target.type)
            handing_back = coverage.at_each_element(site, Store(target, last))
            results.setdefault(printer.text(handing_back), handing_back)

    def moved(cell: Cell) -> Cell | None:
        return Cell(copies[cell.buffer], (*cell.indices, loop.index)) if cell.buffer in copies else None

    at_end = tree.guarded([loop.index - loop.upper[0] + 1], (node for each in results.values() for node in each))
    return Copies(loop.holding(tree.redirect(loop.body, moved)), tuple(copies.values()), at_end, tuple(conditions))


def fit(shape: Sequence[Linear]) -> list[Linear]:
    """Each is at least zero if a copy of that shape for each lane is small."""
    unknown = [extent for extent in shape if extent.number is None]
    known = math.prod(extent.constant for extent in shape if extent.number is not None)
    if not unknown or known > _MOST_ELEMENTS:
        return [number(_MOST_ELEMENTS - known)]
    return [number(int((_MOST_ELEMENTS / max(known, 1)) ** (1 / len(unknown)))) - extent for extent in unknown]
