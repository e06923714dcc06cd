from dataclasses import dataclass

from hclopt.ir import ops
from hclopt.ir.builder import Builder, segments
from hclopt.native.bindings import ir
from hclopt.passes import Pass
from hclopt.support.diagnostics import Report

BRANCHES = ("scf.if", "affine.if", "scf.index_switch")


@dataclass(frozen=True)
class CopyYieldedTensors(Pass):
    """Have a branch yield a copy of a tensor from outside it, since hardware has no pointer to say which was chosen."""

    def run(self, root: ir.Operation, report: Report) -> None:
        for end in (ops.terminator(block) for op in ops.walk(root, BRANCHES) for block in ops.blocks(op)):
            for slot, value in enumerate(list(end.operands)):
                maker = ops.defining_op(value)
                if isinstance(value.type, ir.RankedTensorType) and (maker is None or maker.block != end.block):
                    build = Builder.before(end)
                    end.operands[slot] = build.value(
                        "bufferization.alloc_tensor", [value], value.type, **segments(0, 1, 0)
                    )
