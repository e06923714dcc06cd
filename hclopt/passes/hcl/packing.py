"""Any value as one integer, and back. A struct is its fields side by side, the first in the lowest bits."""

import math

from hclopt.hcl import types
from hclopt.ir import sizes
from hclopt.ir.builder import integer, segments
from hclopt.native.bindings import ir
from hclopt.passes.hcl.integers import Integers


def bit_count(type_: ir.Type) -> int | None:
    """The packed size, or None for a type that cannot be packed."""
    described = types.described(type_)
    if isinstance(described, types.Fixed):
        return described.width
    if isinstance(described, types.Struct):
        counts = [bit_count(field) for field in described.fields]
        return None if None in counts else sum(filter(None, counts))
    if isinstance(type_, ir.IntegerType | ir.IndexType | ir.FloatType):
        return sizes.bits(type_)
    if isinstance(type_, ir.MemRefType):
        return 8 * sizes.descriptor_bytes(type_.rank)  # The field holds the descriptor.
    if isinstance(type_, ir.ComplexType):
        return 2 * sizes.bits(type_.element_type)
    if isinstance(type_, ir.VectorType) and type_.rank == 1 and not type_.scalable:
        return int(math.prod(type_.shape) * sizes.bits(type_.element_type))
    return None


def pack(build: Integers, value: ir.Value) -> ir.Value:
    type_ = value.type
    if isinstance(type_, ir.IntegerType | ir.IndexType):
        return build.signless(value)
    return _reinterpret(build, value, integer(bit_count(type_) or 0))


def unpack(build: Integers, bits: ir.Value, type_: ir.Type) -> ir.Value:
    if isinstance(type_, ir.IntegerType | ir.IndexType):
        return build.as_type(bits, type_)
    return _reinterpret(build, bits, type_)


def _reinterpret(build: Integers, value: ir.Value, type_: ir.Type) -> ir.Value:
    if types.described(type_) or types.described(value.type):
        return build.cast(value, type_)  # The type is going to become that very integer.
    if isinstance(type_, ir.FloatType) or isinstance(value.type, ir.FloatType):
        return build.value("arith.bitcast", [value], type_)
    # Other types go through memory. Both cells have the same descriptor, so the cast between them cancels.
    cell = build.value("memref.alloca", [], ir.MemRefType.get([], value.type), **segments(0, 0), alignment=_aligned())
    build.op("memref.store", [value, cell])
    return build.value("memref.load", [build.cast(cell, ir.MemRefType.get([], type_))], type_)


def _aligned() -> ir.Attribute:
    return ir.IntegerAttr.get(integer(64), 64)
