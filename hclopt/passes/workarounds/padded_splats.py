"""A linalg.pack of a splat is folded to a splat, unless its padding is a constant too."""

from hclopt.ir.inventory import Inventory
from hclopt.passes.workarounds import fences


def apply(found: Inventory) -> None:
    for op in found.all("linalg.pack"):
        if op.attributes["operandSegmentSizes"][2]:
            fences.fence_operand(op, 0)
