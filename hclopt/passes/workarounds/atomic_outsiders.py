"""Upstream cannot lower a memref.generic_atomic_rmw that yields a value from outside, as one may after folding."""

from hclopt.ir import ops
from hclopt.ir.builder import Builder
from hclopt.ir.inventory import Inventory
from hclopt.native.bindings import ir


def apply(inventory: Inventory) -> None:
    # The inventory has not counted those that the workaround for products has just made.
    for ending in ops.walk(inventory.root, ("memref.atomic_yield",)):
        if isinstance((value := ending.operands[0]).type, ir.IntegerType):
            ending.operands[0] = Builder.before(ending).value("llvm.freeze", [value], value.type)
