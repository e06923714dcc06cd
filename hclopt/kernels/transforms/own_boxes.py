"""Where each lane works for long on a small matrix or row of its own, works on copies of them that lie side by side."""

import itertools
from collections.abc import Sequence

from hclopt.kernels import tree
from hclopt.kernels.transforms import coverage
from hclopt.kernels.tree import BYTES, Buffer, Cell, Loop, Node, Store, dependences
from hclopt.kernels.tree.dependences import Context, Site


def copied(context: Context, loop: Loop, lanes: int) -> tuple[Loop, list[Buffer]]:
    """For the buffers of which it writes all that it touches, and so may write all back."""
    copies = []
    for buffer in dict.fromkeys(store.target.buffer for store in tree.stores(loop.body)):
        if buffer.kind == "given" and (changed := _with_copy(context.inside(loop), loop, buffer, lanes)) is not None:
            loop = changed[0]
            copies.append(changed[1])
    return loop, copies


def _with_copy(context: Context, loop: Loop, buffer: Buffer, lanes: int) -> tuple[Loop, Buffer] | None:
    sites = [site for site in dependences.sites(loop.body) if any(c.buffer is buffer for c in site.store.cells)]
    cells = [cell for site in sites for cell in site.store.cells if cell.buffer is buffer]
    first = _start_of_box(loop, cells)
    if first is None or buffer.element not in BYTES or not _is_reused(sites, len(buffer.shape) - first):
        return None
    stores = [
        site for site in coverage.definers(sites, buffer, loop.name) if len(site.loops) + first <= len(buffer.shape)
    ]
    shape = coverage.box(context, stores, first)
    if not shape or not coverage.is_covered(context, buffer, sites, stores, in_order=False):
        return None
    copy = tree.lanes_buffer(buffer.element, shape, lanes)

    def moved(cell: Cell) -> Cell:
        return Cell(copy, (*cell.indices[first:], loop.index))

    fetching: list[Node] = []
    saving: list[Node] = []
    for site in stores:
        fetching += coverage.at_each_element(site, Store(moved(site.store.target), site.store.target))
        saving += coverage.at_each_element(site, Store(site.store.target, moved(site.store.target)))
    if coverage.is_covered(context, buffer, sites, stores, in_order=True):
        fetching = []
    body = tree.redirect(loop.body, lambda cell: moved(cell) if cell.buffer is buffer else None)
    return loop.holding([*fetching, *body, *saving]), copy


def _start_of_box(loop: Loop, cells: Sequence[Cell]) -> int | None:
    """The dimensions before it are the same in all cells, and tell the lanes apart."""
    inner = {each.name for each in tree.loops(loop.body)}
    is_fixed = lambda indices: len(set(indices)) == 1 and indices[0].variables.isdisjoint(inner)  # noqa: E731
    fixed = list(itertools.takewhile(is_fixed, zip(*(cell.indices for cell in cells), strict=True)))
    is_own = any(indices[0].coefficient(loop.name) for indices in fixed)
    is_even = not any(loop.name in index.variables for cell in cells for index in cell.indices[len(fixed) :])
    return len(fixed) if is_own and is_even and not any(cell.depends_on_data for cell in cells) else None


def _is_reused(sites: Sequence[Site], rank: int) -> bool:
    """Loops of constant length are unrolled instead, and one pass over a row goes through tiles."""
    return any(len(site.loops) > rank > 0 and site.loops[0].trips is None for site in sites)
