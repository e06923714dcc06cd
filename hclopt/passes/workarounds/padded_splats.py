"""A linalg.pack of a splat is folded to a splat, unless its padding is a constant too."""

from hclopt.ir.inventory import Inventory
from hclopt.passes.workarounds import fences


def apply(inventory: Inventory) -> None:
    for op in inventory.all("linalg.pack"):
        if op.attributes["operandSegmentSizes"][2]:
            fences.fence_operand(op, 0)
