from dataclasses import dataclass

from hclopt.analysis.effects import only_computes
from hclopt.ir import effects, ops
from hclopt.native.bindings import ir
from hclopt.passes import Pass
from hclopt.support.diagnostics import Report

# Loops that are sure to end.
_COUNTED = ("affine.for", "affine.if", "affine.parallel", "scf.for", "scf.if", "scf.parallel")


@dataclass(frozen=True)
class MemrefDce(Pass):
    """Remove each buffer that is allocated and written but never read, with its stores and whatever only fed them."""

    anchor = "any"

    def run(self, root: ir.Operation, report: Report) -> None:
        sweep = _Sweep(ops.walk(root, effects.ALLOCATIONS))
        while sweep.suspects:
            op, _ = sweep.suspects.popitem()
            if op.name in effects.ALLOCATIONS:
                for user in _writers(op.result) or ():
                    sweep.erase(user)
            if _is_dead(op):
                sweep.erase(op)


class _Sweep:
    """Erases ops, and notes those that may be dead as a result."""

    def __init__(self, suspects: list[ir.Operation]) -> None:
        self.suspects = dict.fromkeys(suspects)

    def erase(self, op: ir.Operation) -> None:
        inside = ops.walk(op)
        for value in (value for each in inside for value in each.operands):
            while (source := ops.defining_op(value)) is not None:
                self.suspects[source] = None
                if source.name not in effects.VIEWS:
                    break
                value = source.operands[0]
        if op.parent.operation.name in _COUNTED:
            self.suspects[op.parent.operation] = None
        for each in inside:
            self.suspects.pop(each, None)
        op.erase()


def _writers(buffer: ir.Value) -> list[ir.Operation] | None:
    """All the users, views after theirs, if none does more than write the buffer or free it."""
    writers: dict[ir.Operation, None] = {}
    for user, number in ops.uses(buffer):
        if user.name in effects.VIEWS and number == 0:
            if (through_view := _writers(user.result)) is None:
                return None
            writers |= dict.fromkeys(through_view)
        elif not _only_writes(user, number):
            return None
        writers[user] = None
    return list(writers)


def _only_writes(user: ir.Operation, number: int) -> bool:
    if user.name.startswith("linalg."):
        body = ops.children(user)[:-1]
        return list(effects.outputs(user)) == [number] and not len(user.results) and all(map(_is_idle, body))
    writes = user.name in (*effects.STORES, "memref.copy", "vector.transfer_write") and number == 1
    return writes or user.name == "memref.dealloc"


def _is_idle(op: ir.Operation) -> bool:
    """Whether nothing is lost by not running it, apart from its results."""
    if op.name in _COUNTED:
        return all(child.name in effects.TERMINATORS or _is_idle(child) for child in ops.children(op))
    return op.name in effects.LOADS or op.name in effects.ALLOCATIONS or only_computes(op)


def _is_dead(op: ir.Operation) -> bool:
    return not any(map(ops.is_used, op.results)) and _is_idle(op)
