"""Upstream expands math.clampf with its bounds the wrong way round, so that it always gives the upper one."""

from hclopt.ir import ops
from hclopt.ir.builder import Builder
from hclopt.ir.inventory import Inventory


def apply(inventory: Inventory) -> None:
    for op in inventory.all("math.clampf"):
        build, (real, lowest, highest) = Builder.before(op), op.operands
        ops.replace(op, [build.arith("maximumf", build.arith("minimumf", real, highest), lowest)])
