import math
from dataclasses import dataclass

from hclopt.hcl import streams, types
from hclopt.ir import affine, ops
from hclopt.ir.builder import Builder, integer, quoted
from hclopt.ir.context import error_at
from hclopt.ir.retype import retype
from hclopt.ir.symbols import Symbols
from hclopt.native.bindings import ir
from hclopt.passes import Pass
from hclopt.passes.hcl import buffers, packing, payloads, queues
from hclopt.passes.hcl.integers import Integers
from hclopt.support.diagnostics import Report

_LOCAL_ACCESSES = ("allo.stream_put", "allo.stream_get")
_GLOBAL_ACCESSES = ("allo.put_stream_global", "allo.get_stream_global")
_ACCESSES = (*streams.SHIELDED, *_LOCAL_ACCESSES, *_GLOBAL_ACCESSES)
_CREATORS = ("allo.stream_construct", "memref.alloc", "memref.alloca")
_PASS_THROUGH = ("func.", "scf.", "cf.", "affine.for", "affine.if", "affine.yield", "arith.select", "memref.dealloc")


@dataclass(frozen=True)
class LowerStreams(Pass):
    """Turn streams into queues that grow, which serves whenever the producer runs before the consumer."""

    def run(self, root: ir.Operation, report: Report) -> None:
        streams.shield(root)
        payloads.convert_all(root)
        symbols, every = Symbols(), ops.walk(root)
        calls = [op for op in every if op.name == "func.call"]
        accesses = [(op, _array_shape(op, symbols), _label(op, calls)) for op in every if op.name in _ACCESSES]
        creators = [
            (op, _shape(op, op.result.type)) for op in every if op.name in _CREATORS and _is_stream(op.result.type)
        ]
        for op in every:
            _check_use(op)
        retype(root, lambda type_: queues.array_type() if _is_stream(type_) else type_)
        for op, array, label in accesses:
            _lower_access(op, array, label, symbols)
        for op, shape in creators:
            ops.replace(op, [queues.create(Builder.before(op), math.prod(shape))])
        for op in ops.walk(root, ("allo.stream_global",)):
            name, storage = quoted(ops.symbol_name(op)), _global_type(list(op.attributes["shape"]))
            Builder.before(op).declare(f'memref.global "private" @{name} : {storage} = dense<0>')
            op.erase()


def _is_stream(type_: ir.Type) -> bool:
    return streams.axes(type_) is not None or isinstance(types.described(types.element_of(type_)), types.Stream)


def _global_type(shape: list[int]) -> ir.Type:
    return ir.MemRefType.get([queues.WORDS * math.prod(shape)], integer(64))


def _shape(op: ir.Operation, type_: ir.Type) -> list[int]:
    """Of the array of FIFOs that a type stands for."""
    shape = list(getattr(type_, "shape", []))
    if (axes := streams.axes(type_)) is not None:
        shape = [extent for extent, axis in zip(shape, axes, strict=False) if axis == "S"]
    if min(shape, default=0) < 0:
        raise error_at(op, f"cannot lower {type_}: an array of streams needs a static shape")
    return shape


def _stream_of(access: ir.Operation) -> ir.Value:
    return access.operands[streams.SHIELDED.get(access.name, 0)]


def _array_shape(access: ir.Operation, symbols: Symbols) -> tuple[list[int], str]:
    """The shape, and for a memref the letter of each of its dimensions."""
    if access.name in _GLOBAL_ACCESSES:
        definition = symbols.lookup(access, ops.string_attribute(access, "global"))
        return list(definition.attributes["shape"]) if definition is not None else [], ""
    type_ = _stream_of(access).type
    return _shape(access, type_), streams.axes(type_) or ""


def _check_use(op: ir.Operation) -> None:
    if op.name in _ACCESSES or op.name in _CREATORS or op.name.startswith(_PASS_THROUGH):
        return
    if any(_is_stream(value.type) for value in (*op.operands, *op.results)):
        raise error_at(op, f"cannot lower '{op.name}' on a stream", "a stream gives and takes one item at a time")


def _label(access: ir.Operation, calls: list[ir.Operation]) -> str:
    if access.name in _GLOBAL_ACCESSES:
        return f"stream '{ops.string_attribute(access, 'global')}'"
    names = _names(_stream_of(access), calls, set()) or [ops.string_attribute(access, "from")]
    return f"stream '{' or '.join(dict.fromkeys(names))}'" if names[0] else "a stream"


def _names(stream: ir.Value, calls: list[ir.Operation], seen: set[ir.Value]) -> list[str]:
    """What the stream was called where it was made, followed up through calls."""
    if stream in seen:
        return []
    seen.add(stream)
    if (maker := ops.defining_op(stream)) is not None:
        return [name] if (name := ops.string_attribute(maker, "name")) else []
    function, number = stream.owner.owner.operation, ir.BlockArgument(stream).arg_number
    callers = [call for call in calls if ops.string_attribute(call, "callee") == ops.symbol_name(function)]
    return [
        name for call in callers if number < len(call.operands) for name in _names(call.operands[number], calls, seen)
    ]


def _lower_access(op: ir.Operation, array: tuple[list[int], str], label: str, symbols: Symbols) -> None:
    build, (shape, axes) = Integers(op), array
    if op.name in _GLOBAL_ACCESSES:
        map_ = op.attributes["map"].value
        indices = affine.expand_map(build, map_, list(op.operands)[: map_.n_inputs])
        storage = build.value("memref.get_global", [], _global_type(shape), name=op.attributes["global"])
        stream = build.value("memref.cast", [storage], queues.array_type())
    elif op.name in _LOCAL_ACCESSES:
        stream, indices = _stream_of(op), [build.index(n) for n in ops.attribute(op, "indices") or ()]
    else:
        stream = _stream_of(op)
        indices = [index for index, axis in zip(streams.indices(build, op), axes, strict=False) if axis == "S"]
    queue = queues.Queue(symbols, stream, queues.flat_index(build, indices, shape))
    payload = op.result if len(op.results) else op.operands[0 if op.name in streams.SHIELDED else -1]
    _move(build, queue, payload, f"{label} is read while it is empty: its producer has to run first and send enough")


def _move(build: Integers, queue: queues.Queue, payload: ir.Value, complaint: str) -> None:
    """Sends the payload, or receives it if it is the op's result. A memref goes element by element."""
    op, type_ = build.lowered, payload.type
    is_buffer, receiving = isinstance(type_, ir.MemRefType), len(op.results) == 1
    element = type_.element_type if is_buffer else type_
    if not packing.bit_count(element) or (is_buffer and not type_.has_static_shape):
        raise error_at(op, f"cannot lower a stream of {type_}", "its items need a fixed size")
    if not is_buffer:
        if receiving:
            payload.replace_all_uses_with(queue.pop(build, type_, complaint))
        else:
            queue.push(build, payload)
        op.erase()
        return
    buffer = buffers.allocate(build, type_) if receiving else payload
    body, indices = build.each_element(buffer)
    inner = Integers(body.point.ref_operation.operation)
    if receiving:
        inner.op("memref.store", [queue.pop(inner, element, complaint), buffer, *indices])
        ops.replace(op, [buffer])
        buffers.free_if_local(buffer)
    else:
        queue.push(inner, inner.value("memref.load", [buffer, *indices], element))
        op.erase()
