"""Where a value may be used. Works on invalid IR, and leaves branches between blocks to MLIR's verifier."""

from hclopt.ir import ops
from hclopt.native.bindings import ir

_ISOLATED = (*ops.FUNCTIONS, "builtin.module", "gpu.module")


def block_of(value: ir.Value) -> ir.Block:
    owner = value.owner
    return owner if isinstance(owner, ir.Block) else owner.operation.block


def path_in_function(op: ir.Operation) -> list[ir.Operation]:
    """`op` and the ops around it, innermost first, as far as values reach."""
    path = [op]
    while (parent := path[-1].parent.operation).name not in _ISOLATED:
        path.append(parent)
    return path


def function_of(op: ir.Operation) -> ir.Operation | None:
    return ops.enclosing(op, ops.FUNCTIONS)


def function_defining(value: ir.Value) -> ir.Operation | None:
    holder = block_of(value).owner.operation
    return holder if holder.name in ops.FUNCTIONS else function_of(holder)


def ancestor_in(block: ir.Block, op: ir.Operation) -> ir.Operation | None:
    """The op in `block` that is `op` or holds it."""
    return next((each for each in path_in_function(op) if each.block == block), None)


def dominates(value: ir.Value, user: ir.Operation) -> bool:
    block, definition = block_of(value), ops.defining_op(value)
    for op in path_in_function(user):
        if op.block == block:
            return definition is None or (definition != op and definition.is_before_in_block(op))
        if op.block.region == block.region:
            return True
    return False


def stray_uses(root: ir.Operation) -> list[tuple[ir.Operation, int]]:
    """Each op in a function, with the number of an operand that does not dominate it."""
    return [
        (op, number)
        for op in ops.walk(root)
        for number, value in enumerate(op.operands)
        if not dominates(value, op) and function_of(op) is not None
    ]
