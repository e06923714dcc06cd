"""Checks the rules that the emitter relies on, so that a faulty transform stops here and not in the results."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from hclopt.kernels import tree
from hclopt.kernels.tree import Assertion, Branch, Buffer, Cell, Fold, If, Loop, Node, Store, Test, printer


class Malformed(AssertionError):
    pass


class _Around(NamedTuple):
    variables: frozenset[str]
    scratch: frozenset[Buffer] = frozenset()
    vector_loop: str = ""
    is_shared: bool = False


def verify(body: Iterable[Node], parameters: Collection[str]) -> None:
    """Raises `Malformed`."""
    _visit(body, _Around(frozenset({*parameters, tree.DATA})), set())


def _require(holds: object, rule: str, node: Node) -> None:
    if not holds:
        raise Malformed(f"{rule}, in:\n{printer.text([node])}")


def _visit(body: Iterable[Node], around: _Around, written: set[Buffer]) -> None:
    for node in body:
        if isinstance(node, Store):
            _check_store(node, around, written)
        elif isinstance(node, Loop):
            _visit(node.body, _inside(node, around), written)
        elif isinstance(node, If):
            _require(node.bound_variables <= around.variables, "a condition has an unknown variable", node)
            _visit(tree.children(node), around, written)
        elif isinstance(node, Branch):
            _visit(tree.children(node), around, written)
        else:
            _require(node.bound_variables <= around.variables, "a buffer's size has an unknown variable", node)
            _visit(node.body, around._replace(scratch=around.scratch.union(node.buffers)), written)


def _inside(loop: Loop, around: _Around) -> _Around:
    used = loop.bound_variables.union(*(cell.variables - {loop.name} for cell in loop.prefetched))
    _require(used <= around.variables, "a bound or a prefetch has an unknown variable", loop)
    _require(loop.name not in around.variables, "a loop has the name of one around it", loop)
    is_even = around.vector_loop not in loop.bound_variables
    _require(is_even or loop.step == 1, "a loop that skips has a bound that differs from lane to lane", loop)
    tests = sum(isinstance(node, Test) for node in loop.body)
    _require(tests == (not loop.upper), "a loop must end either at a bound or at one test", loop)
    inside = around._replace(variables=around.variables | {loop.name})
    if loop.lanes > 1:
        _require(not around.vector_loop and loop.step == loop.lanes, "a vector loop is nested, or skips", loop)
        inside = inside._replace(vector_loop=loop.name)
    if loop.threads > 1:
        _require(not around.is_shared and not around.vector_loop, "threads start within threads or lanes", loop)
        inside = inside._replace(is_shared=True)
    return inside


def _check_store(store: Store, around: _Around, written: set[Buffer]) -> None:
    _require(store.target.variables | store.value.variables <= around.variables, "a variable is unknown", store)
    _require(store.target.type == store.value.type, "a value has not the type of its target", store)
    for cell in store.reads:
        _require(cell.in_memory or cell.buffer in written, "a register is read before it is set", store)
    for cell in store.cells:
        _require(_is_at_hand(cell, around), "a buffer is out of scope, or has another rank", store)
    lane = around.vector_loop
    takes_last = any(op.name == tree.LAST or tree.PACKS in op.flags for op in store.ops)
    if lane in store.value.variables and not isinstance(store, Fold | Assertion | Test) and not takes_last:
        _require(lane in store.target.variables, "all lanes write one element", store)
    written.add(store.target.buffer)


def _is_at_hand(cell: Cell, around: _Around) -> bool:
    if not cell.in_memory or cell.buffer.type == tree.POINTER:
        return True
    return len(cell.indices) == len(cell.buffer.shape) and (
        cell.buffer.kind == "given" or cell.buffer in around.scratch
    )
