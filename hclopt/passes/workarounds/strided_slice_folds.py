"""vector.extract_strided_slice is folded past an insertion that begins inside the slice, as if they were disjoint."""

from hclopt.ir import ops
from hclopt.ir.inventory import Inventory
from hclopt.passes.workarounds.fences import fence_operand


def apply(inventory: Inventory) -> None:
    # The fold follows the chain of destinations, also for the slices that a lowering extracts.
    for op in ops.walk(inventory.root, ("vector.insert_strided_slice",)):
        fence_operand(op, 1)
