"""cse takes the op inside a vector.mask for a duplicate of the same op without a mask."""

from hclopt.ir import ops
from hclopt.ir.builder import Builder
from hclopt.ir.inventory import Inventory
from hclopt.passes.workarounds.fences import fence


def apply(inventory: Inventory) -> None:
    for masked in inventory.all("vector.mask"):
        for op in ops.children(masked)[:-1]:
            # Bufferization cannot pass a fence on a tensor.
            number = next(n for n, v in enumerate(op.operands) if not (ops.is_tensor(v.type) or ops.is_buffer(v.type)))
            op.operands[number] = fence(Builder.before(masked), op.operands[number], also_using=masked.operands[0])
