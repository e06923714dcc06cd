"""A step means nothing in a slice of one element, but upstream bufferizes it into a stride that can confuse it.

It then takes the wrong dimension for the one that the slice drops.
"""

from hclopt.ir.inventory import Inventory
from hclopt.native.bindings import ir
from hclopt.passes.workarounds import SLICES


def apply(inventory: Inventory) -> None:
    for op in inventory.all(*SLICES):
        sizes, steps = (list(op.attributes[name]) for name in ("static_sizes", "static_strides"))
        is_idle = [
            size == 1 and step != ir.ShapedType.get_dynamic_size() for size, step in zip(sizes, steps, strict=True)
        ]
        plain = [1 if idle else step for idle, step in zip(is_idle, steps, strict=True)]
        op.attributes["static_strides"] = ir.DenseI64ArrayAttr.get(plain)
