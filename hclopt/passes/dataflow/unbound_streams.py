from dataclasses import dataclass

from hclopt.hcl import streams
from hclopt.ir import ops
from hclopt.native.bindings import ir
from hclopt.passes import Pass
from hclopt.support.diagnostics import Report

UNBOUNDED = "hclopt.unbounded_streams"


@dataclass(frozen=True)
class UnboundStreams(Pass):
    """Mark the module, so that lower-streams lifts every depth. This is what --unbounded-streams runs."""

    def run(self, root: ir.Operation, report: Report) -> None:
        if any(map(streams.is_creator, ops.walk(root, streams.CREATORS))):
            root.attributes[UNBOUNDED] = ir.UnitAttr.get()
