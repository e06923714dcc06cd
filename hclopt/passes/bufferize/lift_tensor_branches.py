from dataclasses import dataclass

from hclopt.ir import ops
from hclopt.ir.builder import Builder
from hclopt.ir.context import error_at
from hclopt.ir.upstream_passes import run_passes
from hclopt.native.bindings import ir
from hclopt.passes import Pass
from hclopt.passes.workarounds.simplify import SIMPLIFY
from hclopt.support.diagnostics import Report

BRANCHES = ("cf.br", "cf.cond_br", "cf.switch")


@dataclass(frozen=True)
class LiftTensorBranches(Pass):
    """In functions that use tensors, turn branches between blocks into scf ops.

    One-shot bufferization misses the conflict when one block overwrites a tensor that is another block's argument.
    """

    def run(self, root: ir.Operation, report: Report) -> None:
        for function in ops.walk(root, ("func.func",)):
            if not ops.walk(function, BRANCHES) or not _uses_tensors(function):
                continue
            # Lifting rejects unreachable blocks, which simplifying removes.
            run_passes(function, f"{SIMPLIFY},lift-cf-to-scf", verify=False)
            if left := ops.walk(function, BRANCHES):
                message = "cannot bufferize tensors across this branch"
                raise error_at(left[0], message, help="end every path through the function with a return")
            for poison in ops.walk(function, ("ub.poison",)):
                if isinstance(type_ := poison.result.type, ir.RankedTensorType):
                    build = Builder.before(poison)
                    extents = [build.index(0) for d in range(type_.rank) if type_.is_dynamic_dim(d)]
                    ops.replace(poison, [build.value("tensor.empty", extents, type_)])


def _uses_tensors(function: ir.Operation) -> bool:
    return any(ops.is_tensor(value.type) for op in ops.walk(function) for value in op.operands)
