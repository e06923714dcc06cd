"""The ops of `vector` that load and store. Each names, for every lane, an element and whether the lane is active."""

import math
from collections.abc import Sequence

import numpy as np

from hclopt.interpreter.faults import Undefined
from hclopt.interpreter.memory import MemRef, check_index, row_major
from hclopt.interpreter.op import Behaviour, Op, meaning
from hclopt.interpreter.values import Array, Lanes, Shape, Value
from hclopt.native.bindings import ir

Base = MemRef | Lanes
# Subscripts beyond this are out of range anyway, and would not fit numpy's integers.
_FAR = 1 << 40


class _Access:
    def __init__(self, op: Op, base: Base, shape: Shape, start: Sequence[Value], mask: Lanes | None = None) -> None:
        op.machine.spend(20)
        op.machine.spend_on(shape)
        self._op, self._base = op, base
        self.index = [np.full(shape, max(min(int(each), _FAR), -_FAR)) for each in start]
        self.is_active = np.ones(shape, bool) if mask is None else np.broadcast_to(mask.defined() != 0, shape)

    def along(self, dimensions: Sequence[int | None]) -> "_Access":
        """Has each dimension of the vector walk along one of the base's, or along none."""
        for steps, dimension in zip(np.indices(self.is_active.shape, sparse=True), dimensions, strict=True):
            if dimension is not None:
                self.index[dimension] = self.index[dimension] + steps
        return self

    def along_last(self) -> "_Access":
        first = len(self.index) - self.is_active.ndim
        if first < 0 and math.prod(self.is_active.shape[:-first]) > 1:
            raise Undefined("has more dimensions than its buffer")
        return self.along([dimension if dimension >= 0 else None for dimension in range(first, len(self.index))])

    def is_inside(self, dimensions: Sequence[int] | None = None) -> Array:
        inside = np.ones(self.is_active.shape, bool)
        for dimension in range(len(self.index)) if dimensions is None else dimensions:
            inside = inside & (self.index[dimension] >= 0) & (self.index[dimension] < self._base.shape[dimension])
        return inside

    def _active_index(self) -> tuple[Array, ...]:
        if (is_astray := self.is_active & ~self.is_inside()).any():
            try:
                check_index([int(each[is_astray][-1]) for each in self.index], self._base.shape)
            except Undefined as fault:
                if not isinstance(self._base, MemRef):
                    raise
                self._op.breaks_rule(fault)  # It may still stay within the allocation.
        return tuple(each[self.is_active] for each in self.index)

    def read(self, otherwise: Lanes) -> Lanes:
        index, base = self._active_index(), self._base
        if not self.is_active.any():
            return otherwise
        loaded = base.read_at(base.places(index)) if isinstance(base, MemRef) else base.part(*index)
        return otherwise.replaced(self.is_active, loaded)

    def write(self, vector: Lanes) -> Lanes | None:
        index, base, given = self._active_index(), self._base, vector.part(self.is_active)
        if not index and given.shape[0]:
            given = given.part(0)
        if isinstance(base, MemRef):
            if self.is_active.any():
                base.write_at(base.places(index), given)
            return None
        self._op.machine.spend_on(base.shape)
        return base.replaced((*index, ...), given) if self.is_active.any() else base


def mask_around(op: Op) -> Lanes | None:
    return op.machine.mask if op.operation.parent.name == "vector.mask" else None


def load(op: Op, buffer: MemRef, start: Sequence[Value]) -> Value:
    if buffer.cell:
        return buffer.load(start)
    access = _Access(op, buffer, op.result.shape, start).along_last()
    places, is_inside = buffer.places(access.index), access.is_inside()
    # Lanes out of range may be loaded, but hold nothing to rely on.
    is_there = (places >= 0) & (places < buffer.allocation.size)
    if not is_there.any():
        check_index(start, buffer.shape)
    result = op.unwritten(op.result.shape)
    is_read = is_there if op.machine.is_changed else is_inside
    result.put(is_read, buffer.read_at(np.broadcast_to(places, is_read.shape)[is_read]))
    return result


def store(op: Op, vector: Lanes, buffer: MemRef, start: Sequence[Value]) -> None:
    if buffer.cell:
        buffer.store(start, vector)
    else:
        _Access(op, buffer, vector.shape, start).along_last().write(vector)


@meaning("vector.load")
def _load(op: Op) -> Behaviour:
    return lambda buffer, *start: load(op, buffer, start)


@meaning("vector.store")
def _store(op: Op) -> Behaviour:
    return lambda vector, buffer, *start: store(op, vector, buffer, start)


