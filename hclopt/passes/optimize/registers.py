"""Scalar replacement: keeps an element in a register while nothing else can touch it."""

from collections import Counter
from collections.abc import Sequence

from hclopt.native.bindings import ir
from hclopt.passes.optimize import dependences, tree
from hclopt.passes.optimize.dependences import Context
from hclopt.passes.optimize.tree import Apply, Body, Cell, If, Loop, Node, Store, Value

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
    surely_reached = {site.store.target for site in found if not site.is_guarded}
    surely_written = {site.store.target for site in found if not site.is_guarded and not site.store.is_masked}

    def is_alone(cell: Cell) -> bool:
        # The register stands for the element throughout, so no condition on one of its uses may be assumed.
        throughout = dependences.Site(Store(cell, cell))
        return not any(
            dependences.meet(context, throughout, cell, site, other)
            for site in found
            for other in (site.store.cells if cell in written else [site.store.target])
            if other.buffer is cell.buffer and other != cell
        )

    wanted = [cell for cell in wanted if cell in surely_reached or cell not in written]
    held = {cell: tree.register(cell.type, context.indices) for cell in wanted[:_MOST] if is_alone(cell)}
    if not held:
        return nodes
    loads, saves = [], []
    for cell, register in held.items():
        loads.append(Store(register, cell))
        if cell in surely_written:
            saves.append(Store(cell, register))
        elif cell in written:
            # What the program may never write could be read-only, or another thread's.
            loads.append(Store(initial := tree.register(cell.type, context.indices), register))
            saves.append(Store(cell, tree.masked(_differ(register, initial), register, cell)))
    return (*loads, *tree.redirect(nodes, held.get), *saves)


def _differ(first: Value, second: Value) -> Value:
    """In any bit."""
    if isinstance(type_ := ir.Type.parse(first.type), ir.FloatType):
        first, second = (Apply("arith.bitcast", (each,), f"i{type_.width}") for each in (first, second))
    return Apply("arith.cmpi", (first, second), "i1", "predicate = 1 : i64", predicate=1)
