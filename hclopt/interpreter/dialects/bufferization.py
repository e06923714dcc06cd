"""Between tensors and buffers."""

from hclopt.interpreter.dialects import memref
from hclopt.interpreter.memory import MemRef
from hclopt.interpreter.numbers import truth
from hclopt.interpreter.op import Behaviour, Op, meaning
from hclopt.interpreter.types import check_extents
from hclopt.interpreter.values import Lanes, Value


@meaning("bufferization.alloc_tensor")
def _alloc_tensor(op: Op) -> Behaviour:
    group = op.grouping()

    def run(*operands: Value) -> Value:
        extents, copied, _ = group(operands)
        return copied[0] if copied else op.unwritten(op.result.shape_with(extents))

    return run


@meaning("bufferization.dealloc_tensor")
def _dealloc_tensor(_: Op) -> Behaviour:
    return lambda _: None


@meaning("bufferization.to_tensor")
def _to_tensor(op: Op) -> Behaviour:
    def run(buffer: MemRef) -> Lanes:
        tensor = op.machine.contents(buffer)
        op.machine.is_restricted |= op.has("restrict")
        if op.has("writable") and op.machine.is_original and not buffer.allocation.is_frozen:
            buffer.write(op.filled(tensor.shape, op.poison("which lets ops on the tensor write to the buffer")))
        return tensor

    return run


@meaning("bufferization.to_buffer", "bufferization.to_memref")
def _to_buffer(op: Op) -> Behaviour:
    return lambda tensor: op.machine.buffer_holding(tensor, op.result, "constant" if op.has("read_only") else "heap")


@meaning("bufferization.clone")
def _clone(op: Op) -> Behaviour:
    def run(buffer: MemRef) -> MemRef:
        copy = op.machine.buffer_holding(op.machine.contents(buffer), op.result)
        # A pass may use the source for the clone, so neither is to change.
        if op.machine.is_original:
            copy.allocation.is_frozen = buffer.allocation.is_frozen = True
        return copy

    return run


@meaning("bufferization.materialize_in_destination")
def _materialize(op: Op) -> Behaviour:
    def run(source: Lanes, target: Lanes | MemRef) -> Lanes:
        check_extents(source.shape, target.shape)
        op.machine.is_restricted |= op.has("restrict")
        if isinstance(target, MemRef):
            target.write(source)
        return source

    return run


@meaning("bufferization.dealloc")
def _dealloc(op: Op) -> Behaviour:
    group = op.grouping()

    def run(*operands: Value) -> list[Value]:
        buffers, conditions, retained = group(operands)
        owned = {id(buffer.allocation.root): buffer for buffer, holds in zip(buffers, conditions, strict=True) if holds}
        kept = [id(buffer.allocation.root) for buffer in retained]
        for allocation, buffer in owned.items():
            if allocation not in kept:
                memref.free(op, buffer)
        return [truth(allocation in owned) for allocation in kept]

    return run
