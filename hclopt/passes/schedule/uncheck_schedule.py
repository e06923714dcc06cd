from dataclasses import dataclass

from hclopt.hcl import dialect
from hclopt.ir import ops
from hclopt.native.bindings import ir
from hclopt.passes import Pass
from hclopt.passes.schedule.step import UNCHECKED
from hclopt.support.diagnostics import Report


@dataclass(frozen=True)
class UncheckSchedule(Pass):
    """Mark the schedule ops `unchecked`, so that they are applied even where their legality cannot be decided."""

    def run(self, root: ir.Operation, report: Report) -> None:
        for op in ops.walk(root, dialect.with_role("schedule")):
            op.attributes[UNCHECKED] = ir.UnitAttr.get()
