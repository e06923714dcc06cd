"""Buffers."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from hclopt.interpreter import constants, shapes, stand_ins
from hclopt.interpreter.faults import Undefined, Unsupported
from hclopt.interpreter.memory import MemRef, Owner, Reinterpreted, row_major
from hclopt.interpreter.op import Behaviour, Op, meaning
from hclopt.interpreter.types import Type, check_extents
from hclopt.interpreter.values import Lanes, Shape, Value
from hclopt.ir import ops
from hclopt.native.bindings import ir

End = tuple[MemRef, Sequence[Value]]
"""Where a transfer starts."""


def fresh(op: Op, shape: Shape, owner: Owner = "heap") -> MemRef:
    return op.machine.allocate(op.result, shape, owner, op.unwritten)


@meaning("memref.alloc", "memref.alloca")
def _allocate(op: Op) -> Behaviour:
    owner: Owner = "heap" if op.name == "memref.alloc" else "stack"
    group = op.grouping()

    def run(*operands: Value) -> MemRef:
        extents, symbols = group(operands)
        if symbols:
            op.unspecified("has a layout with symbols")
        return fresh(op, op.result.shape_with(extents), owner)

    return run


@meaning("memref.alloca_scope")
def _scope(op: Op) -> Behaviour:
    body = op.region()

    def run() -> list[Value]:
        with op.machine.stack_frame(op.site):
            return body()

    return run


@meaning("memref.dealloc")
def _dealloc(op: Op) -> Behaviour:
    return lambda buffer: free(op, buffer)


def free(op: Op, buffer: MemRef) -> None:
    allocation = buffer.allocation.root
    allocation.check_alive()
    if allocation.owner != "heap":
        raise Undefined("frees a buffer that is not on the heap")
    allocation.freed_at = op.site


@meaning("memref.realloc")
def _realloc(op: Op) -> Behaviour:
    def run(old: MemRef, *extents: Value) -> MemRef:
        new = fresh(op, op.result.shape_with(extents))
        kept = np.arange(min(old.shape[0], new.shape[0]))
        new.write_at(kept, old.read_at(kept))
        free(op, old)
        return new

    return run


@meaning("memref.get_global")
def _get_global(op: Op) -> Behaviour:
    definition = op.machine.symbol(op.value("name"), op.operation)
    path = ops.symbol_path(definition)

    def run() -> MemRef:
        if path not in op.machine.globals:
            op.machine.globals[path] = _initialised(op, definition)
        return op.machine.globals[path]

    return run


def _initialised(op: Op, definition: ir.Operation) -> MemRef:
    type_, initial = op.result, ops.attribute(definition, "initial_value")
    op.machine.spend_on(type_.shape)
    if isinstance(initial, ir.UnitAttr):
        return fresh(op, type_.shape, "global")
    if initial is not None:
        contents = constants.lanes(definition, "initial_value", op.kind, type_.shape)
    elif op.machine.stand_ins is not None:
        contents = stand_ins.made_up_lanes(ops.symbol_path(definition), op.kind, type_.shape + type_.cell)
    else:
        raise Unsupported("refers to a global that is only declared")
    return op.machine.buffer_holding(contents, type_, "constant" if "constant" in definition.attributes else "global")


@meaning("memref.load")
def _load(_: Op) -> Behaviour:
    return lambda buffer, *index: buffer.load(index)


@meaning("memref.store")
def _store(_: Op) -> Behaviour:
    return lambda value, buffer, *index: buffer.store(index, value)


@meaning("memref.copy")
def _copy(op: Op) -> Behaviour:
    def run(source: MemRef, target: MemRef) -> None:
        check_extents(source.shape, target.shape)
        contents = op.machine.contents(source)
        if source.overlaps(target) and not source.is_same_view(target):
            op.unspecified("copies between buffers that overlap")
        target.write(contents)

    return run


@meaning("memref.atomic_rmw")
def _atomic(op: Op) -> Behaviour:
    from hclopt.interpreter.dialects import arith

    how = arith.ATOMIC_KINDS[op.value("kind")]
    combine = arith.combining(op, how, op.kind, is_in_any_order=False)

    def run(value: Value, buffer: MemRef, *index: Value) -> Value:
        old = buffer.load(index)
        buffer.store(index, combine(old, value))
        return old

    return run


@meaning("memref.generic_atomic_rmw")
def _generic_atomic(op: Op) -> Behaviour:
    body = op.region()

    def run(buffer: MemRef, *index: Value) -> Value:
        old = buffer.load(index)
        (new,) = body(old)
        buffer.store(index, new)
        # Its description says "the latest value stored", and its lowering gives the one before.
        return new if op.machine.latitude.takes_other() else old

    return run


@meaning("memref.dma_start")
def _dma_start(op: Op) -> Behaviour:
    def run(*operands: Value) -> None:
        source, rest = _end(operands)
        target, (count, *rest) = _end(rest)
        transfer(op, source, target, count, *_end(rest)[1])

    return run


def _end(operands: Sequence[Value]) -> tuple[End, Sequence[Value]]:
    buffer, *rest = operands
    return (buffer, rest[: len(buffer.shape)]), rest[len(buffer.shape) :]


def transfer(op: Op, source: End, target: End, count: Value, stride: Value = 1, run: Value = 1) -> None:
    """Happens at once. The stride is that of the slower memory, which has the lower number."""
    op.machine.spend_on(shapes.checked([count]))
    steps = np.arange(int(count))
    strided = steps // int(run) * int(stride) + steps % int(run)
    spaces = [value.type.memory_space for value in op.operation.operands if isinstance(value.type, ir.MemRefType)]
    source_space, target_space = (getattr(space, "value", 0) for space in spaces[:2])
    read, written = (strided, steps) if source_space < target_space else (steps, strided)
    if count:
        target[0].write_at(target[0].place(target[1]) + written, source[0].read_at(source[0].place(source[1]) + read))


@meaning("memref.prefetch", "memref.dma_wait")
def _nothing(_: Op) -> Behaviour:
    return lambda *_: None


@meaning("memref.dim")
def _dim(_: Op) -> Behaviour:
    return lambda buffer, dimension: shapes.extent(buffer.shape, dimension)


@meaning("memref.rank")
def _rank(_: Op) -> Behaviour:
    return lambda buffer: len(buffer.shape)


@meaning("memref.cast", "memref.memory_space_cast", "memref.assume_alignment")
def _same_buffer(_: Op) -> Behaviour:
    return lambda buffer: buffer


@meaning("memref.distinct_objects")
def _distinct(_: Op) -> Behaviour:
    def run(*buffers: MemRef) -> list[MemRef]:
        if any(one.overlaps(other) for number, one in enumerate(buffers) for other in buffers[:number]):
            raise Undefined("is given buffers that overlap")
        return list(buffers)

    return run


@meaning("memref.subview")
def _subview(op: Op) -> Behaviour:
    slice_of, kept = shapes.slicing(op), _kept_dimensions(op, op.operands[0], op.result)

    def run(buffer: MemRef, *operands: Value) -> MemRef:
        taken = slice_of((buffer, *operands))
        try:
            taken.check_within(buffer.shape)
        except Undefined as fault:
            op.breaks_rule(fault)
        offset = buffer.offset + sum(a * b for a, b in zip(taken.offsets, buffer.strides, strict=True))
        sizes = tuple(max(taken.sizes[dimension], 0) for dimension in kept)
        strides = tuple(taken.strides[dimension] * buffer.strides[dimension] for dimension in kept)
        return MemRef(buffer.allocation, offset, sizes, strides, buffer.cell)

    return run


def _kept_dimensions(op: Op, source: Type, result: Type) -> list[int]:
    def has_its_stride(dimension: int, place: int) -> bool:
        return source.strides is None or result.strides is None or source.strides[dimension] == result.strides[place]

    return shapes.kept_dimensions(op.integers("static_sizes"), result.extents or (), has_its_stride)


@meaning("memref.reinterpret_cast")
def _reinterpret(op: Op) -> Behaviour:
    slice_of = shapes.slicing(op)

    def run(buffer: MemRef, *operands: Value) -> MemRef:
        (offset,), sizes, strides = slice_of((buffer, *operands))
        return MemRef(buffer.allocation, offset, shapes.checked(sizes), strides, buffer.cell)

    return run


@meaning("memref.view")
def _view(op: Op) -> Behaviour:
    def run(bytes_: MemRef, shift: Value, *extents: Value) -> MemRef:
        shape, start = op.result.shape_with(extents), bytes_.offset + int(shift)
        if start < 0:
            raise Undefined("starts before its buffer")
        return MemRef(Reinterpreted(bytes_.allocation, start, op.kind), 0, shape, row_major(shape), op.result.cell)

    return run


@meaning("memref.transpose")
def _transpose(op: Op) -> Behaviour:
    order = [each.position for each in op.value("permutation").results]
    return lambda buffer: replace(
        buffer, shape=tuple(buffer.shape[d] for d in order), strides=tuple(buffer.strides[d] for d in order)
    )


@meaning("memref.collapse_shape")
def _collapse(op: Op) -> Behaviour:
    groups = shapes.reassociation(op)

    def run(buffer: MemRef) -> MemRef:
        strides = []
        for group in groups:
            moving = [dimension for dimension in group if buffer.shape[dimension] != 1] or group
            for outer, inner in itertools.pairwise(moving):
                is_joined = buffer.strides[outer] == buffer.strides[inner] * buffer.shape[inner]
                if not is_joined and buffer.shape[outer] > 1 and 0 not in buffer.shape:
                    raise Undefined("collapses dimensions that are not contiguous")
            strides.append(buffer.strides[moving[-1]])
        return replace(buffer, shape=shapes.collapsed(buffer.shape, groups), strides=tuple(strides))

    return run


@meaning("memref.expand_shape")
def _expand(op: Op) -> Behaviour:
    groups = shapes.reassociation(op)

    def run(buffer: MemRef, *extents: Value) -> MemRef:
        shape = shapes.expanded(op, buffer.shape, extents, groups)
        strides = [
            stride * inner
            for group, stride in zip(groups, buffer.strides, strict=True)
            for inner in row_major(tuple(shape[dimension] for dimension in group))
        ]
        return replace(buffer, shape=shape, strides=tuple(strides) or (1,) * len(shape))

    return run


@meaning("memref.reshape")
def _reshape(_: Op) -> Behaviour:
    def run(buffer: MemRef, extents: MemRef) -> MemRef:
        shape = shapes.reshaped(buffer.shape, extents.read().scalars())
        return replace(buffer, shape=shape, strides=row_major(shape))

    return run


@meaning("memref.extract_strided_metadata")
def _metadata(op: Op) -> Behaviour:
    def run(buffer: MemRef) -> list[Value]:
        # Where a dimension has one element or the buffer has none, any stride is right.
        strides = [
            stride + op.machine.latitude.takes_other() if extent == 1 or not math.prod(buffer.shape) else stride
            for extent, stride in zip(buffer.shape, buffer.strides, strict=True)
        ]
        return [MemRef(buffer.allocation, 0, (), (), buffer.cell), buffer.offset, *buffer.shape, *strides]

    return run


@meaning("memref.extract_aligned_pointer_as_index")
def _address(op: Op) -> Behaviour:
    return lambda buffer: buffer.allocation.address + op.machine.latitude.base_address()


def contents_of(op: Op, shaped: MemRef | Lanes) -> Lanes:
    """For ops that take a buffer or a tensor."""
    return op.machine.contents(shaped) if isinstance(shaped, MemRef) else shaped
