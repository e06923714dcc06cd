"""What each op does to memory. The bindings cannot ask MLIR, so an op that is not listed may do anything."""

from typing import NamedTuple

from hclopt.hcl import dialect, streams
from hclopt.ir import accesses, effects, ops
from hclopt.native.bindings import ir

_PURE = dialect.with_role("pure")
_CONDITIONALS = ("scf.if", "affine.if")
_WITHOUT_EFFECT = {
    *dialect.with_role("pure", "handle", "hint", "schedule"),
    *dialect.named("yield", "and", "or", "stream_construct", "get_global_fixed"),
    *effects.ALLOCATIONS,
    *effects.TERMINATORS,
    *effects.STRUCTURED,
    *("scf.index_switch", "scf.execute_region", "scf.reduce.return", "memref.alloca_scope"),
    *("memref.alloca_scope.return", "func.return"),
}
_OUTPUTS = {"vector.print", "cf.assert", *dialect.named("print", "print_memref")}
_READERS = {
    *effects.LOADS,
    *("vector.transfer_read", "vector.maskedload", "vector.gather", "memref.prefetch"),
    *dialect.named("transform_layout"),
    *_OUTPUTS,
}
_WRITTEN_OPERAND = {
    **{name: accesses.BUFFER_OPERAND[name] for name in (*effects.STORES, "memref.atomic_rmw")},
    **dict.fromkeys(("vector.transfer_write", "memref.copy"), 1),
    **dict.fromkeys(("vector.maskedstore", "vector.scatter", "memref.dealloc"), 0),
}
QUEUES = {
    **{name: accesses.BUFFER_OPERAND[name] for name in streams.SHIELDED},
    "allo.stream_put": 0,
    "allo.stream_get": 0,
}
"""The operand that is the queue. Taking an item changes a queue as much as adding one does."""


class Effect(NamedTuple):
    buffer: ir.Value | None
    """None stands for the program's output."""
    writes: bool
    """An op that writes a buffer may read it too."""


def effects_of(op: ir.Operation) -> list[Effect] | None:
    """What the op itself reads and writes, without its regions. None if it may do anything, as a call may."""
    name, operands = op.name, list(op.operands)
    if name in _WITHOUT_EFFECT or effects.is_pure(op):
        return []
    if name in QUEUES:
        queue = operands[QUEUES[name]]
        items = [value for value in operands if value != queue and ops.is_buffer(value.type)]
        return [Effect(queue, True), *(Effect(value, False) for value in items)]
    if name in _READERS:
        written = range(0)
    elif name in _WRITTEN_OPERAND:
        written = range(_WRITTEN_OPERAND[name], _WRITTEN_OPERAND[name] + 1)
    elif name.startswith("linalg."):
        written = effects.outputs(op)
    else:
        return None
    touched = [Effect(value, slot in written) for slot, value in enumerate(operands) if ops.is_buffer(value.type)]
    return [*touched, Effect(None, True)] if name in _OUTPUTS else touched


def only_computes(op: ir.Operation) -> bool:
    """Whether the op, with all that its regions hold, only computes its results."""
    inside = ops.walk(op) if len(op.regions) else [op]
    return all(
        each.name in _PURE
        or effects.is_pure(each)
        or (each != op and each.name in (*effects.TERMINATORS, *_CONDITIONALS))
        for each in inside
    )


is_pure = only_computes
