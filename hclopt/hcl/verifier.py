"""Checks the dialect's ops, which MLIR lets pass because it does not know them."""

import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Sequence

from hclopt.hcl import dialect, streams, types
from hclopt.hcl.dialect import Field
from hclopt.hcl.types import Fixed, Simple, Stream, Struct
from hclopt.ir import ops, sizes
from hclopt.ir.context import position
from hclopt.ir.symbols import Symbols
from hclopt.native.bindings import ir
from hclopt.support.diagnostics import Diagnostic, HcloptError, count

Problems = Iterator[str]


def _scalar(type_: ir.Type) -> ir.Type:
    return type_.element_type if isinstance(type_, ir.VectorType) or ops.is_tensor(type_) else type_


def _is_handle(type_: ir.Type, kind: str) -> bool:
    return isinstance(handle := types.described(type_), Simple) and handle.name == dialect.HANDLES[kind]


_KINDS: dict[str, tuple[str, Callable[[ir.Type], bool]]] = {
    "any": ("anything", lambda _: True),
    "int": ("an integer", lambda t: isinstance(_scalar(t), ir.IntegerType | ir.IndexType) and str(t) != "i0"),
    "i1": ("i1", lambda t: str(_scalar(t)) in ("i1", "ui1")),
    "index": ("index", lambda t: isinstance(t, ir.IndexType)),
    "float": ("a float", lambda t: isinstance(_scalar(t), ir.FloatType)),
    "memref": ("a memref", lambda t: ops.is_buffer(t) or ops.is_tensor(t)),
    "fixed": ("fixed point", lambda t: isinstance(types.described(_scalar(t)), Fixed)),
    "struct": ("a struct", lambda t: isinstance(types.described(t), Struct)),
    "stream": ("a stream", lambda t: isinstance(types.described(types.element_of(t)), Stream)),
    "loop": ("a loop handle", lambda t: _is_handle(t, "loop")),
    "stage": ("a stage handle", lambda t: _is_handle(t, "stage")),
}
_ATTRIBUTE_CLASSES = {
    "string": "StringAttr",
    "name": "StringAttr",
    "symbol": "FlatSymbolRefAttr",
    "array": "DenseI64ArrayAttr",
    "list": "ArrayAttr",
    "map": "AffineMapAttr",
    "type": "TypeAttr",
    "any": "Attribute",
}


def verify(hcl_ops: Iterable[ir.Operation]) -> None:
    """Raises one error for each of these ops that is wrong."""
    symbols, errors = Symbols(), []
    sound: set[tuple[object, ...]] = set()
    for op in hcl_ops:
        spec = dialect.OPS[name := op.name]
        inputs, outputs = [value.type for value in op.operands], op.results.types
        # Most ops are like an earlier one in all that is checked.
        attributes = [ops.attribute(op, each) for each in spec.attributes]
        form, problem = (name, len(op.regions), len(inputs), *inputs, *outputs, *attributes), None
        check = _CHECKS.get(dialect.short_name(name))
        if form not in sound:
            problems = itertools.chain(
                _signature_problems(op, spec, inputs, outputs),
                _attribute_problems(op, spec.attributes.values()),
                check(op, symbols) if check and check in _ON_FORM_ALONE else (),
            )
            if (problem := next(problems, None)) is None:
                sound.add(form)
        if problem is None and check and check not in _ON_FORM_ALONE:
            problem = next(check(op, symbols), None)
        if problem:
            errors.append(Diagnostic(f"'{name}' op {problem}", position(op.location)))
    if errors:
        raise HcloptError(errors)


def _signature_problems(
    op: ir.Operation, spec: dialect.OpSpec, inputs: list[ir.Type], outputs: list[ir.Type]
) -> Problems:
    if len(op.regions) and not spec.regions:
        yield "takes no regions"
    for noun, fields, given in (("operand", spec.operands, inputs), ("result", spec.results, outputs)):
        shares = dialect.shares(fields, len(given))
        if shares is None:
            least = count(sum(not field.arity for field in fields), noun)
            yield f"needs {least}{' or more' if any(f.arity == '*' for f in fields) else ''}, but has {len(given)}"
            return
        kinds = [field.kind for field, share in zip(fields, shares, strict=True) for _ in range(share)]
        for number, (kind, type_) in enumerate(zip(kinds, given, strict=True)):
            if kind == "same":
                if not agree(type_, inputs[0]):
                    yield f"{noun} #{number} must have the type of operand #0, {inputs[0]}, but has {type_}"
            elif not _KINDS[kind][1](type_):
                yield f"{noun} #{number} must be {_KINDS[kind][0]}, but is {type_}"


