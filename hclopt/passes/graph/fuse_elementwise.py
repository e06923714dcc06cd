from dataclasses import dataclass, field

from hclopt.ir import effects, ops
from hclopt.ir.upstream_passes import run_passes
from hclopt.native.bindings import ir
from hclopt.passes import Pass
from hclopt.passes.workarounds import fences, partial_writes
from hclopt.support.diagnostics import Report

_BARRIER = "hclopt.barrier"


@dataclass(frozen=True)
class FuseElementwise(Pass):
    """Fuse linalg ops as linalg-fuse-elementwise-ops does, but never so that an element is computed more than once."""

    always: bool = field(default=False, metadata={"help": "Also where that computes an element again"})

    def run(self, root: ir.Operation, report: Report) -> None:
        for op in ops.walk(root, ("linalg.generic",)):
            for slot, (operand, map_) in enumerate(zip(op.operands, op.attributes["indexing_maps"], strict=True)):
                maker = ops.defining_op(operand)
                if maker is not None and maker.name == "linalg.generic" and _repeats(map_.value) and not self.always:
                    fences.fence_operand(op, slot, _BARRIER)
            if not all(map(_can_move, ops.walk(op)[1:])):
                # Upstream would move its loads behind a later store.
                for user, number in [use for result in op.results for use in ops.uses(result)]:
                    fences.fence_operand(user, number, _BARRIER)
            if len(op.results):
                partial_writes.read_inits(op, _BARRIER, even_if_read=True)
        for op in ops.walk(root, ("bufferization.to_buffer",)):
            # Folded into a to_tensor, it would no longer show bufferization that the tensor is read.
            fences.fence_operand(op, 0, _BARRIER)
        run_passes(root, "linalg-fuse-elementwise-ops", verify=False)
        for barrier in fences.marked(root, _BARRIER):
            fences.drop(barrier)


def _can_move(op: ir.Operation) -> bool:
    is_control = op.name in (*effects.STRUCTURED, *effects.TERMINATORS, "cf.assert")
    return is_control or effects.is_pure(op) or op.name.startswith("sparse_tensor.")


def _repeats(map_: ir.AffineMap) -> bool:
    results = [result.maybe_downcast() for result in map_.results]
    return bool(len({each.position for each in results if isinstance(each, ir.AffineDimExpr)}) < map_.n_dims)
