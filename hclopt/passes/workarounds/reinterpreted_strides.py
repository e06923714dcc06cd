"""A reinterpret_cast to its source's type is folded away, even where the strides that it sets are not in that type."""

from hclopt.ir import addresses, layouts
from hclopt.ir.builder import Builder
from hclopt.ir.inventory import Inventory


def apply(inventory: Inventory) -> None:
    for op in inventory.all("memref.reinterpret_cast"):
        source, type_ = op.operands[0], op.result.type
        strides, offset = layouts.strides_and_offset(type_) or ([], 0)
        if None in (*strides, offset) and type_.has_static_shape and layouts.is_strided(source.type):
            op.operands[0] = addresses.metadata(Builder.before(op), source).base
