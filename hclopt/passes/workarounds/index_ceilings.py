"""Upstream folds and lowers index.ceildivs by negating a negative dividend, which overflows for the lowest index."""

from hclopt.ir import ops
from hclopt.ir.builder import Builder
from hclopt.ir.inventory import Inventory


def apply(inventory: Inventory) -> None:
    for op in inventory.all("index.ceildivs"):
        build, (dividend, divisor) = Builder.before(op), op.operands
        quotient, rest = build.arith("divsi", dividend, divisor), build.arith("remsi", dividend, divisor)
        zero = build.index(0)
        # The quotient was rounded down exactly when something is left that has the divisor's sign.
        signs_agree = build.compare("sge", build.arith("xori", rest, divisor), zero)
        is_low = build.arith("andi", signs_agree, build.compare("ne", rest, zero))
        ops.replace(op, [build.select(is_low, build.arith("addi", quotient, build.index(1)), quotient)])
