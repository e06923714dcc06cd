"""Parts what each iteration can do by itself from what has to be done in turn."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace

from hclopt.analysis.linear import number
from hclopt.kernels import tree
from hclopt.kernels.transforms import distribution, privatization, strips
from hclopt.kernels.transforms.decision import LoopDecision, require
from hclopt.kernels.tree import BYTES, Apply, Body, Branch, Buffer, Cell, Loop, Node, Scope, Store, Value
from hclopt.kernels.tree.dependences import Context

# One op is as quickly done as fetched.
_LEAST_OPS = 2
_NO_WORK = ("arith.constant", "arith.index_cast", "arith.extui", "arith.extsi")


@dataclass(frozen=True)
class SplitSerial(LoopDecision):
    """Strip by strip, a first loop leaves its results in scratch buffers, and a second takes them in order.

    The first is the one loop of this name that is neither final nor a fallback.
    """

    length: int
    takes_irregular_loops = True

    @property
    def remark(self) -> str:
        return "split from the part that has to run in turn"

    def apply(self, context: Context, loop: Loop) -> Body:
        require(self.length > 1, "a strip is too short")
        strips.require_cuttable(loop)
        first = _first_serial(loop)
        own, serial = loop.body[:first], loop.body[first:]
        changing = {store.target.buffer for store in tree.stores(serial)}
        made = {store.target for store in tree.stores(own) if not store.target.in_memory}
        require(changing.isdisjoint(cell.buffer for cell in made), "both parts set one variable")
        whole, rest = strips.whole_strips(loop, self.length)
        over = replace(whole, name=f"{loop.name}p")
        handed: dict[Value, Cell] = {}

        def fetched(part: Value) -> Value:
            element = "i8" if part.type == "i1" else part.type
            require(element in BYTES, "a type in it has no vector form")
            if part not in handed:
                handed[part] = Cell(tree.scratch(element, [number(self.length)]), (loop.index - over.index,))
            return Apply("arith.trunci", (handed[part],), "i1") if part.type == "i1" else handed[part]

        ahead = tree.rewriter(lambda part: fetched(part) if _is_own_work(part, loop.name, changing) else None)
        serial = tuple(_with_values(node, ahead) for node in serial)
        passed = tree.rewriter(lambda part: fetched(part) if part in made else None)
        serial = tree.map_stores(serial, lambda store: store.changed(store.target, passed))
        require(handed, "its iterations have nothing to do by themselves")
        results = (Store(cell, Apply("arith.extui", (v,), "i8") if v.type == "i1" else v) for v, cell in handed.items())
        strip, own = replace(loop, lower=(over.index,), upper=(over.index + self.length,), threads=1), (*own, *results)
        require(distribution.may_part(context.inside(over), strip, own, serial), "its first part depends on its second")
        pieces = (strip.holding(own), replace(strip, body=serial, is_fallback=True))
        scope = Scope(tuple(cell.buffer for cell in handed.values()), pieces)
        return strips.present(over.holding([scope]), rest)


def _first_serial(loop: Loop) -> int:
    """The first node that touches what iterations hand on. A buffer that inner loops fill may be mere scratch."""
    flat = loop.holding(node for node in loop.body if not tree.loops([node]))
    targets = (store.target for store in tree.stores(loop.body))
    shared = {cell.buffer for cell in targets if not cell.in_memory and loop.name not in cell.variables}
    scratch = privatization.shared_buffers(loop.holding(node for node in loop.body if node not in flat.body))
    shared.update(each for each in privatization.shared_buffers(flat) if each not in scratch)
    require(shared, "its iterations hand nothing on")
    return next(n for n, node in enumerate(loop.body) if any(cell.buffer in shared for cell in tree.cells([node])))


def _is_own_work(part: Value, name: str, changing: Collection[Buffer]) -> bool:
    if not isinstance(part, Apply) or part.name in (*_NO_WORK, tree.SCATTER) or name not in part.variables:
        return False
    work = [each for each in tree.parts(part) if isinstance(each, Apply) and each.name not in _NO_WORK]
    is_enough = len(work) >= _LEAST_OPS or any(each.traits.latency > 4 for each in work)
    return is_enough and not any(cell.buffer in changing for cell in tree.reads_of(part))


def _with_values(node: Node, change: Callable[[Value], Value]) -> Node:
    """Only what is computed in every iteration."""
    if isinstance(node, Branch):
        return replace(node, test=node.test.changed(node.test.target, change))
    return node.changed(node.target, change) if isinstance(node, Store) else node
