"""Makes loops and branches carry more values."""

from collections.abc import Sequence

from hclopt.ir import ops
from hclopt.ir.builder import Builder, segments
from hclopt.native.bindings import ir

COUNTED = ("affine.for", "scf.for")
BRANCHES = ("affine.if", "scf.if")
IN_TURN = (*COUNTED, *BRANCHES, "scf.while")
"""The ops whose regions run on one thread, and can hand values on."""
LOOPS = (*COUNTED, "affine.parallel", "scf.parallel")
ALL_LOOPS = (*LOOPS, "scf.while")


def with_more_results(op: ir.Operation, types: Sequence[ir.Type], initial: Sequence[ir.Value]) -> ir.Operation:
    """Replaces `op`. The blocks of a loop get an argument for each, and all terminators are left to `hand_on`."""
    attributes, own = ops.attributes(op), len(op.results)
    if op.name == "affine.for":
        lows, highs, carried = attributes["operandSegmentSizes"]
        attributes |= segments(lows, highs, carried + len(types))
    operands, results = [*op.operands, *initial], [*op.results.types, *types]
    new = Builder.before(op).op(op.name, operands, results, regions=len(op.regions), **attributes)
    for old_region, region in zip(op.regions, new.regions, strict=True):
        if len(old_region.blocks):
            old_region.blocks[0].append_to(region)
        else:
            Builder.at_end(region.blocks.append(), op.location).op(op.name.replace(".if", ".yield"))
        for value in initial:
            region.blocks[0].add_argument(value.type, op.location)
    ops.replace(op, list(new.results)[:own])
    return new


def hand_on(block: ir.Block, values: Sequence[ir.Value]) -> None:
    ending = ops.terminator(block)
    ops.with_operands(ending, [*ending.operands, *values])
