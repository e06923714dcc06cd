import functools
from dataclasses import dataclass

from hclopt.ir import ops
from hclopt.native.bindings import ir
from hclopt.passes import Pass
from hclopt.support.diagnostics import Report


@dataclass(frozen=True)
class AllowFastMath(Pass):
    """Let sums and products of reals be reassociated, and fused into multiply-adds. NaN keeps its rules."""

    def run(self, root: ir.Operation, report: Report) -> None:
        @functools.cache
        def widened(flags: ir.Attribute) -> ir.Attribute:
            return ir.Attribute.parse(f"{str(flags).removesuffix('>')},reassoc,contract>")

        for op in ops.walk(root, ("arith.addf", "arith.subf", "arith.mulf")):
            op.attributes["fastmath"] = widened(op.attributes["fastmath"])
