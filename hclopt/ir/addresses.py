"""Builds the ops that say where a strided buffer's elements lie."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from hclopt.ir.builder import Builder, segments
from hclopt.native.bindings import ir


class Metadata(NamedTuple):
    base: ir.Value
    offset: ir.Value
    sizes: Sequence[ir.Value]
    strides: Sequence[ir.Value]


def element_bytes(type_: ir.Type) -> int | None:
    """From one element of a buffer to the next. None for a type that is no number, nor made of numbers."""
    if isinstance(type_, ir.ComplexType):
        return 2 * part if (part := element_bytes(type_.element_type)) else None
    if isinstance(type_, ir.VectorType):
        *outer, lanes = type_.shape or [1]
        return math.prod(outer) * _padded(lanes * getattr(type_.element_type, "width", 64))
    if not isinstance(type_, ir.IntegerType | ir.FloatType | ir.IndexType):
        return None
    width = getattr(type_, "width", 64)
    return _padded(width) if width <= 128 else -(-width // 128) * 16


def _padded(bits: int) -> int:
    """LLVM pads to a power of two."""
    return 1 << max((bits + 7) // 8 - 1, 0).bit_length()


def metadata(build: Builder, buffer: ir.Value) -> Metadata:
    type_ = buffer.type
    base_type = ir.MemRefType.get([], type_.element_type, None, type_.memory_space)
    results = [base_type, *[ir.IndexType.get()] * (1 + 2 * type_.rank)]
    base, offset, *rest = build.op("memref.extract_strided_metadata", [buffer], results).results
    return Metadata(base, offset, rest[: type_.rank], rest[type_.rank :])


def offset_of(build: Builder, parts: Metadata, indices: Sequence[ir.Value]) -> ir.Value:
    """In elements, from the base."""
    offset, no_wrap = parts.offset, ir.Attribute.parse("#arith.overflow<nsw>")
    for index, stride in zip(indices, parts.strides, strict=True):
        step = build.value("arith.muli", [index, stride], index.type, overflowFlags=no_wrap)
        offset = build.value("arith.addi", [offset, step], index.type, overflowFlags=no_wrap)
    return offset


def cell_at(build: Builder, base: ir.Value, offset: ir.Value) -> ir.Value:
    """A view of one element."""
    dynamic, nothing = ir.ShapedType.get_dynamic_stride_or_offset(), ir.DenseI64ArrayAttr.get([])
    return build.value(
        "memref.reinterpret_cast",
        [base, offset],
        ir.MemRefType.get([], base.type.element_type, ir.StridedLayoutAttr.get(dynamic, []), base.type.memory_space),
        static_offsets=ir.DenseI64ArrayAttr.get([dynamic]),
        static_sizes=nothing,
        static_strides=nothing,
        **segments(1, 1, 0, 0),
    )
