"""What streams become: one stream is the address of its record, and an array of them a memref of such addresses."""

import math
from typing import NamedTuple

from hclopt.embedded import spawning
from hclopt.embedded.language.words import byte_size
from hclopt.embedded.library import Library, site
from hclopt.embedded.streams import fifos, records
from hclopt.hcl import streams
from hclopt.ir import affine, ops
from hclopt.ir.accesses import access_of
from hclopt.ir.builder import Builder, integer, quoted, segments
from hclopt.ir.context import error_at
from hclopt.native.bindings import ir
from hclopt.passes.dataflow import accesses

FAMILY = "hclopt.family"
"""An op that creates streams may have this attribute: the number by which a host can set their depth."""


def lowered_type(type_: ir.Type) -> ir.Type:
    if not streams.is_stream(type_):
        return type_
    if not isinstance(type_, ir.ShapedType) or "S" not in (streams.axes(type_) or "S"):
        return integer(64)
    return ir.MemRefType.get(type_.shape, integer(64), getattr(type_, "layout", None))


class Creation(NamedTuple):
    """What an op creates, as read before the types are lowered."""

    op: ir.Operation
    shape: list[int]
    dimensions: list[int]
    item_bytes: int
    depth: int
    is_channel: bool

    @staticmethod
    def of(op: ir.Operation, depth: int, is_channel: bool) -> "Creation":
        type_, shape = streams.created_type(op), streams.created_shape(op)
        if min(shape, default=0) < 0:
            raise error_at(op, f"cannot lower {type_}: an array of streams needs a static shape")
        size = accesses.item_bytes(op, streams.item_type(type_))
        return Creation(op, shape, streams.selecting_dimensions(type_), size, depth, is_channel)

    def lower(self, library: Library, is_freed: bool) -> None:
        op, build = self.op, Builder.before(self.op)
        first = handle = self._create(build, library)
        if isinstance(type_ := op.result.type, ir.MemRefType):
            sizes = ops.attribute(op, "operandSegmentSizes") or (0, 0)
            handle = build.value("memref.alloc", list(op.operands), type_, **segments(*sizes))
            inner, indices = build.each_element(handle)
            chosen = [indices[dimension] for dimension in self.dimensions]
            inner.op("memref.store", [_stream_at(inner, first, chosen, self.shape), handle, *indices])
        if is_freed:
            free(Builder(ir.InsertionPoint.at_block_terminator(op.block), op.location), library, handle, first)
        ops.replace(op, [handle])

    def lower_global(self, library: Library) -> "Global":
        """Its streams are created when they are first used."""
        op, cell = self.op, ir.MemRefType.get([], integer(64))
        name = ir.FlatSymbolRefAttr.get(ops.symbol_name(op))
        opener = spawning.add_function(library, f"{name.value}.open", [], op.location)
        build = Builder.before(Builder.at_end(ops.body(opener), op.location).op("func.return"))
        holder = build.value("memref.get_global", [], cell, name=name)
        is_new = build.compare("eq", build.value("memref.load", [holder], integer(64)), build.constant(0, integer(64)))
        once = build.when(is_new)
        first = self._create(once, library)
        library.call(once, fifos.make_global, first)
        once.op("memref.store", [first, holder])
        Builder.before(op).declare(f'memref.global "private" @{quoted(name.value)} : {cell} = dense<0>')
        op.erase()
        return Global(name, ir.FlatSymbolRefAttr.get(ops.symbol_name(opener)), self.shape)

    def _create(self, build: Builder, library: Library) -> ir.Value:
        op, family = self.op, getattr(ops.attribute(self.op, FAMILY), "value", 0)
        sizes = (math.prod(self.shape), self.item_bytes, self.depth)
        first = library.call(build, fifos.create, streams.name_of(op), site(op), *sizes, self.is_channel, family)
        for extent in self.shape:
            library.call(build, fifos.add_dimension, first, extent)
        return first


class Global(NamedTuple):
    holder: ir.Attribute
    opener: ir.Attribute
    shape: list[int]

    def stream_of(self, access: ir.Operation) -> ir.Value:
        build, map_ = Builder.before(access), access.attributes["map"].value
        build.op("func.call", callee=self.opener)
        holder = build.value("memref.get_global", [], ir.MemRefType.get([], integer(64)), name=self.holder)
        indices = affine.expand_map(build, map_, list(access.operands)[: map_.n_inputs])
        _check_range(build, indices, list(map(build.index, self.shape)))
        return _stream_at(build, build.value("memref.load", [holder], integer(64)), indices, self.shape)


def stream_of(access: ir.Operation, time_axes: list[int]) -> ir.Value:
    """Any index will do along the `time_axes`."""
    build, handle = Builder.before(access), streams.operand_of(access)
    if not isinstance(handle.type, ir.MemRefType):
        return handle
    if access.name in streams.SHIELDED:
        indices = [build.index(0) if d in time_axes else i for d, i in enumerate(access_of(access).indices(build))]
    else:
        indices = list(map(build.index, streams.constant_indices(access)))
    _check_range(build, indices, [build.extent(handle, d) for d in range(len(indices))])
    return build.value("memref.load", [handle, *indices], integer(64))


def free(build: Builder, library: Library, handle: ir.Value, first: ir.Value | None = None) -> None:
    is_array = isinstance(handle.type, ir.MemRefType)
    if first is None and is_array:
        first = build.value("memref.load", [handle, *[build.index(0)] * handle.type.rank], integer(64))
    library.call(build, fifos.destroy, handle if first is None else first)
    if is_array:
        build.op("memref.dealloc", [handle])


def _stream_at(build: Builder, first: ir.Value, indices: list[ir.Value], shape: list[int]) -> ir.Value:
    return accesses.element_address(build, first, indices, shape, byte_size(records.Stream))


def _check_range(build: Builder, indices: list[ir.Value], extents: list[ir.Value]) -> None:
    for index, extent in zip(indices, extents, strict=True):
        message = ir.StringAttr.get("this index is outside the array of streams")
        build.op("cf.assert", [build.compare("ult", index, extent)], msg=message)
