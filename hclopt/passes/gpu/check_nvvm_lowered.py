from dataclasses import dataclass

from hclopt.ir.inventory import is_lowered_op
from hclopt.native.bindings import ir
from hclopt.passes import Pass
from hclopt.passes.lowering.leftovers import refuse_others
from hclopt.support.diagnostics import Report


def is_nvvm_op(name: str) -> bool:
    return is_lowered_op(name) or name.startswith("nvvm.") or name in ("gpu.launch_func", "gpu.binary")


@dataclass(frozen=True)
class CheckNvvmLowered(Pass):
    """Fail unless only the llvm and nvvm dialects are left, with the launches of kernels."""

    only_checks = True

    def run(self, root: ir.Operation, report: Report) -> None:
        refuse_others(root, is_nvvm_op, for_device=True)
