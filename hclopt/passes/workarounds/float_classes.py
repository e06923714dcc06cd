"""Upstream has no conversion for math.isinf and math.isnormal, and then fails on them."""

from hclopt.ir import ops
from hclopt.ir.builder import Builder, integer
from hclopt.ir.inventory import Inventory
from hclopt.native.bindings import ir

# The bits of llvm.is.fpclass, for both signs.
_CLASSES = {"math.isinf": 0b1000000100, "math.isnormal": 0b0100001000}


def apply(inventory: Inventory) -> None:
    for op in inventory.all(*_CLASSES):
        classes = ir.IntegerAttr.get(integer(32), _CLASSES[op.name])
        ops.replace(
            op, [Builder.before(op).value("llvm.intr.is.fpclass", list(op.operands), op.result.type, bit=classes)]
        )
