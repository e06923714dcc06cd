from dataclasses import dataclass

from hclopt.ir import ops
from hclopt.ir.builder import CAST, Builder
from hclopt.ir.upstream_passes import run_passes
from hclopt.native.bindings import ir
from hclopt.passes import Pass
from hclopt.support.diagnostics import Report

_BARRIER = "hclopt.barrier"


@dataclass(frozen=True)
class FuseElementwise(Pass):
    """Fuse linalg ops as linalg-fuse-elementwise-ops does, but never so that an element is computed more than once."""

    def run(self, root: ir.Operation, report: Report) -> None:
        for op in ops.walk(root, ("linalg.generic",)):
            for slot, (operand, map_) in enumerate(zip(op.operands, op.attributes["indexing_maps"], strict=True)):
                maker = ops.defining_op(operand)
                if maker is not None and maker.name == "linalg.generic" and _repeats(map_.value):
                    # With a second operand, the cast cannot be folded away.
                    mark = {_BARRIER: ir.UnitAttr.get()}
                    op.operands[slot] = Builder.before(op).value(CAST, [operand, operand], operand.type, **mark)
        run_passes(root, "linalg-fuse-elementwise-ops", verify=False)
        for cast in ops.walk(root, (CAST,)):
            if _BARRIER in cast.attributes:
                ops.replace(cast, [cast.operands[0]])


def _repeats(map_: ir.AffineMap) -> bool:
    results = [result.maybe_downcast() for result in map_.results]
    return bool(len({each.position for each in results if isinstance(each, ir.AffineDimExpr)}) < map_.n_dims)
