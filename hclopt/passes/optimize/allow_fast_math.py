import functools
from dataclasses import dataclass

from hclopt.ir import ops
from hclopt.native.bindings import ir
from hclopt.passes import Pass
from hclopt.passes.fast_math.approximate_math import FORMULAS
from hclopt.support.diagnostics import Report

_FLAGS = {
    **dict.fromkeys(("arith.addf", "arith.subf", "arith.mulf"), "reassoc,contract"),
    "arith.cmpf": "reassoc",
    **dict.fromkeys(FORMULAS, "afn"),
}


@dataclass(frozen=True)
class AllowFastMath(Pass):
    """Let sums, products and searches for an extreme be reordered, multiply-adds be fused, and math be approximated."""

    def run(self, root: ir.Operation, report: Report) -> None:
        @functools.cache
        def widened(flags: ir.Attribute, more: str) -> ir.Attribute:
            return ir.Attribute.parse(f"{str(flags).removesuffix('>')},{more}>")

        for op in ops.walk(root, _FLAGS):
            op.attributes["fastmath"] = widened(op.attributes["fastmath"], _FLAGS[op.name])
