from dataclasses import dataclass

from hclopt.diagnostics import Report
from hclopt.hcl import types
from hclopt.hcl.partitions import without_partition
from hclopt.ir.bindings import ir
from hclopt.ir.retype import retype
from hclopt.passes import Pass


@dataclass(frozen=True)
class DropPartitions(Pass):
    """Remove the layout maps that split an array into banks. Any other layout stays."""

    def run(self, root: ir.Operation, report: Report) -> None:
        retype(root, types.everywhere(without_partition))
