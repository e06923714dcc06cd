from dataclasses import dataclass

from hclopt.ir import ops
from hclopt.ir.builder import Builder
from hclopt.ir.upstream_passes import run_transform
from hclopt.native.bindings import ir
from hclopt.passes import Pass
from hclopt.support.diagnostics import Report

_DECOMPOSE = """
%softmaxes = transform.structured.match ops{["linalg.softmax"]} in %root : (!transform.any_op) -> !transform.any_op
%parts = transform.structured.decompose_interface %softmaxes : (!transform.any_op) -> !transform.any_op
"""


@dataclass(frozen=True)
class DecomposeSoftmax(Pass):
    """Expand linalg.softmax into linalg.generic ops on tensors."""

    def run(self, root: ir.Operation, report: Report) -> None:
        for op in ops.walk(root, ("linalg.softmax",)):
            if not op.results:
                _move_to_tensors(op)
        run_transform(root, _DECOMPOSE)


def _move_to_tensors(op: ir.Operation) -> None:
    """Upstream's decomposition assumes tensors."""
    source, target = op.operands
    tensor = ir.RankedTensorType.get(source.type.shape, source.type.element_type)
    Builder.before(op).snippet(
        f"""%view = bufferization.to_tensor %source restrict : {source.type} to {tensor}
        %result = linalg.softmax dimension({op.attributes["dimension"].value})
            ins(%view : {tensor}) outs(%view : {tensor}) -> {tensor}
        %buffer = bufferization.to_buffer %result read_only
            : {tensor} to {ir.MemRefType.get(tensor.shape, tensor.element_type)}
        memref.copy %buffer, %target : {ir.MemRefType.get(tensor.shape, tensor.element_type)} to {target.type}""",
        {"source": source, "target": target},
    )
    op.erase()
