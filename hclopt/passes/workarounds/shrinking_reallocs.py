"""expand-realloc makes an out-of-range subview of a memref.realloc to a smaller static size. The buffer can stay."""

from hclopt.ir import ops
from hclopt.ir.builder import Builder
from hclopt.ir.inventory import Inventory


def apply(inventory: Inventory) -> None:
    for op in inventory.all("memref.realloc"):
        old, new = op.operands[0].type, op.result.type
        if old.has_static_shape and new.has_static_shape and new.shape[0] < old.shape[0]:
            text = (
                f"%new = memref.reinterpret_cast %old to offset: [0], sizes: {new.shape}, strides: [1] : {old} to {new}"
            )
            ops.replace(op, Builder.before(op).snippet(text, {"old": op.operands[0]}, {"new": new}))
