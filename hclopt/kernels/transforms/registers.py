"""Scalar replacement: keeps an element in a register while nothing else can touch it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from hclopt.kernels import tree
from hclopt.kernels.transforms.decision import LoopDecision, map_loops
from hclopt.kernels.tree import Apply, Body, Cell, Loop, Store, Value, dependences
from hclopt.kernels.tree.dependences import Context
from hclopt.native.bindings import ir

_MOST = 24


@dataclass(frozen=True)
class Hold(LoopDecision):
    """For each innermost loop, the elements that are the same in all its iterations."""

    takes_irregular_loops = True

    @property
    def remark(self) -> str:
        return "accumulates in a register"

    def apply(self, context: Context, loop: Loop) -> Body:
        if not tree.loops(loop.body):
            return _around(context, _within(context, loop))
        return map_loops(context, [loop], lambda around, each: None if tree.loops(each.body) else _around(around, each))


def _around(context: Context, loop: Loop) -> Body:
    written = {store.target.buffer for store in tree.stores(loop.body)}
    if not loop.upper or loop.trips == 0:
        return (loop,)
    certain = tree.cells(node for node in loop.body if isinstance(node, Store))
    # LLVM hoists the loads from buffers that the loop does not write.
    wanted = [cell for cell in certain if cell.in_memory and cell.buffer in written and loop.name not in cell.variables]
    kept = _keep(context, (loop,), wanted)
    # A loop that does not run gives no right to touch its elements.
    return kept if kept[0] is loop else tree.guarded(context.open(loop.entry_conditions), kept)


def _within(context: Context, loop: Loop) -> Loop:
    """The elements that one iteration writes more than once."""
    if not loop.upper:
        return loop
    writes = Counter(node.target for node in loop.body if isinstance(node, Store) and node.target.in_memory)
    return loop.holding(_keep(context.inside(loop), loop.body, [cell for cell, count in writes.items() if count > 1]))


def _keep(context: Context, nodes: Body, wanted: Sequence[Cell]) -> Body:
    sites = dependences.sites(nodes)
    written = {site.store.target for site in sites}
    surely_reached = {site.store.target for site in sites if not site.is_guarded}
    surely_written = {site.store.target for site in sites if not site.is_guarded and not site.store.is_masked}

    def is_alone(cell: Cell) -> bool:
        # The register stands for the element throughout, so no condition on one of its uses may be assumed.
        throughout = dependences.Site(Store(cell, cell))
        return not any(
            dependences.meet(context, throughout, cell, site, other)
            for site in sites
            for other in (site.store.cells if cell in written else [site.store.target])
            if other.buffer is cell.buffer and other != cell
        )

    wanted = [cell for cell in wanted if (cell in surely_reached or cell not in written) and not cell.depends_on_data]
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
    return tree.compare("ne", first, second)
