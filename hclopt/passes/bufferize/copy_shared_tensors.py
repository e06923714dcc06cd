from dataclasses import dataclass

from hclopt.ir import effects, ops
from hclopt.ir.builder import Builder
from hclopt.ir.context import error_at
from hclopt.ir.dominance import ancestor_in
from hclopt.ir.tensors import copy, is_dense
from hclopt.native.bindings import ir
from hclopt.passes import Pass
from hclopt.passes.bufferize.mark_user_buffers import MANUAL
from hclopt.support.diagnostics import Report

_TO_TENSOR, _TO_BUFFER = "bufferization.to_tensor", "bufferization.to_buffer"
_READERS = (*effects.LOADS, "memref.dim", "memref.rank", "vector.transfer_read", _TO_TENSOR)

Use = tuple[ir.Operation, int]


@dataclass(frozen=True)
class CopySharedTensors(Pass):
    """Copy at each to_tensor and to_buffer where the tensor and the buffer could change each other.

    One-shot bufferization tracks tensors only. It rejects a to_tensor without `restrict`, and takes a to_buffer for
    a single access, however long the buffer is used.
    """

    def run(self, root: ir.Operation, report: Report) -> None:
        for op in ops.walk(root, (_TO_TENSOR,)):
            if "restrict" not in op.attributes:
                for snapshot in _after_late_writes(_ranked(op)):
                    _take_snapshot(snapshot)
        for op in ops.walk(root, (_TO_BUFFER,)):
            if is_dense(op.operands[0].type) and not _can_borrow(op):
                op.operands[0] = copy(Builder.before(op), op.operands[0])
            elif _is_only_read(op.result):
                op.attributes["read_only"] = ir.UnitAttr.get()


def _ranked(to_tensor: ir.Operation) -> ir.Operation:
    """Only a ranked buffer can be copied, so a cast that hides the rank moves to the tensor."""
    cast = ops.defining_op(to_tensor.operands[0])
    if to_tensor.result.type.has_rank or cast is None or cast.name != "memref.cast":
        return to_tensor
    build, buffer = Builder.before(to_tensor), cast.operands[0]
    ranked = build.op(_TO_TENSOR, [buffer], [ir.RankedTensorType.get(buffer.type.shape, buffer.type.element_type)])
    ops.replace(to_tensor, [build.value("tensor.cast", [ranked.result], to_tensor.result.type)])
    return ranked


def _take_snapshot(to_tensor: ir.Operation) -> None:
    tensor = to_tensor.result
    to_tensor.attributes["restrict"] = ir.UnitAttr.get()
    if "writable" in to_tensor.attributes:
        del to_tensor.attributes["writable"]
    if tensor.type.has_rank:
        users = ops.uses(tensor)
        snapshot = copy(Builder.after(to_tensor), tensor)
        for user, number in users:
            user.operands[number] = snapshot
    elif not _is_used_at_once(to_tensor):
        message = "cannot copy this unranked buffer, which may change while its tensor is in use"
        raise error_at(to_tensor, message, help="cast it to a ranked memref, or add `restrict` if it does not change")


def _is_used_at_once(to_tensor: ir.Operation) -> bool:
    """Whether the ops that follow use the tensor up, with no other op between them and no tensor coming out."""
    users = {user for user, _ in ops.uses(to_tensor.result)}
    block = ops.ops_in(to_tensor.block)
    following = block[block.index(to_tensor) + 1 : -1][: len(users)]
    return set(following) == users and not any(ops.is_tensor(each) for op in users for each in op.results.types)


def _after_late_writes(to_tensor: ir.Operation) -> list[ir.Operation]:
    """Moves a to_tensor of a buffer that holds nothing yet behind the writes that fill it.

    A dialect conversion puts the op straight after the allocation, and means the tensor to hold the finished contents.
    """
    allocation, block = ops.defining_op(to_tensor.operands[0]), to_tensor.block
    if allocation is None or allocation.name not in effects.ALLOCATIONS:
        return [to_tensor]
    accesses = _accesses(allocation.result)
    changers = [user for user, number in accesses if not _only_reads(user, number)]
    writes = [ancestor_in(block, user) for user in changers if user.name != "memref.dealloc"]
    if not writes or any(write is not None and write.is_before_in_block(to_tensor) for write in writes):
        return [to_tensor]
    if any(write is None for write in writes) and allocation.block != block:
        return [to_tensor]
    if MANUAL in allocation.attributes and not any(user.name == "func.call" for user in changers):
        # Such a conversion leaves it to a later pass to free the buffer.
        del allocation.attributes[MANUAL]
    snapshots: dict[ir.Operation, ir.Operation] = {}
    for user, number in ops.uses(to_tensor.result):
        place = _place_for_snapshot(block, user, changers)
        if place not in snapshots:
            snapshots[place] = to_tensor.clone(ir.InsertionPoint(place)).operation
        user.operands[number] = snapshots[place].result
    to_tensor.erase()
    return list(snapshots.values())


def _place_for_snapshot(block: ir.Block, user: ir.Operation, changers: list[ir.Operation]) -> ir.Operation:
    """The op before which the buffer is as full as `user` can expect, and not yet freed."""
    around = ancestor_in(block, user)
    in_block = [(op, outer) for op in changers if (outer := ancestor_in(block, op)) is not None]
    for op, outer in in_block:
        if op.name == "memref.dealloc" and (around is None or outer.is_before_in_block(around)):
            return outer
    if around is None or any(outer == around for _, outer in in_block):
        return user
    return around


def _accesses(buffer: ir.Value) -> list[Use]:
    """The uses of a buffer and of its views, other than to make a view."""
    accesses: list[Use] = []
    for user, number in ops.uses(buffer):
        accesses += _accesses(user.result) if user.name in effects.VIEWS and number == 0 else [(user, number)]
    return accesses


def _only_reads(user: ir.Operation, number: int) -> bool:
    if user.name.startswith("linalg."):
        return number not in effects.outputs(user)
    return user.name in _READERS or (user.name == "memref.copy" and number == 0)


def _is_only_read(buffer: ir.Value) -> bool:
    return all(_only_reads(user, number) for user, number in _accesses(buffer))


def _can_borrow(to_buffer: ir.Operation) -> bool:
    """Whether the buffer is only read, and no tensor can be written into it before the last of those reads."""
    maker = ops.defining_op(to_buffer.operands[0])
    if maker is not None and maker.name == "arith.constant" and "read_only" in to_buffer.attributes:
        return True
    readers = [user for user, _ in _accesses(to_buffer.result)]
    # The result of a to_tensor may go on reading it.
    if not _is_only_read(to_buffer.result) or any(user.name == _TO_TENSOR for user in readers):
        return False
    pending = {ancestor_in(to_buffer.block, user) for user in readers}
    block = ops.ops_in(to_buffer.block)
    for op in block[block.index(to_buffer) + 1 :]:
        if not pending or any(map(_may_write_tensor, ops.walk(op))):
            break
        pending.discard(op)
    return not pending


def _may_write_tensor(op: ir.Operation) -> bool:
    is_harmless = op.name in ("tensor.extract", "tensor.dim", "bufferization.alloc_tensor", _TO_BUFFER)
    return not is_harmless and any(ops.is_tensor(each.type) for each in op.operands)
