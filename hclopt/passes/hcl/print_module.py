from dataclasses import dataclass

from hclopt.ir import printing
from hclopt.ir.inventory import Inventory
from hclopt.native.bindings import ir
from hclopt.passes import Pass
from hclopt.support import files
from hclopt.support.diagnostics import HcloptError, Report


@dataclass(frozen=True)
class PrintModule(Pass):
    """Print a lowered module on standard output, as hcl-opt does before it runs one."""

    only_checks = True

    def run(self, root: ir.Operation, report: Report) -> None:
        if not Inventory(root).is_lowered():
            raise HcloptError("print-module needs a module in the llvm dialect", help="run lower-llvm first")
        files.write("-", printing.text(root) + b"\n")
