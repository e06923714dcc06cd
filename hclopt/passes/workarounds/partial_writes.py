"""Bufferization and fusion drop the destination of an op that does not read it, even if it writes only a part."""

from hclopt.ir import effects, ops
from hclopt.ir.builder import Builder
from hclopt.ir.inventory import Inventory
from hclopt.native.bindings import ir
from hclopt.passes.workarounds.fences import GUARD, fence, fence_operand
from hclopt.passes.workarounds.transfer_folds import is_plain


def apply(inventory: Inventory) -> None:
    for op in inventory.all("linalg.generic", "linalg.elementwise", "linalg.reduce", "vector.transfer_write"):
        if not len(op.results):
            continue
        if op.name != "vector.transfer_write":
            read_inits(op, GUARD, even_if_read=False)
        elif op.result.type.rank and not (is_plain(op) and op.operands[0].type.rank == op.result.type.rank):
            # A write counts as partial if it may not start at zero.
            fence_operand(op, 2, GUARD)


def read_inits(op: ir.Operation, marker: str, even_if_read: bool) -> None:
    """`even_if_read` is for a pass that folds, since `min(old, 0)` may then stop reading."""
    body = ops.body(op)
    ending = ops.terminator(body)
    for result, number in enumerate(effects.outputs(op)):
        old = body.arguments[number]
        if (even_if_read or not ops.is_used(old)) and not _covers(op, number):
            ending.operands[result] = fence(Builder.before(ending), ending.operands[result], marker, also_using=old)


def _covers(op: ir.Operation, number: int) -> bool:
    """A loop that does not show in the output's subscripts may run no time at all."""
    if op.name == "linalg.reduce":
        return False
    if "indexing_maps" not in op.attributes:
        return True
    map_, shape = op.attributes["indexing_maps"][number].value, op.operands[number].type.shape
    zero = ir.AffineConstantExpr.get(0)
    subscripts = [each for each, extent in zip(map_.results, shape, strict=True) if extent != 1 or each != zero]
    return bool(ir.AffineMap.get(map_.n_dims, 0, subscripts).is_permutation)
