from dataclasses import dataclass

from hclopt.ir import ops
from hclopt.ir.builder import Builder
from hclopt.native.bindings import ir
from hclopt.passes import Pass
from hclopt.passes.workarounds.combining import combiner
from hclopt.support.diagnostics import Report


@dataclass(frozen=True)
class ExpandEmptyReductions(Pass):
    """Turn a vector.multi_reduction over no dimension into arith. Upstream's folding forgets its accumulator."""

    anchor = "any"

    def run(self, root: ir.Operation, report: Report) -> None:
        for op in ops.walk(root, ("vector.multi_reduction",)):
            if op.result.type != op.operands[0].type:
                continue
            (source, accumulator), parent = op.operands, op.parent.operation
            whole = parent if parent.name == "vector.mask" else op
            build = Builder.before(whole)
            combined = build.arith(combiner(op, source.type.element_type), accumulator, source)
            if whole is parent:
                combined = build.select(parent.operands[0], combined, accumulator)
            ops.replace(whole, [combined])
