from dataclasses import dataclass

from hclopt.ir.inventory import is_lowered_op
from hclopt.native.bindings import ir
from hclopt.passes import Pass
from hclopt.passes.lowering.leftovers import refuse_others
from hclopt.support.diagnostics import Report


@dataclass(frozen=True)
class CheckLowered(Pass):
    """Fail unless only the llvm dialect is left. Upstream's conversions succeed even when they leave ops behind."""

    only_checks = True

    def run(self, root: ir.Operation, report: Report) -> None:
        refuse_others(root, is_lowered_op)