def _attribute_problems(op: ir.Operation, fields: Iterable[Field]) -> Problems:
    for name, kind, optional in fields:
        value = ops.attribute(op, name)
        if value is None:
            if not optional:
                yield f"needs the attribute '{name}'"
        elif not isinstance(value, getattr(ir, _ATTRIBUTE_CLASSES.get(kind, "IntegerAttr"))):
            yield f"attribute '{name}' has the wrong kind of value: {value}"
        elif kind in dialect.ENUMERATIONS and not 0 <= value.value < len(dialect.ENUMERATIONS[kind][1]):
            yield f"attribute '{name}' is out of range: {value.value}"


def agree(a: ir.Type, b: ir.Type) -> bool:
    """The front ends mix `ui8` with `i8`; the bits are the same."""
    return bool(a == b or (isinstance(a, ir.IntegerType) and isinstance(b, ir.IntegerType) and a.width == b.width))


def _fields_of(type_: ir.Type) -> list[ir.Type]:
    struct = types.described(type_)
    return struct.fields if isinstance(struct, Struct) else []


def _struct_construct(op: ir.Operation, _: Symbols) -> Problems:
    fields = _fields_of(op.result.type)
    if len(fields) != len(op.operands):
        yield f"has {count(len(op.operands), 'operand')}, but {op.result.type} has {count(len(fields), 'field')}"
    for number, (field, value) in enumerate(zip(fields, op.operands, strict=False)):
        if not agree(field, value.type):
            yield f"operand #{number} is {value.type}, but that field is {field}"


def _struct_get(op: ir.Operation, _: Symbols) -> Problems:
    fields, index = _fields_of(op.operands[0].type), op.attributes["index"].value
    if not 0 <= index < len(fields):
        yield f"index {index} is out of range: {op.operands[0].type} has {count(len(fields), 'field')}"
    elif not agree(fields[index], op.result.type):
        yield f"result is {op.result.type}, but field {index} is {fields[index]}"


def _leaves(type_: ir.Type) -> list[ir.Type]:
    return [leaf for field in _fields_of(type_) for leaf in _leaves(field)] or [type_]


def _int_to_struct(op: ir.Operation, _: Symbols) -> Problems:
    leaves, source = _leaves(op.result.type), op.operands[0].type
    if others := [leaf for leaf in leaves if not isinstance(leaf, ir.IntegerType)]:
        yield f"can fill only integer fields, not {others[0]}"
    elif (width := sum(leaf.width for leaf in leaves)) > sizes.bits(source):
        yield f"needs {width} bits for {op.result.type}, but its operand is {source}"


def _positions(op: ir.Operation, _: Symbols) -> Problems:
    width = getattr(_scalar(op.operands[0].type), "width", 64)
    for value in list(op.operands)[1 : 3 if op.name.endswith("slice") else 2]:
        # Positions are cut to the width first.
        if (bit := ops.constant_integer(value)) is not None and bit % 2**width >= width:
            yield f"position {bit} is out of range for {op.operands[0].type}"


def _short_circuit(op: ir.Operation, _: Symbols) -> Problems:
    regions = [region for region in op.regions if len(region.blocks)]
    if not regions:
        yield "needs a region"
    for region in regions:
        last = ops.ops_in(region.blocks[0])[-1:]
        ends_well = (
            last and last[0].name in dialect.named("yield") and [str(v.type) for v in last[0].operands] == ["i1"]
        )
        if len(region.blocks) > 1 or len(region.blocks[0].arguments) or not ends_well:
            yield "needs each region to be one block that yields an i1"


def _get_global_fixed(op: ir.Operation, symbols: Symbols) -> Problems:
    name, type_ = ops.string_attribute(op, "name"), op.result.type
    source = symbols.lookup(op, name)
    if not isinstance(type_, ir.MemRefType) or not isinstance(types.described(type_.element_type), Fixed):
        yield f"result must be a memref of fixed point, but is {type_}"
    elif source is None or source.name != "memref.global":
        yield f"refers to @{name}, which is no memref.global"
    elif (held := source.attributes["type"].value).shape != type_.shape or str(held.element_type) not in (
        "i64",
        "ui64",
    ):
        yield f"needs @{name} to hold i64 in the result's shape, but it is {held}"


