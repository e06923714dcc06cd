"""Tensors."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from hclopt.interpreter import shapes
from hclopt.interpreter.faults import Undefined
from hclopt.interpreter.lanewise import lanewise
from hclopt.interpreter.memory import check_index
from hclopt.interpreter.op import Behaviour, Op, Region, meaning, mixed_integers
from hclopt.interpreter.types import check_extents
from hclopt.interpreter.values import Array, Lanes, Shape, Value
from hclopt.ir import ops


@meaning("tensor.empty")
def _empty(op: Op) -> Behaviour:
    return lambda *extents: op.unwritten(op.result.shape_with(extents))


@meaning("tensor.splat")
def _splat(op: Op) -> Behaviour:
    return lambda scalar, *extents: op.filled(op.result.shape_with(extents), scalar)


@meaning("tensor.from_elements")
def _from_elements(op: Op) -> Behaviour:
    return lambda *scalars: Lanes.of(scalars, op.result.shape, op.kind.dtype)


@meaning("tensor.generate")
def _generate(op: Op) -> Behaviour:
    body = op.region()

    def run(*extents: Value) -> Lanes:
        shape = op.result.shape_with(extents)
        op.machine.expect(math.prod(shape))
        return Lanes.of([body(*index)[0] for index in np.ndindex(shape)], shape, op.kind.dtype)

    return run


@meaning("tensor.cast")
def _cast(_: Op) -> Behaviour:
    return lambda tensor: tensor


@lanewise("tensor.bitcast")
def _bitcast(op: Op) -> Behaviour:
    from hclopt.interpreter.dialects import arith

    return arith.bitcast(op, op.operand_kind(), op.kind)


@meaning("tensor.dim", takes_lanes=True)
def _dim(_: Op) -> Behaviour:
    return lambda tensor, dimension: shapes.extent(tensor.shape, dimension)


@meaning("tensor.rank")
def _rank(_: Op) -> Behaviour:
    return lambda tensor: len(tensor.shape)


def _place(index: Sequence[Value], shape: Shape) -> tuple[int, ...]:
    check_index(index, shape)
    return tuple(map(int, index))


def _places(subscripts: Sequence[Array], shape: Shape) -> tuple[Array, ...]:
    if all(each.size for each in subscripts):
        for pick in (np.min, np.max):
            check_index([int(pick(each)) for each in subscripts], shape)
    return tuple(each.astype(np.int64) for each in subscripts)


@meaning("tensor.extract", takes_lanes=True)
def _extract(op: Op) -> Behaviour:
    def run(tensor: Lanes, *index: Value) -> Value:
        if not any(isinstance(each, Lanes) for each in index):
            return tensor.scalar(_place(index, tensor.shape))
        subscripts = [each.defined() if isinstance(each, Lanes) else np.array(int(each)) for each in index]
        op.machine.spend_on(np.broadcast(*subscripts).shape, one_by_one=True)
        return tensor.part(*_places(subscripts, tensor.shape))

    return run


@meaning("tensor.insert")
def _insert(op: Op) -> Behaviour:
    def run(scalar: Value, tensor: Lanes, *index: Value) -> Lanes:
        op.machine.spend_on(tensor.shape)
        return tensor.replaced(_place(index, tensor.shape), scalar)

    return run


def _index_of(taken: shapes.Slice, shape: Shape) -> tuple[Any, ...]:
    taken.check_within(shape)
    if taken.is_degenerate:
        return np.ix_(*(start + step * np.arange(size) for start, size, step in zip(*taken, strict=True)))
    ends = [start + size * (step or 1) for start, size, step in zip(*taken, strict=True)]
    steps = zip(taken.offsets, ends, taken.strides, strict=True)
    return tuple(slice(start, end if end >= 0 else None, step or 1) for start, end, step in steps)


def _check_start(op: Op, empty: shapes.Slice, shape: Shape) -> None:
    if any(not 0 <= offset <= extent for offset, extent in zip(empty.offsets, shape, strict=True)):
        op.breaks_rule(Undefined("starts outside its tensor"))


@meaning("tensor.extract_slice")
def _extract_slice(op: Op) -> Behaviour:
    slice_of = shapes.slicing(op)
    kept = shapes.kept_dimensions(op.integers("static_sizes"), op.result.extents or ())

    def run(tensor: Lanes, *operands: Value) -> Lanes:
        taken = slice_of((tensor, *operands))
        op.machine.spend_on(taken.sizes)
        shape = shapes.checked([taken.sizes[dimension] for dimension in kept])
        if 0 in shape:
            _check_start(op, taken, tensor.shape)
            return Lanes(np.zeros(shape, op.kind.dtype))
        # A copy, since scf.forall changes its shared tensors in place.
        return tensor.part(*_index_of(taken, tensor.shape)).copy().reshape(shape)

    return run


@meaning("tensor.insert_slice", "tensor.parallel_insert_slice")
def _insert_slice(op: Op) -> Behaviour:
    slice_of = shapes.slicing(op)
    kept = shapes.kept_dimensions(op.integers("static_sizes"), op.operands[0].extents or ())

    def run(source: Lanes, target: Lanes, *operands: Value) -> Lanes:
        taken = slice_of((source, target, *operands))
        check_extents(source.shape, [taken.sizes[d] for d in kept], "is given the shape {} for the sizes {}")
        if 0 in taken.sizes:
            _check_start(op, taken, target.shape)
            return target
        if taken.is_degenerate:
            op.unspecified("writes an element twice")
        op.machine.spend_on(target.shape if op.results else source.shape)
        result = target.copy() if op.results else target
        result.put((*_index_of(taken, target.shape), ...), source.reshape(taken.sizes))
        return result

    return run


@meaning("tensor.collapse_shape")
def _collapse(op: Op) -> Behaviour:
    groups = shapes.reassociation(op)
    return lambda tensor: tensor.reshape(shapes.collapsed(tensor.shape, groups))


@meaning("tensor.expand_shape")
def _expand(op: Op) -> Behaviour:
    groups = shapes.reassociation(op)
    return lambda tensor, *extents: tensor.reshape(shapes.expanded(op, tensor.shape, extents, groups))


@meaning("tensor.reshape")
def _reshape(_: Op) -> Behaviour:
    return lambda tensor, extents: tensor.reshape(shapes.reshaped(tensor.shape, extents.scalars()))


@meaning("tensor.concat")
def _concat(op: Op) -> Behaviour:
    return lambda *parts: concatenated(op, parts, op.value("dim"))


def concatenated(op: Op, parts: Sequence[Lanes], axis: int) -> Lanes:
    for part in parts:
        check_extents(part.shape, [None if d == axis else extent for d, extent in enumerate(parts[0].shape)])
        op.machine.spend_on(part.shape)
    return Lanes.joined(parts, lambda arrays: np.concatenate(arrays, axis))


@meaning("tensor.pad")
def _pad(op: Op) -> Behaviour:
    group, body = op.grouping(), op.region()
    static = [op.integers(name) for name in ("static_low", "static_high")]
    is_uniform = not any(map(ops.is_used, ops.body(op.operation).arguments))

    def run(*operands: Value) -> Lanes:
        (source,), *dynamic = group(operands)
        low, high = map(mixed_integers, static, dynamic)
        if min((*low, *high), default=0) < 0:
            raise Undefined("is given a negative amount")
        shape = tuple(map(sum, zip(low, source.shape, high, strict=True)))
        inside = tuple(slice(start, start + extent) for start, extent in zip(low, source.shape, strict=True))
        if shape == source.shape:
            return source  # type: ignore[no-any-return]
        result = op.filled(shape, body(*shape)[0]) if is_uniform else _border(op, body, shape, inside)
        result.put(inside, source)
        return result

    return run


def _border(op: Op, body: Region, shape: Shape, inside: tuple[slice, ...]) -> Lanes:
    result = op.filled(shape, op.poison("inside the border"))
    for index in np.ndindex(shape):
        op.machine.spend(1)
        if not all(span.start <= position < span.stop for position, span in zip(index, inside, strict=True)):
            result.put(index, body(*index)[0])
    return result


def _scattered(op: Op, dimensions: list[int], shape: Shape, indices: Lanes) -> tuple[Array, ...]:
    """For each coordinate and each element of its slice, where that lies in a tensor of this shape."""
    coordinates = np.moveaxis(indices.defined(), -1, 0)
    chosen = _places([np.asarray(each) for each in coordinates], tuple(shape[d] for d in dimensions))
    if op.has("unique") and len(set(zip(*map(np.ravel, chosen), strict=True))) < chosen[0].size:
        raise Undefined("is given a coordinate twice, though it promises unique ones")
    sizes = [1 if d in dimensions else extent for d, extent in enumerate(shape)]
    op.machine.spend_on((chosen[0].size, *sizes))
    index = list(np.indices(sizes, sparse=True))
    for dimension, subscripts in zip(dimensions, chosen, strict=True):
        index[dimension] = subscripts.reshape(subscripts.shape + (1,) * len(shape))
    return tuple(np.broadcast_arrays(*index))


@meaning("tensor.gather")
def _gather(op: Op) -> Behaviour:
    dimensions = op.integers("gather_dims")

    def run(source: Lanes, indices: Lanes) -> Lanes:
        slices, leading = source.part(*_scattered(op, dimensions, source.shape, indices)), len(indices.shape) - 1
        if len(op.result.extents or ()) == len(slices.shape):
            return slices
        return slices.moved(lambda array: array.squeeze(tuple(leading + dimension for dimension in dimensions)))

    return run


@meaning("tensor.scatter")
def _scatter(op: Op) -> Behaviour:
    def run(source: Lanes, target: Lanes, indices: Lanes) -> Lanes:
        index = _scattered(op, op.integers("scatter_dims"), target.shape, indices)
        check_extents([n for n in source.shape if n != 1], [n for n in index[0].shape if n != 1])
        return target.replaced(index, source.reshape(index[0].shape))

    return run
