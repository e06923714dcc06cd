"""Gives each lane its own copy of a buffer that every iteration fills before it reads it."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from hclopt.analysis import dependences as conflicts
from hclopt.analysis import integer_sets
from hclopt.analysis.accesses import Access
from hclopt.analysis.linear import Linear, number, tightest, variable, variables_of
from hclopt.kernels import tree
from hclopt.kernels.transforms.decision import require
from hclopt.kernels.tree import BYTES, Apply, Body, Buffer, Cell, Loop, Store, bounds, dependences
from hclopt.kernels.tree.dependences import Context, Site

_MOST_ELEMENTS = 1 << 14
_MOST_DEFINERS = 16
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
    sites, copies, results = dependences.sites(loop.body), dict[Buffer, Buffer](), dict[tuple[object, ...], Body]()
    names, conditions = {each.name for each in tree.loops([loop])}, list[Linear]()
    for buffer in shared:
        own = [site for site in sites if any(cell.buffer is buffer for cell in site.store.cells)]
        cells = [cell for site in own for cell in site.store.cells if cell.buffer is buffer]
        require(not any(loop.name in cell.known_part.variables for cell in cells), SHARED)
        definers = [site for site in own if site.store.target.buffer is buffer and _is_sure(site, loop.name)]
        entries = (each for site in definers[:1] for inner in site.loops for each in inner.entry_conditions)
        conditions += [each for each in entries if names.isdisjoint(each.variables)]
        inside = context.inside(loop).given(conditions)
        shape = (
            buffer.extents if any(cell.depends_on_data for cell in cells) else _box(inside, definers) or buffer.extents
        )
        has_shape = len(shape) == len(buffer.shape) and buffer.element in BYTES
        require(has_shape and _is_filled_first(inside, buffer, own, definers), SHARED)
        require(all(each.number is None or each.number >= 0 for each in fit(shape)), "a scratch buffer is large")
        copies[buffer] = tree.lanes_buffer(buffer.element, shape, lanes)
        for site in definers:
            target, loops = site.store.target, _needed_loops(site)
            last = Apply(tree.LAST, (Cell(copies[buffer], (*target.indices, loop.index)),), target.type)
            key = (target, *((each.name, each.lower, each.upper) for each in loops))
            results.setdefault(key, tree.nest(loops, [Store(target, last)]))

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


def _box(context: Context, definers: Sequence[Site]) -> tuple[Linear, ...]:
    """Extents that hold all that they write, if such can be told. A buffer may be far larger than its use."""
    shape = []
    for indices in zip(*(site.store.target.indices for site in definers), strict=True):
        lasts = [bounds.highest(index, site.loops) for index, site in zip(indices, definers, strict=True)]
        ends = tightest(filter(None, lasts), max)
        is_natural = all(
            context.given(site.facts).implies(index) for index, site in zip(indices, definers, strict=True)
        )
        if None in lasts or len(ends) > 1 or not is_natural or (ends[0].number or 0) < 0:
            return ()
        shape.append(ends[0] + 1)
    return tuple(shape)


def _is_sure(site: Site, lane: str) -> bool:
    """Whether every iteration writes the same elements here."""
    store = site.store
    is_plain = not (site.is_guarded or store.is_masked or store.target.depends_on_data)
    return is_plain and lane not in variables_of(site.facts)


def _needed_loops(site: Site) -> list[Loop]:
    used = site.store.target.variables.union(*(loop.bound_variables for loop in site.loops))
    return [loop for loop in site.loops if loop.name in used or not loop.trips]


def _is_filled_first(context: Context, buffer: Buffer, sites: Sequence[Site], definers: Sequence[Site]) -> bool:
    """Whether the definers have written each element before it is read, or written by any other store."""
    writes = [site.access(site.store.target, True) for site in definers[:_MOST_DEFINERS]]
    asked = set()
    for site in sites:
        cells = site.store.reads if any(site is each for each in definers) else site.store.cells
        for cell in (each for each in cells if each.buffer is buffer):
            # What holds for an earlier store in the same body holds for this one.
            question = (cell, site.path[:-1])
            if question not in asked and not _is_covered(context, _anywhere(site.access(cell, False), buffer), writes):
                return False
            asked.add(question)
    return True


def _anywhere(access: Access[Site], buffer: Buffer) -> Access[Site]:
    """An index that depends on data takes each value in turn."""
    domain, indices = access.domain, list(access.indices or ())
    for place, extent in enumerate(buffer.extents):
        if indices[place] is None:
            index = indices[place] = variable(name := f"any{place}")
            domain = replace(domain, loops=(*domain.loops, name), facts=(*domain.facts, index, extent - index - 1))
    return replace(access, domain=domain, indices=tuple(indices))


def _is_covered(context: Context, read: Access[Site], writes: Sequence[Access[Site]]) -> bool:
    try:
        with integer_sets.work_limit():
            known = " and ".join([read.domain.constraints("b"), *(f"{fact.text()} >= 0" for fact in context.facts)])
            parameters = read.parameters | variables_of(context.facts)
            left = integer_sets.relation([], read.domain.indices("b"), known, parameters).range()
            for write in writes:
                order = conflicts.program_order(write, read)
                left = left.subtract(conflicts.Conflict(write, read, order, context.facts).pairs.range())
                if left.is_empty():
                    return True
    except integer_sets.TooHard:
        pass
    return False
