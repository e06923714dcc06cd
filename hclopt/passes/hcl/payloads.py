"""Allo does not cast what it puts into a stream. It leaves that to C++, whose conversions these are."""

import functools

from hclopt.hcl import signedness, streams, types
from hclopt.ir import sizes
from hclopt.ir.builder import integer
from hclopt.ir.inventory import find
from hclopt.native.bindings import ir
from hclopt.passes.hcl import buffers
from hclopt.passes.hcl.integers import Integers


def convert_all(root: ir.Operation) -> None:
    """Gives each put the element type of its stream. Casts of fixed point are left to be lowered."""
    for put in find(root, streams.CONVERTING_PUTS):
        value, element = put.operands[1], types.element_of(streams.payload_of(put))
        if types.element_of(value.type) == element:
            continue
        convert = functools.partial(_convert, target=element, unsigned=signedness.recorded_as_unsigned(put))
        if isinstance(value.type, ir.MemRefType):
            block = ir.MemRefType.get(value.type.shape, element)
            put.operands[1] = buffers.converted_copy(Integers(put), value, block, convert)
            Integers.after(put).op("memref.dealloc", [put.operands[1]])
        else:
            put.operands[1] = convert(Integers(put), value)


def _convert(build: Integers, value: ir.Value, target: ir.Type, unsigned: bool) -> ir.Value:
    source, result = streams.number_kind(value.type), streams.number_kind(target)
    if "fixed" in (source, result):
        recorded = {"signedness": ir.StringAttr.get("u" if unsigned else "s")} if source == "int" else {}
        return build.value(f"allo.{source}_to_{result}", [value], target, **recorded)
    if source == result == "float":
        # Two types of one width, such as f16 and bf16, have no cast between them.
        wide = ir.F64Type.get() if value.type.width == target.width else target
        return build.resize_float(build.resize_float(value, wide), target)
    if result == "float":
        return build.value("arith.uitofp" if unsigned else "arith.sitofp", [build.signless(value)], target)
    # One more bit holds the whole range of a signed stream and of an unsigned one.
    whole = build.value("arith.fptosi", [value], integer(sizes.bits(target) + 1)) if source == "float" else value
    return build.as_type(build.resize(build.signless(whole), sizes.bits(target), not unsigned), target)
