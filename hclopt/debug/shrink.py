"""Ways to make IR smaller. Each is tried on a copy, and only what still verifies is offered."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from hclopt.ir import dominance, effects, ops
from hclopt.ir.builder import Builder
from hclopt.native.bindings import ir

Item = TypeVar("Item")
Edit = Callable[[ir.Operation], None]


def thin_out(items: Sequence[Item], accepts_without: Callable[[list[Item]], bool]) -> list[Item]:
    """Drops ever smaller runs of items, from the end, and returns all that it could drop."""
    kept, dropped, size = list(items), list[Item](), len(items)
    while size:
        for end in range(len(kept), 0, -size):
            run = kept[max(end - size, 0) : end]
            if accepts_without([*dropped, *run]):
                dropped += run
                del kept[max(end - size, 0) : end]
        size = 0 if size == 1 else min((size + 1) // 2, len(kept))
    return dropped


def at_depth(root: ir.Operation, depth: int) -> list[ir.Operation]:
    level = [root]
    for _ in range(depth):
        level = [child for op in level for child in ops.children(op)]
    return level


def is_removable(op: ir.Operation) -> bool:
    return op.parent.operation.name in ("builtin.module", "gpu.module") or op != ops.terminator(op.block)


def remove(op: ir.Operation) -> None:
    """Its users get an operand of the same type instead, or a constant, or an argument. Without one, it stays."""
    substitutes = {result: _substitute(op, result.type) for result in op.results if ops.is_used(result)}
    if all(value is not None for value in substitutes.values()):
        for result, value in substitutes.items():
            result.replace_all_uses_with(value)
        op.erase()


def _substitute(op: ir.Operation, type_: ir.Type) -> ir.Value | None:
    function = dominance.function_of(op)
    nearby = list(op.operands)
    if function is not None:
        nearby += ops.body(function).arguments
    if (value := next((each for each in nearby if each.type == type_), None)) is not None:
        return value
    if op.name == "arith.constant" or not isinstance(type_, ir.IntegerType | ir.IndexType | ir.FloatType):
        return None
    one = ir.FloatAttr.get(type_, 1.0) if isinstance(type_, ir.FloatType) else ir.IntegerAttr.get(type_, 1)
    return Builder.before(op).value("arith.constant", [], type_, value=one)


def is_unwrappable(op: ir.Operation) -> bool:
    return op.name in ("affine.for", "scf.for", "affine.if", "scf.if", "builtin.module") and op.parent is not None


def unwrap(op: ir.Operation) -> None:
    """Puts one round of a loop, the first branch of a conditional, or a module's contents in its place."""
    block = ops.body(op)
    body = ops.ops_in(block)
    starts = (
        [Builder.before(op).index(0), *list(op.operands)[len(op.operands) - len(op.results) :]]
        if block.arguments
        else []
    )
    for argument, value in zip(block.arguments, starts, strict=True):
        argument.replace_all_uses_with(value)
    results = list(body.pop().operands) if body and body[-1].name in effects.TERMINATORS else []
    for inner in body:
        inner.move_before(op)
    ops.replace(op, results)


EDITS = ((is_removable, remove), (is_unwrappable, unwrap))
"""Which ops each edit is for, and the edit."""
