from dataclasses import dataclass

from hclopt.diagnostics import Report
from hclopt.ir import ops
from hclopt.ir.bindings import ir
from hclopt.ir.builder import CAST
from hclopt.ir.inventory import count_ops, is_lowered_op
from hclopt.passes import Pass
from hclopt.passes.lowering.leftovers import refusal


@dataclass(frozen=True)
class CheckLowered(Pass):
    """Fail unless only the llvm dialect is left. Upstream's conversions succeed even when they leave ops behind."""

    only_checks = True

    def run(self, root: ir.Operation, report: Report) -> None:
        if names := {name for name in count_ops(root) if not is_lowered_op(name)}:
            # Casts and terminators are left only because of the other ops, if there are any.
            causes = {name for name in names if name != CAST and not name.endswith((".yield", ".return"))}
            raise refusal(ops.walk(root, causes or names))
