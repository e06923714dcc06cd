from dataclasses import dataclass

from hclopt.ir import ops
from hclopt.ir.builder import Builder, segments
from hclopt.native.bindings import ir
from hclopt.passes import Pass
from hclopt.support.diagnostics import Report


@dataclass(frozen=True)
class CopySharedTensors(Pass):
    """Give each bufferization.to_tensor without `restrict` a copy of its buffer.

    One-shot bufferization rejects such an op, since the buffer may change while the tensor is in use.
    """

    def run(self, root: ir.Operation, report: Report) -> None:
        for op in ops.walk(root, ("bufferization.to_tensor",)):
            shared = op.operands[0]
            if "restrict" in op.attributes or not isinstance(shared.type, ir.MemRefType):
                continue
            build = Builder.before(op)
            extents = [build.extent(shared, d) for d in range(shared.type.rank) if shared.type.is_dynamic_dim(d)]
            plain = ir.MemRefType.get(shared.type.shape, shared.type.element_type, None, shared.type.memory_space)
            copy = build.value("memref.alloc", extents, plain, **segments(len(extents), 0))
            build.op("memref.copy", [shared, copy])
            op.operands[0] = copy
            op.attributes["restrict"] = op.attributes["writable"] = ir.UnitAttr.get()
