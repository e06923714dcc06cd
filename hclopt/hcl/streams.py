"""Streams: `!allo.stream`, and memrefs in a `"stream:DEPTH"` memory space, which are really FIFOs.

A load from such a memref takes an item away. Upstream passes would merge, forward or delete such loads, so between
reading and printing each access is an op that they do not know.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from hclopt.hcl import types
from hclopt.ir import accesses, ops
from hclopt.ir.accesses import access_of
from hclopt.ir.builder import Builder, integer
from hclopt.ir.context import is_valid, position
from hclopt.native.bindings import ir

SHIELDED = tuple(f"fifo.{name}" for name in accesses.ELEMENTWISE)

Direction = Literal["put", "get", "test"]
DIRECTIONS: dict[str, Direction] = {
    **{name: "put" if name.endswith("store") else "get" for name in SHIELDED},
    "allo.stream_put": "put",
    "allo.stream_try_put": "put",
    "allo.put_stream_global": "put",
    "allo.stream_get": "get",
    "allo.stream_try_get": "get",
    "allo.get_stream_global": "get",
    "allo.stream_empty": "test",
    "allo.stream_full": "test",
}
"""Every op that accesses a stream."""
GLOBAL_ACCESSES = ("allo.put_stream_global", "allo.get_stream_global")
NON_BLOCKING = ("allo.stream_try_put", "allo.stream_try_get", "allo.stream_empty", "allo.stream_full")
CONVERTING_PUTS = ("allo.stream_put", "allo.stream_try_put")
CREATORS = ("allo.stream_construct", "allo.stream_global", "memref.alloc", "memref.alloca")


def is_stream(type_: ir.Type) -> bool:
    """Whether this is a stream or an array of them, in either spelling."""
    return axes(type_) is not None or isinstance(types.described(types.element_of(type_)), types.Stream)


def is_creator(op: ir.Operation) -> bool:
    return op.name in CREATORS and is_stream(created_type(op))


def created_type(creator: ir.Operation) -> ir.Type:
    """The type of what the op creates. For a global, that is the type of one of its streams."""
    return creator.result.type if len(creator.results) else creator.attributes["element_type"].value


def created_shape(creator: ir.Operation) -> list[int]:
    """The shape of the array of streams, which is empty for a single one."""
    if not len(creator.results):
        return list(creator.attributes["shape"])
    type_ = creator.result.type
    return [type_.shape[dimension] for dimension in selecting_dimensions(type_)]


def selecting_dimensions(type_: ir.Type) -> list[int]:
    """The dimensions that choose among streams. Only a type that is no view tells them."""
    letters = axes(type_) or "S" * len(getattr(type_, "shape", ()))
    return [dimension for dimension in range(len(getattr(type_, "shape", ()))) if letters[dimension] == "S"]


def name_of(creator: ir.Operation) -> str:
    where = position(creator.location)
    unnamed = f"stream at line {where.line}" if where else "stream"
    return ops.string_attribute(creator, "name") or ops.symbol_name(creator) or unnamed


def depth_of(type_: ir.Type) -> int | None:
    """None where the type gives no positive number."""
    if isinstance(stream := types.described(types.element_of(type_)), types.Stream):
        return stream.depth if stream.depth > 0 else None
    depth = type_.memory_space.value.removeprefix("stream:").partition(";")[0]
    return (depth.isdecimal() and int(depth)) or None


def with_depth(type_: ir.Type, depth: int) -> ir.Type:
    if isinstance(stream := types.described(types.element_of(type_)), types.Stream):
        element = types.stand_in(replace(stream, depth=depth))
        return types.with_element(type_, element) if isinstance(type_, ir.ShapedType) else element
    _, separator, letters = type_.memory_space.value.partition(";")
    space = ir.StringAttr.get(f"stream:{depth}{separator}{letters}")
    return ir.MemRefType.get(type_.shape, type_.element_type, type_.layout, space)


def item_type(type_: ir.Type) -> ir.Type:
    """What a stream, or each of an array of them, holds."""
    stream = types.described(types.element_of(type_))
    return stream.payload if isinstance(stream, types.Stream) else type_.element_type


def operand_of(access: ir.Operation) -> ir.Value:
    """The stream or array of streams, unless it is a global."""
    return access_of(access).buffer if access.name in SHIELDED else access.operands[0]


def moved_value(access: ir.Operation) -> ir.Value:
    """What a put sends, or a get gives."""
    if DIRECTIONS[access.name] == "get":
        return access.results[0]
    return access_of(access).value if access.name in SHIELDED else access.operands[-1]


def constant_indices(access: ir.Operation) -> list[int]:
    """The indices of an `allo.stream_` op. The front end may leave one on a single stream, which means nothing."""
    return list(ops.attribute(access, "indices") or ()) if isinstance(access.operands[0].type, ir.ShapedType) else []


def axes(type_: ir.Type) -> str | None:
    """A letter for each dimension: S selects among FIFOs and T is time. None if this is no stream."""
    if not isinstance(type_, ir.MemRefType) or not isinstance(space := type_.memory_space, ir.StringAttr):
        return None
    return str(space.value.partition(";")[2].ljust(type_.rank, "T")) if space.value.startswith("stream:") else None


def payload_of(access: ir.Operation) -> ir.Type:
    """What the `!allo.stream` of a put or a get holds."""
    return item_type(access.operands[0].type)


def number_kind(type_: ir.Type) -> str:
    """`int`, `float` or `fixed`, among which a put converts. Empty for any other type."""
    if isinstance(type_, ir.IntegerType | ir.IndexType):
        return "int"
    if isinstance(type_, ir.FloatType):
        return "float"
    return "fixed" if isinstance(types.described(type_), types.Fixed) else ""


def get(build: Builder, stream: ir.Value, place: Sequence[int]) -> ir.Value:
    """Takes an item from a stream, or from the one at this place in an array of them."""
    if axes(stream.type) is None:
        return build.value("allo.stream_get", [stream], item_type(stream.type), indices=ir.DenseI64ArrayAttr.get(place))
    return build.value("fifo.memref.load", [stream, *_indices(build, stream, place)], item_type(stream.type))


def try_get(build: Builder, stream: ir.Value, place: Sequence[int]) -> list[ir.Value]:
    """The item, and whether there was one. A memref has no such op."""
    results = [item_type(stream.type), integer(1)]
    return list(build.op("allo.stream_try_get", [stream], results, indices=ir.DenseI64ArrayAttr.get(place)).results)


def put(build: Builder, item: ir.Value, stream: ir.Value, place: Sequence[int]) -> None:
    if axes(stream.type) is None:
        build.op("allo.stream_put", [stream, item], indices=ir.DenseI64ArrayAttr.get(place))
    else:
        build.op("fifo.memref.store", [item, stream, *_indices(build, stream, place)])


def _indices(build: Builder, stream: ir.Value, place: Sequence[int]) -> list[ir.Value]:
    chosen = dict(zip(selecting_dimensions(stream.type), place, strict=True))
    return [build.index(chosen.get(dimension, 0)) for dimension in range(stream.type.rank)]


def shield(root: ir.Operation) -> None:
    for op in ops.walk(root, accesses.ELEMENTWISE):
        if axes(access_of(op).buffer.type) is not None:
            root.context.allow_unregistered_dialects = True
            ops.replace(op, list(_copy_as(op, f"fifo.{op.name}").results))


def unshield(root: ir.Operation) -> None:
    for op in ops.walk(root, SHIELDED):
        plain = _copy_as(op, op.name.removeprefix("fifo."))
        if not is_valid(plain):  # Its loops are no longer affine.
            plain.erase()
            build, attributes = Builder.before(op), ops.attributes(op)
            del attributes["map"]
            operands = [*list(op.operands)[: access_of(op).slot + 1], *access_of(op).indices(build)]
            plain = build.op(op.name.replace("fifo.affine", "memref"), operands, op.results.types, **attributes)
        ops.replace(op, list(plain.results))


def _copy_as(op: ir.Operation, name: str) -> ir.Operation:
    return Builder.before(op).op(name, list(op.operands), op.results.types, **ops.attributes(op))
