from dataclasses import dataclass

from hclopt.ir import weights
from hclopt.native.bindings import ir
from hclopt.passes import Pass
from hclopt.support.diagnostics import Report


@dataclass(frozen=True)
class InlineBooleanWeights(Pass):
    """Spell out the resource blobs of i1, such as attention masks, which upstream cannot translate to LLVM IR."""

    def run(self, root: ir.Operation, report: Report) -> None:
        import numpy as np

        for op, resource in weights.resources(root):
            if weights.is_boolean(resource) and (data := weights.blob(resource)):
                weights.check_size(op, resource)
                bits = np.packbits(np.frombuffer(data, np.uint8), bitorder="little")
                op.attributes[weights.HOLDERS[op.name]] = ir.Attribute.parse(
                    f'dense<"0x{bits.tobytes().hex()}"> : {resource.type}'
                )
