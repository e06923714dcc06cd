from dataclasses import dataclass

from hclopt.ir import ops
from hclopt.native.bindings import ir
from hclopt.passes import Pass
from hclopt.support.diagnostics import Report


@dataclass(frozen=True)
class AllowFastMath(Pass):
    """Let sums and products of reals be reassociated, and fused into multiply-adds. NaN keeps its rules."""

    def run(self, root: ir.Operation, report: Report) -> None:
        for op in ops.walk(root, ("arith.addf", "arith.subf", "arith.mulf")):
            flags = str(op.attributes["fastmath"]).removeprefix("#arith.fastmath<").removesuffix(">")
            op.attributes["fastmath"] = ir.Attribute.parse(f"#arith.fastmath<{flags},reassoc,contract>")
