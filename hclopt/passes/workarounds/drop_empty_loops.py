from dataclasses import dataclass

from hclopt.ir import ops
from hclopt.native.bindings import ir
from hclopt.passes import Pass
from hclopt.support.diagnostics import Report


@dataclass(frozen=True)
class DropEmptyLoops(Pass):
    """Remove each affine.for whose constant bounds leave no iteration. canonicalize can abort on what is inside one."""

    anchor = "any"

    def run(self, root: ir.Operation, report: Report) -> None:
        # Inner loops come first, so that none is visited after its parent has gone.
        for loop in reversed(ops.walk(root, ("affine.for",))):
            starts, ends = (_constants(loop.attributes[name].value) for name in ("lowerBoundMap", "upperBoundMap"))
            if starts and ends and max(starts) >= min(ends):
                ops.replace(loop, list(loop.operands)[len(loop.operands) - len(loop.results) :])


def _constants(bound: ir.AffineMap) -> list[int]:
    results = (result.maybe_downcast() for result in bound.results)
    return [result.value for result in results if isinstance(result, ir.AffineConstantExpr)]
