from dataclasses import dataclass

from hclopt.hcl import types
from hclopt.hcl.partitions import without_partition
from hclopt.ir.retype import retype
from hclopt.native.bindings import ir
from hclopt.passes import Pass
from hclopt.support.diagnostics import Report


@dataclass(frozen=True)
class DropPartitions(Pass):
    """Remove the layout maps that split an array into banks. Any other layout stays."""

    def run(self, root: ir.Operation, report: Report) -> None:
        retype(root, types.everywhere(without_partition))
