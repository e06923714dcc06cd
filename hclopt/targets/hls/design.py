"""What the forms of `--emit` that describe hardware share: the top function, and the passes that prepare it."""

from hclopt.analysis.hardware import directives
from hclopt.hcl import dialect
from hclopt.ir import ops
from hclopt.native.bindings import ir
from hclopt.runtime import entry

LOWERING = "prepare-hls,keep-vitis-rules"


def choose_top(root: ir.Operation, wanted: str | None) -> ir.Operation:
    """Marks the function, so that passes keep it and its ports."""
    top = entry.find_function(root, wanted)
    if "sym_visibility" in top.attributes:
        del top.attributes["sym_visibility"]
    for mark in (directives.TOP, dialect.KEEP_SIGNATURE):
        top.attributes[mark] = ir.UnitAttr.get()
    entry.protect_tensors(top, [ops.is_tensor(value.type) for value in ops.body(top).arguments])
    return top
