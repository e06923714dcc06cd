"""Whether some stores that are sure to run reach all that a piece of the tree touches of a buffer."""

from collections.abc import Sequence
from dataclasses import replace

from hclopt.analysis import dependences as conflicts
from hclopt.analysis import integer_sets
from hclopt.analysis.accesses import Access
from hclopt.analysis.linear import Linear, tightest, variable, variables_of
from hclopt.kernels import tree
from hclopt.kernels.tree import Body, Buffer, If, Loop, Store, bounds
from hclopt.kernels.tree.dependences import Context, Site

_MOST_DEFINERS = 16


def definers(sites: Sequence[Site], buffer: Buffer, lane: str) -> list[Site]:
    """The stores that write the same elements in every lane, as far as their loops and conditions go."""
    return [site for site in sites if site.store.target.buffer is buffer and _is_sure(site, lane)]


def _is_sure(site: Site, lane: str) -> bool:
    store, conditions = site.store, [node.conditions for _, node in site.path if isinstance(node, If)]
    is_plain = not (site.is_up_to_data or store.is_masked or store.target.depends_on_data)
    # A site forgets some of several conditions.
    return is_plain and len(conditions) <= 1 and lane not in variables_of(sum((*conditions, site.facts), ()))


def box(context: Context, stores: Sequence[Site], first: int = 0) -> tuple[Linear, ...]:
    """Extents, from that dimension on, that hold all that they write. Empty if such cannot be told."""
    shape = []
    for indices in zip(*(site.store.target.indices[first:] for site in stores), strict=True):
        pairs = list(zip(indices, stores, strict=True))
        lasts = [bounds.highest(index, site.loops) for index, site in pairs]
        ends = tightest(filter(None, lasts), max)
        is_natural = all(context.given(site.facts).implies(index) for index, site in pairs)
        if None in lasts or len(ends) > 1 or not is_natural or (ends[0].number or 0) < 0:
            return ()
        shape.append(ends[0] + 1)
    return tuple(shape)


def at_each_element(site: Site, store: Store) -> Body:
    """The `store`, for each element that the site writes."""
    used, body = set(site.store.target.variables), tuple[tree.Node, ...]((store,))
    for (_, node), (place, _) in reversed(list(zip(site.path, site.path[1:], strict=False))):
        if isinstance(node, If):
            body = tree.guarded(node.conditions, *((body, ()) if place < len(node.body) else ((), body)))
        elif isinstance(node, Loop) and (node.name in used or not node.trips):
            body = (node.holding(body),)
        else:
            continue
        used |= node.bound_variables
    return body


def is_covered(context: Context, buffer: Buffer, sites: Sequence[Site], stores: Sequence[Site], in_order: bool) -> bool:
    """Whether the `stores` write each element that the sites otherwise touch. If `in_order`, they do so first."""
    writes = [site.access(site.store.target, True) for site in stores[:_MOST_DEFINERS]]
    asked = set()
    for site in sites:
        cells = site.store.reads if any(site is each for each in stores) else site.store.cells
        for cell in (each for each in cells if each.buffer is buffer):
            # What holds for an earlier store in the same body holds for this one.
            question, access = (cell, site.path[:-1], site.facts, site.refuted), site.access(cell, False)
            if question not in asked and not _is_written(context, _anywhere(access, buffer), writes, in_order):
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


def _is_written(context: Context, read: Access[Site], writes: Sequence[Access[Site]], in_order: bool) -> bool:
    if None in (read.indices or ()):
        return False
    try:
        with integer_sets.work_limit():
            known = " and ".join([read.domain.constraints("b"), *(f"{fact.text()} >= 0" for fact in context.facts)])
            parameters = read.parameters | variables_of(context.facts)
            left = integer_sets.relation([], read.domain.indices("b"), known, parameters).range()
            for write in writes:
                order = conflicts.program_order(write, read) if in_order else "true"
                left = left.subtract(conflicts.Conflict(write, read, order, context.facts).pairs.range())
                if left.is_empty():
                    return True
    except integer_sets.TooHard:
        pass
    return False
