"""Scalar replacement: keeps an element in a register while nothing else can touch it."""

from collections import Counter
from collections.abc import Sequence

from hclopt.passes.optimize import dependences, tree
from hclopt.passes.optimize.dependences import Context
from hclopt.passes.optimize.tree import Body, Cell, If, Loop, Node, Store

_MOST = 24


def around_inner_loops(context: Context, nodes: Sequence[Node]) -> Body:
    """For each innermost loop, the elements that are the same in all its iterations."""
    found: list[Node] = []
    for node in nodes:
        if isinstance(node, Loop) and not tree.loops(node.body):
            found += around(context, node)
        elif isinstance(node, Loop):
            found.append(node.holding(around_inner_loops(context.inside(node), node.body)))
        elif isinstance(node, If):
            inside = around_inner_loops(context.given(node.conditions), node.body)
            found.append(If(node.conditions, inside, around_inner_loops(context, node.otherwise)))
        else:
            found.append(tree.with_bodies(node, lambda body: around_inner_loops(context, body)))
    return tuple(found)


def around(context: Context, loop: Loop) -> Body:
    written = {store.target.buffer for store in tree.stores(loop.body)}
    certain = tree.cells(node for node in loop.body if isinstance(node, Store))
    # LLVM hoists the loads from buffers that the loop does not write.
    wanted = [cell for cell in certain if cell.in_memory and cell.buffer in written and loop.name not in cell.variables]
    kept = _keep(context, (loop,), wanted)
    # A loop that does not run gives no right to touch its elements.
    return kept if kept[0] is loop else tree.guarded(context.open(loop.entry_conditions), kept)


def within(context: Context, loop: Loop) -> Loop:
    """The elements that one iteration writes more than once."""
    writes = Counter(node.target for node in loop.body if isinstance(node, Store) and node.target.in_memory)
    return loop.holding(_keep(context.inside(loop), loop.body, [cell for cell, count in writes.items() if count > 1]))


def _keep(context: Context, nodes: Body, wanted: Sequence[Cell]) -> Body:
    found = dependences.sites(nodes)
    written = {site.store.target for site in found}
    surely_written = {site.store.target for site in found if not site.is_guarded}

    def is_alone(cell: Cell) -> bool:
        # The register stands for the element throughout, so no condition on one of its uses may be assumed.
        throughout = dependences.Site(Store(cell, cell))
        return not any(
            dependences.meet(context, throughout, cell, site, other)
            for site in found
            for other in (site.store.cells if cell in written else [site.store.target])
            if other.buffer is cell.buffer and other != cell
        )

    # Writing back what the program may never write could fault on memory that is read-only.
    wanted = [cell for cell in wanted if cell in surely_written or cell not in written]
    held = {cell: tree.register(cell.type, context.indices) for cell in wanted[:_MOST] if is_alone(cell)}
    if not held:
        return nodes
    return (
        *(Store(register, cell) for cell, register in held.items()),
        *tree.redirect(nodes, held.get),
        *(Store(cell, register) for cell, register in held.items() if cell in written),
    )
