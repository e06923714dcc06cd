"""Two truncations are folded into one that keeps the second's `nuw` or `nsw`, which is false of the first's bits."""

from hclopt.ir.inventory import Inventory
from hclopt.native.bindings import ir


def apply(inventory: Inventory) -> None:
    for op in inventory.all("arith.trunci"):
        op.attributes["overflowFlags"] = ir.Attribute.parse("#arith.overflow<none>")
