"""Finds the code that could be translated, but would then mean something other than it does in Python."""

import ast
from collections.abc import Iterator

Refusal = tuple[ast.AST, str]
"""The code, and why it is refused."""

# These only name a place, so it does no harm to evaluate them twice.
_WITHOUT_EFFECTS = ("cast", "size_of", "static", "thread_local")


def refusals(function: ast.FunctionDef) -> Iterator[Refusal]:
    parameters = function.args
    if parameters.defaults or parameters.vararg or parameters.kwarg or parameters.kwonlyargs or parameters.posonlyargs:
        yield parameters, "only plain parameters are passed"
    for node in ast.walk(function):
        match node:
            case ast.For():
                yield from _of_loop(node, function)
            case ast.AugAssign(target) if _has_call(target):
                yield node, "the target is evaluated twice, so it may hold no call"
            case ast.AugAssign(_, op, right) | ast.BinOp(_, op, right) if _is_unsigned(op) and _is_negative(right):
                yield node, "this operator is unsigned"
            case ast.BinOp(left, op) if _is_unsigned(op) and _is_negative(left):
                yield node, "this operator is unsigned"
            case ast.BinOp(left, _, right) | ast.Compare(left, _, [right]) if _is_text(left) or _is_text(right):
                yield node, "a string is only its address"


def _of_loop(loop: ast.For, function: ast.FunctionDef) -> Iterator[Refusal]:
    """A loop is translated as `while counter < bound`, with a step at the end of each trip."""
    counter = ast.unparse(loop.target)
    bounds = loop.iter.args if isinstance(loop.iter, ast.Call) else []
    assigned = {counter, *_places(loop.body, ast.Store)}
    if any(map(_has_call, bounds)):
        yield loop.iter, "the bound is evaluated on each trip, so it may hold no call"
    if not assigned.isdisjoint(_places(bounds, ast.Load)):
        yield loop.iter, "the bound is evaluated on each trip, so the loop may not change it"
    if counter in _places(loop.body, ast.Store):
        yield loop.target, "the loop may not change its counter"
    if _is_read_outside_its_loops(counter, function):
        yield loop.target, "the counter ends at the bound, so it may be read only in its loop"


def _is_read_outside_its_loops(counter: str, node: ast.AST) -> bool:
    match node:
        case ast.For(ast.Name(name)) if name == counter:
            return False
        case ast.Name(name, ast.Load()) | ast.AugAssign(ast.Name(name)) if name == counter:
            return True
    return any(_is_read_outside_its_loops(counter, child) for child in ast.iter_child_nodes(node))


def _places(nodes: list[ast.stmt] | list[ast.expr], use: type[ast.expr_context]) -> set[str]:
    """The variables and the fields that are read, or that are written."""
    inside = (each for node in nodes for each in ast.walk(node))
    return {
        ast.unparse(each) for each in inside if isinstance(each, ast.Name | ast.Attribute) and type(each.ctx) is use
    }


def _has_call(node: ast.expr) -> bool:
    return any(isinstance(each, ast.Call) and ast.unparse(each.func) not in _WITHOUT_EFFECTS for each in ast.walk(node))


def _is_unsigned(op: ast.operator) -> bool:
    return isinstance(op, ast.FloorDiv | ast.Mod | ast.RShift)


def _is_negative(node: ast.expr) -> bool:
    return isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub)


def _is_text(node: ast.expr) -> bool:
    return isinstance(node, ast.Constant) and isinstance(node.value, str)
