"""What the forms of `--emit` that describe hardware share: the top function, and the passes that prepare it."""

from hclopt.analysis.hardware import directives
from hclopt.hcl import dialect, streams
from hclopt.ir import ops
from hclopt.native.bindings import ir
from hclopt.passes.dataflow.design import designs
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


def identity(creator: ir.Operation) -> tuple[str, str]:
    """What a stream keeps through the passes, and so tells which it was before them."""
    return streams.name_of(creator), str(creator.location)


def copy_depths(repaired: ir.Operation, original: ir.Operation) -> None:
    """A design whose streams had to be deepened may not run to its end as it was written."""
    depths = {
        identity(op): streams.depth_of(streams.created_type(op)) or 0
        for op in ops.walk(repaired, streams.CREATORS)
        if streams.is_creator(op)
    }
    for family in (family for each in (designs(original) if depths else ()) for family in each.families):
        for op in family.creators:
            if (declared := streams.depth_of(streams.created_type(op))) and depths.get(identity(op), 0) > declared:
                family.set_depth(depths[identity(op)])
