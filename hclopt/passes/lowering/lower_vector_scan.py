from dataclasses import dataclass

from hclopt.ir import ops
from hclopt.ir.inventory import find
from hclopt.ir.upstream_passes import run_transform
from hclopt.native.bindings import ir
from hclopt.passes import Pass
from hclopt.support.diagnostics import Report


@dataclass(frozen=True)
class LowerVectorScan(Pass):
    """Expand vector.scan into slices and arithmetic."""

    def run(self, root: ir.Operation, report: Report) -> None:
        for function in find(root, ("func.func",)):
            if ops.walk(function, ("vector.scan",)):
                run_transform(
                    function,
                    "transform.apply_patterns to %root { transform.apply_patterns.vector.lower_scan } "
                    ": !transform.any_op",
                )