@meaning("vector.maskedload", "vector.maskedstore", "vector.expandload", "vector.compressstore")
def _masked(op: Op) -> Behaviour:
    def run(base: Base, *operands: Value) -> Lanes | None:
        *start, mask, vector = operands
        access = _Access(op, base, vector.shape, start, mask)
        if op.short_name.startswith("masked"):
            access.along_last()
        else:
            if len(vector.shape) > 1:
                raise NotImplementedError("more than one dimension")
            access.index[-1] = access.index[-1] + np.cumsum(access.is_active) - 1
        return access.read(vector) if op.name.endswith("load") else access.write(vector)

    return run


@meaning("vector.gather", "vector.scatter")
def _indexed(op: Op) -> Behaviour:
    def run(base: Base, *operands: Value) -> Lanes | None:
        *start, offsets, mask, vector = operands
        if len(start) > 1 and op.machine.is_changed and op.name == "vector.gather" and isinstance(base, Lanes):
            # The vectoriser counts through all of a tensor's dimensions with the last subscript.
            base, start = base.reshape((-1,)), [sum(a * b for a, b in zip(start, row_major(base.shape), strict=True))]
        access = _Access(op, base, vector.shape, start, mask)
        if (outer := mask_around(op)) is not None:
            access.is_active = access.is_active & (outer.defined() != 0)
        offsets.part(access.is_active).defined()
        access.index[-1] = access.index[-1] + np.clip(offsets.values, -_FAR, _FAR).astype(np.int64)
        if op.name == "vector.gather":
            return access.read(vector)
        if np.unique(access.index[-1][access.is_active]).size < access.is_active.sum():
            op.unspecified("writes an element twice")
        return access.write(vector)

    return run


class _Transfer:
    def __init__(self, op: Op, shape: Shape) -> None:
        self._op = op
        results = op.value("permutation_map").results
        self._dimensions = [each.position if isinstance(each, ir.AffineDimExpr) else None for each in results]
        self.shape = shape[: len(results)]
        promised = zip(self._dimensions, op.integers("in_bounds"), strict=True)
        self._guarded = [
            dimension for dimension, is_in_bounds in promised if dimension is not None and not is_in_bounds
        ]

    def access(self, base: Base, start: Sequence[Value], masks: Sequence[Lanes]) -> _Access:
        op = self._op
        mask = masks[0] if masks else mask_around(op)
        if mask is not None:
            mask = op.machine.mask = self._aligned(mask)
        access = _Access(op, base, self.shape, start, mask).along(self._dimensions)
        if (~access.is_inside(self._guarded) & access.is_active).any() and any(start[d] < 0 for d in self._guarded):
            op.unspecified("starts before its base")
        # Dimensions that the vector does not walk along have to be in range, whatever the mask.
        if not op.machine.is_changed:
            fixed = [d for d in range(len(start)) if d not in self._dimensions]
            check_index([start[d] for d in fixed], tuple(base.shape[d] for d in fixed))
        access.is_active = access.is_active & access.is_inside(self._guarded)
        return access

    def _aligned(self, mask: Lanes) -> Lanes:
        """A mask has its dimensions in the base's order, and none for a broadcast."""
        walked = [dimension for dimension in self._dimensions if dimension is not None]
        ordered = mask.transpose([sorted(walked).index(each) for each in walked]) if walked else mask
        return ordered.reshape([1 if d is None else n for d, n in zip(self._dimensions, self.shape, strict=True)])


@meaning("vector.transfer_read")
def _transfer_read(op: Op) -> Behaviour:
    group, transfer = op.grouping(), _Transfer(op, op.result.shape)
    _check_elements(op, op.operand_kind(0), op.kind)

    def run(*operands: Value) -> Lanes:
        (base,), start, (padding,), masks = group(operands)
        padded = (
            padding.broadcast(op.result.shape) if isinstance(padding, Lanes) else op.filled(op.result.shape, padding)
        )
        return transfer.access(base, start, masks).read(padded)

    return run


@meaning("vector.transfer_write")
def _transfer_write(op: Op) -> Behaviour:
    group, transfer = op.grouping(), _Transfer(op, op.operands[0].shape)
    _check_elements(op, op.operand_kind(1), op.operand_kind(0))

    def run(*operands: Value) -> Lanes | None:
        (vector,), (base,), start, masks = group(operands)
        return transfer.access(base, start, masks).write(vector)

    return run


def _check_elements(op: Op, stored: Value, held: Value) -> None:
    if stored.name != held.name:
        raise NotImplementedError(f"{op.short_name} between {stored.name} and {held.name}")


@meaning("vector.type_cast")
def _type_cast(op: Op) -> Behaviour:
    def run(buffer: MemRef) -> MemRef:
        shape, cell = op.result.shape, op.result.cell
        offset = buffer.offset * math.prod(buffer.cell) // math.prod(cell)
        return MemRef(buffer.allocation, offset, shape, row_major(shape), cell)

    return run