def _converts(given: ir.Type, held: ir.Type) -> bool:
    """A put converts numbers, and copies a block from any view of its shape."""
    if isinstance(given, ir.MemRefType) and isinstance(held, ir.MemRefType) and given.shape == held.shape:
        given, held = given.element_type, held.element_type
    return given == held or bool(streams.number_kind(given) and streams.number_kind(held))


def _stream_problems(
    op: ir.Operation, stream: ir.Type, shape: Sequence[int], indices: Sequence[int | None]
) -> Problems:
    held = types.described(stream)
    if not isinstance(held, Stream):
        yield f"needs a stream, but has {stream}"
    elif streams.DIRECTIONS[op.name] != "test":
        moved = streams.moved_value(op).type
        if not agree(held.payload, moved) and not (
            op.name in streams.CONVERTING_PUTS and _converts(moved, held.payload)
        ):
            yield f"moves {moved}, but the stream holds {held.payload}"
    if len(indices) != len(shape) or any(
        i is not None and not 0 <= i < n for i, n in zip(indices, shape, strict=False)
    ):
        yield f"has indices that do not fit an array of streams of shape {list(shape)}"


def _stream_access(op: ir.Operation, _: Symbols) -> Problems:
    type_ = op.operands[0].type
    yield from _stream_problems(op, types.element_of(type_), getattr(type_, "shape", ()), streams.constant_indices(op))


def _global_stream_access(op: ir.Operation, symbols: Symbols) -> Problems:
    name, map_ = ops.string_attribute(op, "global"), op.attributes["map"].value
    source = symbols.lookup(op, name)
    if source is None or source.name != "allo.stream_global" or not {"shape", "element_type"} <= set(source.attributes):
        yield f"refers to @{name}, which is no allo.stream_global"
        return
    if map_.n_inputs != len(op.operands) - op.name.startswith("allo.put"):
        yield f"needs {count(map_.n_inputs, 'index operand')} for its map"
    attributes = source.attributes
    yield from _stream_problems(
        op, attributes["element_type"].value, list(attributes["shape"]), [None] * len(map_.results)
    )


def _transform_layout(op: ir.Operation, _: Symbols) -> Problems:
    source, result = op.operands[0].type, op.result.type
    offsets, extents, strides = (list(op.attributes[name]) for name in ("offsets", "sizes", "strides"))
    if not (source.has_static_shape and result.has_static_shape) or source.element_type != result.element_type:
        yield "needs static shapes and one element type"
    elif not len(offsets) == len(extents) == len(strides) or min(extents, default=1) < 1:
        yield "needs as many offsets and strides as sizes, and positive sizes"
    elif math.prod(extents) != math.prod(result.shape):
        yield f"sizes give {math.prod(extents)} elements, but the result has {math.prod(result.shape)}"
    else:
        ends = [(o * s, (o + n - 1) * s) for o, n, s in zip(offsets, extents, strides, strict=True)]
        if sum(map(min, ends)) < 0 or sum(map(max, ends)) >= math.prod(source.shape):
            yield f"reads outside {source}"


def _apply(op: ir.Operation, symbols: Symbols) -> Problems:
    name = ops.string_attribute(op, "callee")
    template = symbols.lookup(op, name)
    if template is None or template.name not in dialect.named("customization"):
        yield f"refers to @{name}, which is no customization"
    elif ops.blocks(template) and (wanted := len(ops.body(template).arguments)) != len(op.operands):
        yield f"has {count(len(op.operands), 'operand')}, but @{name} takes {wanted}"


def _has_body(op: ir.Operation, _: Symbols) -> Problems:
    if not ops.blocks(op):
        yield "needs a body"


_ON_FORM_ALONE = (_struct_construct, _struct_get, _int_to_struct)
_CHECKS: dict[str, Callable[[ir.Operation, Symbols], Problems]] = {
    "struct_construct": _struct_construct,
    "struct_get": _struct_get,
    "int_to_struct": _int_to_struct,
    **dict.fromkeys(("get_bit", "set_bit", "get_slice", "set_slice"), _positions),
    **dict.fromkeys(("and", "or"), _short_circuit),
    "get_global_fixed": _get_global_fixed,
    **dict.fromkeys(("stream_put", "stream_get", *map(dialect.short_name, streams.NON_BLOCKING)), _stream_access),
    **dict.fromkeys(("put_stream_global", "get_stream_global"), _global_stream_access),
    "transform_layout": _transform_layout,
    "apply": _apply,
    "customization": _has_body,
    "grid_map": _has_body,
}
