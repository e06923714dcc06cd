from dataclasses import dataclass

from hclopt.ir import ops
from hclopt.native.bindings import ir
from hclopt.passes import Pass
from hclopt.support.diagnostics import Report

MANUAL = "bufferization.manual_deallocation"
USER_RESULTS = "hclopt.user_results"
ALLOCATIONS = ("memref.alloc", "bufferization.clone")


@dataclass(frozen=True)
class MarkUserBuffers(Pass):
    """Before bufferization, mark the buffers that the program manages itself, for free-temporaries to leave alone."""

    def run(self, root: ir.Operation, report: Report) -> None:
        for op in ops.walk(root, ("func.func", *ALLOCATIONS)):
            if op.name != "func.func":
                op.attributes[MANUAL] = ir.UnitAttr.get()
            elif any(map(ops.is_buffer, ops.function_type(op).results)):
                op.attributes[USER_RESULTS] = ir.UnitAttr.get()
