from dataclasses import dataclass

from hclopt.ir import effects, ops
from hclopt.ir.accesses import access_of
from hclopt.ir.builder import Builder
from hclopt.ir.upstream_passes import run_passes
from hclopt.native.bindings import ir
from hclopt.passes import Pass
from hclopt.support.diagnostics import Report


@dataclass(frozen=True)
class CheckAccesses(Pass):
    """Make the program stop at an access that is out of range. This is what --check-bounds runs.

    Upstream's generate-runtime-verification covers memref, tensor and linalg ops, but not affine or vector ones.
    """

    def run(self, root: ir.Operation, report: Report) -> None:
        for op in ops.walk(root, (*effects.LOADS, *effects.STORES)):
            if not op.name.startswith("memref."):
                _guard(op)
        run_passes(root, "generate-runtime-verification{verbose-level=0}")


def _guard(op: ir.Operation) -> None:
    build, access = Builder.before(op), access_of(op)
    buffer, indices, moved = access.buffer, access.indices(build), access.value.type
    lanes = list(moved.shape) if moved != buffer.type.element_type else []
    spans = [1] * (len(indices) - len(lanes)) + lanes
    for dimension, (first, span) in enumerate(zip(indices, spans[len(spans) - len(indices) :], strict=True)):
        extent = build.extent(buffer, dimension)
        # Unsigned, so that a negative index is too large.
        inside = [build.compare("ult", build.arith("addi", first, build.index(n)), extent) for n in {0, span - 1}]
        message = ir.StringAttr.get(f"out-of-bounds access in dimension {dimension}")
        build.op("cf.assert", [build.arith("andi", inside[0], inside[-1])], msg=message)
