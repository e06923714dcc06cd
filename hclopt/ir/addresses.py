"""Builds the ops that say where a strided buffer's elements lie."""

from collections.abc import Sequence
from typing import NamedTuple

from hclopt.ir.builder import Builder, segments
from hclopt.native.bindings import ir


class Metadata(NamedTuple):
    base: ir.Value
    offset: ir.Value
    sizes: Sequence[ir.Value]
    strides: Sequence[ir.Value]


def metadata(build: Builder, buffer: ir.Value) -> Metadata:
    type_ = buffer.type
    base_type = ir.MemRefType.get([], type_.element_type, None, type_.memory_space)
    results = [base_type, *[ir.IndexType.get()] * (1 + 2 * type_.rank)]
    base, offset, *rest = build.op("memref.extract_strided_metadata", [buffer], results).results
    return Metadata(base, offset, rest[: type_.rank], rest[type_.rank :])


def offset_of(build: Builder, parts: Metadata, indices: Sequence[ir.Value]) -> ir.Value:
    """How many elements from the base these indices lie."""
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
