"""The conversion of a masked `maximumf` or `minimumf` gives the lanes that are off a value that is not neutral."""

from hclopt.ir import ops
from hclopt.ir.builder import Builder
from hclopt.ir.inventory import Inventory
from hclopt.passes.workarounds.combining import with_neutral_lanes


def apply(inventory: Inventory) -> None:
    for op in ops.walk(inventory.root, ("vector.reduction", "vector.multi_reduction")):
        if (masked := op.parent.operation).name == "vector.mask":
            op.operands[0] = with_neutral_lanes(Builder.before(masked), op, op.operands[0], masked.operands[0])
            op.move_before(masked)
            ops.replace(masked, [op.result])
