"""Lets the second buffer hold what the first did, as well as its own contents."""

import islpy as isl

from hclopt.analysis.program import OpAccess
from hclopt.ir import effects, ops
from hclopt.ir.accesses import is_stored_by
from hclopt.native.bindings import ir
from hclopt.passes.schedule import dependences, loops
from hclopt.passes.schedule.step import SCHEDULE_OPS, Step

_DOUBT = "the two buffers can be one without changing the results"


def apply(step: Step) -> None:
    old, new, function = step.buffer(0), step.buffer(1), step.schedule.function
    if old.type != new.type or old == new:
        raise step.refusal("it needs two different buffers of one type")
    if not all(loops.defines(function, value) for value in (old, new)):
        raise step.refusal("one of the buffers has been outlined", "replace it before outlining")
    maker, other = ops.defining_op(old), ops.defining_op(new)
    if other is not None:
        if len(other.operands) or other.name not in (*effects.ALLOCATIONS, "memref.get_global"):
            if maker is None or maker.block != other.block or maker.is_before_in_block(other):
                raise step.refusal("the second buffer is made after the first")
        elif maker is None or maker.block != other.block:
            other.move_before(ops.body(function).operations[0])
        elif maker.is_before_in_block(other):
            other.move_before(maker)
    # Either buffer may now outlive the place where it was freed.
    frees = [user for value in (old, new) for user, _ in ops.uses(value) if user.name == "memref.dealloc"]
    for op in frees:
        op.erase()
    _check(step, old, new)
    old.replace_all_uses_with(new)
    if maker is not None and maker.name in (*effects.ALLOCATIONS, "memref.get_global"):
        maker.erase()


def _check(step: Step, old: ir.Value, new: ir.Value) -> None:
    """No read may come to see a write to the other buffer, and nothing that the caller sees may change."""
    function = step.schedule.function
    if len(ops.blocks(function)) > 1:
        return step.undecided(f"{_DOUBT}: the function has branches")
    program = dependences.program_around(step.op)
    every, buffers = program.accesses(ops.children(function)[:-1]), [program.buffer(old), program.buffer(new)]
    sides = [[each for each in every if each.buffer.may_overlap(buffer)] for buffer in buffers]
    for side, buffer in zip(sides, buffers, strict=True):
        for each in side:
            if each.buffer.view != buffer.view or (each.writes and not _is_sure(each)):
                return step.undecided(_DOUBT, [dependences.mention(each)])
    if doubt := _doubt_about_storage(old, new):
        return step.undecided(doubt)
    return _check_contents(step, old, new, sides, max((len(each.time) for each in every), default=1))


def _is_sure(write: OpAccess) -> bool:
    """A write hides the other buffer's contents only if it is sure to happen, to known elements."""
    return write.is_exact or (write.origin.op.name == "linalg.fill" and write.domain.is_exact)


def _doubt_about_storage(old: ir.Value, new: ir.Value) -> str | None:
    """Why the second buffer's memory may not serve for the first's, whatever they hold."""
    if not _is_local(old):
        return f"{_DOUBT}: the first is not local, so what it holds matters"
    has_same_extents = _is_local(new) and list(old.owner.operands) == list(new.owner.operands)
    if not old.type.has_static_shape and not has_same_extents:
        return "the two buffers have the same size"
    is_on_heap = _is_local(new) and new.owner.name == "memref.alloc"
    if _escapes(old) and not is_on_heap:
        return f"{_DOUBT}: the first may outlive the function, and the second is no memref.alloc"
    return None


def _check_contents(step: Step, old: ir.Value, new: ir.Value, sides: list[list[OpAccess]], length: int) -> None:
    """`sides` has the accesses of each buffer, and `length` is that of the longest moment."""

    def timeline(accesses: list[OpAccess]) -> isl.Map:
        return dependences.timeline(accesses, length, old.type.shape)

    writes = [timeline([each for each in side if each.writes]) for side in sides]
    both = writes[0].union(writes[1])
    earlier = isl.Map.lex_gt(both.domain().get_space())
    for side, value, foreign in zip(sides, (old, new), reversed(writes), strict=True):
        for read in (each for each in side if not each.writes):
            moments = timeline([read]).wrap().flatten()
            if _sees(moments, both, foreign, earlier):
                return step.undecided(f"{_DOUBT}: a read would see the other's contents", [dependences.mention(read)])
        last = both.reverse().lexmax().intersect(foreign.reverse())
        is_seen_by_caller = _escapes(value) or not _is_local(value)
        if is_seen_by_caller and not last.is_empty():
            return step.undecided(f"{_DOUBT}: the caller would see other contents")
    return None


def _sees(reads: isl.Set, writes: isl.Map, foreign: isl.Map, earlier: isl.Map) -> bool:
    """Whether the last write before any read, given as its moment and its element, is a foreign one."""
    length = earlier.dim(isl.dim_type.in_)
    identity = isl.Map.identity(reads.get_space().map_from_set()).intersect_domain(reads)
    moment = identity.project_out(isl.dim_type.out, length, reads.dim(isl.dim_type.set) - length)
    element = identity.project_out(isl.dim_type.out, 0, length)
    last = element.apply_range(writes.reverse()).intersect(moment.apply_range(earlier)).lexmax()
    return not last.intersect_range(foreign.domain()).is_empty()


def _escapes(buffer: ir.Value) -> bool:
    """Whether it may get another name, under which a caller could see it."""
    return any(
        user.name in ("func.return", *effects.TERMINATORS)
        or is_stored_by(user, number)
        or (user.name not in SCHEDULE_OPS and any(map(ops.is_buffer, user.results.types)))
        for user, number in ops.uses(buffer)
    )


def _is_local(buffer: ir.Value) -> bool:
    maker = ops.defining_op(buffer)
    return maker is not None and maker.name in effects.ALLOCATIONS
