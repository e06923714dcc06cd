"""Two truncations are folded into one that keeps the second's `nuw` or `nsw`, which is false of the first's bits."""

from hclopt.ir.inventory import Inventory
from hclopt.native.bindings import ir


def apply(found: Inventory) -> None:
    for op in found.all("arith.trunci"):
        op.attributes["overflowFlags"] = ir.Attribute.parse("#arith.overflow<none>")
