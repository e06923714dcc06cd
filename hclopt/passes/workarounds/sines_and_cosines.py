"""LLVM can abort on the sincos of a vector, and HLS has no such op."""

from hclopt.ir import ops
from hclopt.ir.builder import Builder
from hclopt.ir.inventory import Inventory


def apply(inventory: Inventory) -> None:
    for op in inventory.all("math.sincos"):
        build, (angle,), flags = Builder.before(op), op.operands, ops.attributes(op)
        ops.replace(op, [build.value(name, [angle], angle.type, **flags) for name in ("math.sin", "math.cos")])
