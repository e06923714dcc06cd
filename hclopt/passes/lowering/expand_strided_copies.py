from dataclasses import dataclass

from hclopt.ir import ops
from hclopt.ir.builder import Builder
from hclopt.ir.layouts import has_identity_layout
from hclopt.native.bindings import ir
from hclopt.passes import Pass
from hclopt.support.diagnostics import Report


@dataclass(frozen=True)
class ExpandStridedCopies(Pass):
    """Turn a memref.copy between buffers with layouts into loops.

    Upstream calls memrefCopy instead, which ties an object file to MLIR's runtime library and takes stack each time.
    """

    def run(self, root: ir.Operation, report: Report) -> None:
        for op in ops.walk(root, ("memref.copy",)):
            source, target = op.operands
            types = (source.type, target.type)
            if all(isinstance(t, ir.MemRefType) for t in types) and not all(map(has_identity_layout, types)):
                _expand(op, source, target)


def _expand(op: ir.Operation, source: ir.Value, target: ir.Value) -> None:
    build, indices = Builder.before(op).each_element(source)
    element = build.value("memref.load", [source, *indices], source.type.element_type)
    build.op("memref.store", [element, target, *indices])
    op.erase()
