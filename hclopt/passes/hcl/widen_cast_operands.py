from dataclasses import dataclass

from hclopt.native.bindings import ir
from hclopt.passes import Pass
from hclopt.passes.hcl.sites import Sites
from hclopt.support.diagnostics import Report


@dataclass(frozen=True)
class WidenCastOperands(Pass):
    """Extend the operand of each sitofp and uitofp to the float's width. A wider one stays, since its bits matter."""

    def run(self, root: ir.Operation, report: Report) -> None:
        for op, build in Sites(root, ("arith.sitofp", "arith.uitofp")):
            source, width = op.operands[0], getattr(op.result.type, "width", 0)
            if isinstance(source.type, ir.IntegerType) and source.type.width < width:
                op.operands[0] = build.resize(source, width, signed=op.name == "arith.sitofp")
