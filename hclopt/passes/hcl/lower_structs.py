from dataclasses import dataclass

from hclopt.hcl import dialect, types
from hclopt.ir import ops
from hclopt.ir.builder import integer
from hclopt.ir.context import error_at
from hclopt.native.bindings import ir
from hclopt.passes import Pass
from hclopt.passes.hcl import packing
from hclopt.passes.hcl.integers import Integers
from hclopt.passes.hcl.sites import Sites
from hclopt.support.diagnostics import Report

_OPS = dialect.named("struct_construct", "struct_get", "int_to_struct")


@dataclass(frozen=True)
class LowerStructs(Pass):
    """Turn each struct into one integer that holds its fields, the first in the lowest bits.

    An integer can go wherever a struct can: into buffers, views, calls and loops.
    """

    is_local = True

    def run(self, root: ir.Operation, report: Report) -> None:
        layouts: dict[ir.Type, list[int]] = {}
        sites, offsets_of = Sites(root, _OPS), {}
        for op in sites.named:
            struct = (op.operands[0] if op.name.endswith("get") else op.result).type
            if struct not in layouts:
                layouts[struct] = _offsets(op, struct)
            offsets_of[op.result] = layouts[struct]
        sites.replace_stand_ins(_as_integer)
        for op, build in sites:
            ops.replace(op, [_lower(build, op, offsets_of[op.result])])


def _as_integer(type_: ir.Type) -> ir.Type:
    is_struct = isinstance(types.described(type_), types.Struct)
    return integer(bits) if is_struct and (bits := packing.bit_count(type_)) else type_


def _offsets(op: ir.Operation, struct: ir.Type) -> list[int]:
    """Where each field starts, and where the last ends."""
    offsets, described = [0], types.described(struct)
    if isinstance(described, types.Struct):
        for field in described.fields:
            if not (bits := packing.bit_count(field)):
                raise error_at(op, f"cannot lower {struct}: a field of type {field} has no fixed size")
            offsets.append(offsets[-1] + bits)
    return offsets


def _lower(build: Integers, op: ir.Operation, offsets: list[int]) -> ir.Value:
    if op.name.endswith("int_to_struct"):
        return build.resize(build.signless(op.operands[0]), offsets[-1])
    if op.name.endswith("struct_get"):
        index = op.attributes["index"].value
        bits = build.scale(op.operands[0], -offsets[index], offsets[index + 1] - offsets[index])
        return packing.unpack(build, bits, op.result.type)
    fields = zip(op.operands, offsets, strict=False)
    whole, *others = (build.scale(packing.pack(build, value), offset, offsets[-1]) for value, offset in fields)
    for part in others:
        whole = build.arith("ori", whole, part)
    return whole
