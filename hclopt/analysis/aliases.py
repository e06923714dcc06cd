"""Whether two buffers can share memory."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Literal, NamedTuple

from hclopt.analysis.effects import effects_of
from hclopt.hcl import dialect
from hclopt.hcl.partitions import is_partitioned
from hclopt.ir import effects, layouts, ops
from hclopt.native.bindings import ir

_FRESH = {*effects.ALLOCATIONS, *dialect.named("get_global_fixed", "stream_construct", "transform_layout")}


class Storage(NamedTuple):
    """The memory behind a buffer and all its views. No other storage overlaps a `distinct` one."""

    kind: Literal["distinct", "argument", "global", "unknown"]
    identity: Hashable = None

    def may_overlap(self, other: Storage) -> bool:
        kinds = {self.kind, other.kind}
        return self == other or "unknown" in kinds or ("argument" in kinds and "distinct" not in kinds)


def storage_of(buffer: ir.Value, distinct_arguments: bool = False) -> Storage:
    """With `distinct_arguments`, a function's arguments are taken to overlap neither each other nor any global."""
    root = effects.root(buffer)
    maker = ops.defining_op(root)
    if maker is None:
        holder = root.owner.owner.operation
        if holder.name == "func.func" and root.owner == ops.body(holder):
            return Storage("distinct" if distinct_arguments else "argument", root)
    elif maker.name == "memref.get_global":
        return Storage("global", ops.string_attribute(maker, "name"))
    elif maker.name in _FRESH:
        return Storage("distinct", root)
    return Storage("unknown")


def may_alias(first: ir.Value, second: ir.Value, distinct_arguments: bool = False) -> bool:
    """Whether two buffers of one function may share memory."""
    return storage_of(first, distinct_arguments).may_overlap(storage_of(second, distinct_arguments))


def is_private(buffer: ir.Value) -> bool:
    """Whether the function allocates the buffer, and nothing can have kept its address while the function runs."""

    def stays_here(value: ir.Value) -> bool:
        return all(
            stays_here(user.result)
            if user.name in effects.VIEWS
            else user.name in ("func.return", "memref.dim")
            or (any(each.buffer == value for each in effects_of(user) or ()) and not _is_stored(user, slot))
            for user, slot in ops.uses(value)
        )

    root = effects.root(buffer)
    maker = ops.defining_op(root)
    return maker is not None and maker.name in effects.ALLOCATIONS and stays_here(root)


def _is_stored(user: ir.Operation, slot: int) -> bool:
    return user.name in effects.STORES and slot == 0


def may_write(op: ir.Operation, buffer: ir.Value) -> bool:
    """Whether the op itself, without its regions, may change what the buffer holds."""
    if (known := effects_of(op)) is None:
        return not is_private(buffer)
    return any(each.writes and each.buffer is not None and may_alias(each.buffer, buffer) for each in known)


def has_distinct_elements(buffer: ir.Value) -> bool:
    """Whether different indices always name different elements."""
    maker, type_ = ops.defining_op(buffer), buffer.type
    if maker is not None and maker.name == "memref.subview" and all(n > 0 for n in maker.attributes["static_strides"]):
        return has_distinct_elements(maker.operands[0])
    return not isinstance(type_, ir.MemRefType) or is_partitioned(type_) or layouts.has_distinct_elements(type_)
