from dataclasses import dataclass

from hclopt.hcl import dialect
from hclopt.ir import ops
from hclopt.ir.context import position
from hclopt.native.bindings import ir
from hclopt.passes import Pass
from hclopt.support.diagnostics import Diagnostic, HcloptError, Report


@dataclass(frozen=True)
class DropScheduleHints(Pass):
    """Remove handles, unused templates, and the schedule ops that mean nothing on a CPU. Refuse the other ones."""

    def run(self, root: ir.Operation, report: Report) -> None:
        templates = dialect.named("customization")
        refused = [op for op in ops.walk(root, dialect.with_role("schedule")) if ops.enclosing(op, templates) is None]
        if refused:
            help = "run the schedule pipeline first"
            raise HcloptError(
                Diagnostic(f"cannot lower the schedule op '{op.name}'", position(op.location), help=help)
                for op in refused
            )
        for op in ops.walk(root, templates):
            op.erase()
        for op in reversed(ops.walk(root, dialect.with_role("hint", "handle"))):
            if not any(map(ops.is_used, op.results)):
                op.erase()
