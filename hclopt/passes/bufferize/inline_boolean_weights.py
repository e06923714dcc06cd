import math
from dataclasses import dataclass

from hclopt.ir.context import error_at
from hclopt.native.bindings import ir
from hclopt.passes import Pass
from hclopt.passes.bufferize import weights
from hclopt.support.diagnostics import Report


@dataclass(frozen=True)
class InlineBooleanWeights(Pass):
    """Spell out the resource blobs of i1, such as attention masks, which upstream cannot translate to LLVM IR."""

    def run(self, root: ir.Operation, report: Report) -> None:
        found = [(op, key, op.attributes[weights.HOLDERS[op.name]].type) for op, key in weights.holders(root)]
        booleans = [(op, key, type_) for op, key, type_ in found if str(type_.element_type) == "i1"]
        blobs = weights.blobs(root) if booleans else {}
        for op, key, type_ in (each for each in booleans if each[1] in blobs):
            rows = ["1" if byte else "0" for byte in bytes.fromhex(blobs[key].decode())]
            if len(rows) != math.prod(type_.shape):
                raise error_at(op, f"the resource '{key}' has {len(rows)} bytes, not one for each element of {type_}")
            for extent in reversed(type_.shape) if rows else ():
                rows = [f"[{','.join(rows[start : start + extent])}]" for start in range(0, len(rows), extent)]
            op.attributes[weights.HOLDERS[op.name]] = ir.Attribute.parse(f"dense<{''.join(rows)}> : {type_}")
