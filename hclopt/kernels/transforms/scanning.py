"""Vectorises a running total of integers, of which each iteration needs its own."""

from dataclasses import dataclass, replace

from hclopt.kernels import tree
from hclopt.kernels.transforms import forwarding, reductions, strips, vectors
from hclopt.kernels.transforms.decision import LoopDecision, require
from hclopt.kernels.tree import Apply, Body, Cell, Loop, Store, Value
from hclopt.kernels.tree.dependences import Context


@dataclass(frozen=True)
class Scan(LoopDecision):
    """For an innermost loop. It may also hand on values that depend on no earlier one."""

    lanes: int

    @property
    def remark(self) -> str:
        return f"vectorised as a scan, {self.lanes} at a time"

    def apply(self, context: Context, loop: Loop) -> Body:
        require(self.lanes > 1, "it takes at least two lanes")
        strips.require_cuttable(loop)
        vectors.require_vector_form(loop.body)
        starts, carrying = _through_registers(context, loop)
        updates, writes = forwarding.step_of(carrying)
        require(updates, "it hands nothing on")
        moves: dict[Value, Value] = {}
        stores, lasts, waiting = [], [], dict(updates)
        while waiting:
            # One total may add up another.
            cell = next(
                (c for c, value in waiting.items() if waiting.keys().isdisjoint({*tree.reads_of(value)} - {c})), None
            )
            require(cell is not None, vectors.CARRIED)
            assert cell is not None
            new, old = (tree.register(cell.type, [*context.indices, loop.index]) for _ in range(2))
            own, last = _in_lanes(cell, waiting[cell], moves)
            stores += [Store(new, own), Store(old, Apply(tree.SHIFT, (cell, new), cell.type))]
            # The next vector waits for one op on scalars, and not for the way into the lanes and back.
            stores.append(Store(following := tree.register(cell.type, context.indices), last))
            lasts.append(Store(cell, following))
            update = waiting.pop(cell)
            moves[cell] = old
            if isinstance(update, Apply):
                moves[update] = new
        stores += [Store(write.target, tree.rewrite(write.value, moves.get)) for write in writes]
        in_lanes = [store for store in stores if store.target.in_memory or loop.name in store.target.variables]
        vectors.require_lanes(context, loop.holding(in_lanes), self.lanes)
        whole, rest = strips.whole_strips(carrying, self.lanes)
        scanned: Body = (*starts, *strips.present(replace(whole, lanes=self.lanes, body=(*stores, *lasts)), rest))
        return tree.guarded(context.open(loop.entry_conditions) if starts else [], scanned)


def _in_lanes(cell: Cell, update: Value, moves: dict[Value, Value]) -> tuple[Value, Value]:
    """What each lane hands on, and what the last one does."""
    if cell not in tree.reads_of(update):
        own = tree.rewrite(update, moves.get)
        return own, Apply(tree.LAST, (own,), cell.type)
    total = reductions.reduction(Store(cell, update))
    require(cell.type in tree.WIDTHS and total.op.name != "arith.select", vectors.CARRIED)
    scan = Apply(tree.SCAN, (tree.rewrite(total.term, moves.get),), cell.type, total.joining)
    return total.step(cell, scan), total.step(cell, Apply(tree.LAST, (scan,), cell.type))


def _through_registers(context: Context, loop: Loop) -> tuple[list[Store], Loop]:
    """An element that the iteration before has written is handed on in a register. Gives what fills those, too."""
    stores = [node for node in loop.body if isinstance(node, Store)]
    require(len(stores) == len(loop.body), "it holds something other than plain stores")
    starts, ends, registers = [], [], {}
    for target in (store.target for store in stores if store.target.in_memory and not store.target.depends_on_data):
        before = target.substitute({loop.name: loop.index - 1})
        is_sole = sum(store.target.buffer is target.buffer for store in stores) == 1
        moves = any(index.coefficient(loop.name) for index in target.indices)
        if is_sole and moves and any(before in store.reads for store in stores):
            registers[before] = tree.register(target.type, context.indices)
            starts.append(Store(registers[before], before.substitute({loop.name: loop.lower[0]})))
            ends.append(Store(registers[before], target))
    return starts, loop.holding([*tree.redirect(stores, registers.get), *ends])
