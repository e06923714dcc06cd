from collections.abc import Iterator
from dataclasses import dataclass

from hclopt.analysis.hardware import directives
from hclopt.hcl import streams
from hclopt.ir import ops
from hclopt.ir.inventory import find
from hclopt.native.bindings import ir
from hclopt.passes import Pass
from hclopt.passes.hardware import loops
from hclopt.passes.hardware.subject import Subject
from hclopt.support.diagnostics import Report


@dataclass(frozen=True)
class KeepVitisRules(Pass):
    """Check a design against the rules of Vitis HLS, and repair what has a safe repair. It follows prepare-hls."""

    def run(self, root: ir.Operation, report: Report) -> None:
        for top in list(_tops(root)):
            design = Subject(top, report)
            every = [op for function in design.functions() for op in ops.walk(function)]
            if any(len(region.blocks) > 1 for op in every for region in op.regions):
                continue  # No C++ can be written for it.
            is_concurrent = any(op.name in streams.DIRECTIONS or directives.is_region(op) for op in every)
            for op in every:
                if op.name == "memref.dealloc":
                    op.erase()
            if is_concurrent:
                from hclopt.passes.hardware import dataflow

                dataflow.repair(design)
            loops.bound_unrolled_loops(design)


def _tops(root: ir.Operation) -> Iterator[ir.Operation]:
    """The function that has been chosen, or else each one that nothing calls."""
    functions = [op for op in find(root, ("func.func",)) if ops.blocks(op)]
    if chosen := [op for op in functions if directives.TOP in op.attributes]:
        return iter(chosen)
    called = {ops.string_attribute(op, "callee") for op in ops.walk(root, ("func.call",))}
    return (op for op in functions if ops.symbol_name(op) not in called)
