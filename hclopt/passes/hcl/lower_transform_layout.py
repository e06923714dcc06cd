import math
from dataclasses import dataclass

from hclopt.ir import ops
from hclopt.ir.builder import Builder
from hclopt.ir.context import error_at
from hclopt.native.bindings import ir
from hclopt.passes import Pass
from hclopt.passes.hcl import buffers
from hclopt.support.diagnostics import Report


@dataclass(frozen=True)
class LowerTransformLayout(Pass):
    """Turn allo.transform_layout into a loop that fills a fresh buffer."""

    def run(self, root: ir.Operation, report: Report) -> None:
        for op in ops.walk(root, ("allo.transform_layout",)):
            source, type_ = op.operands[0], op.result.type
            if not isinstance(source.type, ir.MemRefType) or not isinstance(type_, ir.MemRefType):
                raise error_at(op, f"cannot lower '{op.name}' on tensors", "only memrefs are lowered")
            offsets, sizes, strides = (list(op.attributes[name]) for name in ("offsets", "sizes", "strides"))
            outer = Builder.before(op)
            result = buffers.allocate(outer, type_)
            build, step = outer.loop(outer.index(0), outer.index(math.prod(sizes)))
            flat = build.index(sum(offset * stride for offset, stride in zip(offsets, strides, strict=True)))
            for index, stride in zip(_digits(build, step, sizes), strides, strict=True):
                flat = build.arith("addi", flat, build.arith("muli", index, build.index(stride)))
            element = build.value("memref.load", [source, *_digits(build, flat, source.type.shape)], type_.element_type)
            build.op("memref.store", [element, result, *_digits(build, step, type_.shape)])
            ops.replace(op, [result])
            buffers.free_if_local(result)


def _digits(build: Builder, flat: ir.Value, shape: list[int]) -> list[ir.Value]:
    """The row-major indices of a flat position."""
    return [
        build.arith("remui", build.arith("divui", flat, build.index(math.prod(shape[d + 1 :]))), build.index(extent))
        for d, extent in enumerate(shape)
    ]
