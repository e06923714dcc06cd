"""Finds the local variables, kept in buffers of one element, that never carry a value into another iteration."""

import math

from hclopt.ir import ops
from hclopt.native.bindings import ir

_LOADS = ("affine.load", "memref.load")
_STORES = ("affine.store", "memref.store")


class PrivateCells:
    """A block that stores to a cell before anything in it loads is a scope: it can have a copy of its own.

    That holds if every load of the cell has such a scope, and so none depends on a store from elsewhere.
    """

    def __init__(self) -> None:
        self._scopes: dict[ir.Value, dict[ir.Block, ir.Operation]] = {}

    def scope(self, cell: ir.Value, access: ir.Operation) -> ir.Block | None:
        if cell not in self._scopes:
            self._scopes[cell] = _scopes(cell)
        scopes = self._scopes[cell]
        return next((op.block for op in reversed(_chain(access)) if op.block in scopes), None) if scopes else None

    def is_local(self, allocation: ir.Operation) -> bool:
        """Whether the cell becomes a register wherever it is used."""
        cell = allocation.result
        return all(self.scope(cell, user) is not None for user, _ in ops.uses(cell))

    def begins(self, cell: ir.Value, access: ir.Operation) -> bool:
        return bool(self._scopes[cell][access.block] == access)


def _chain(op: ir.Operation) -> list[ir.Operation]:
    """The op and those around it, within its function, innermost first."""
    found = [op]
    while (parent := found[-1].parent.operation).name not in ops.FUNCTIONS:
        found.append(parent)
    return found


def _scopes(cell: ir.Value) -> dict[ir.Block, ir.Operation]:
    """Each with its first store."""
    maker = ops.defining_op(cell)
    if maker is None or maker.name not in ("memref.alloca", "memref.alloc") or math.prod(cell.type.shape) != 1:
        return {}
    uses = [(op, slot) for op, slot in ops.uses(cell) if op.name != "memref.dealloc"]
    if not all(op.name in _LOADS or (op.name in _STORES and slot == 1) for op, slot in uses):
        return {}
    first: dict[ir.Block, ir.Operation] = {}
    for access, _ in uses:
        for op in _chain(access):
            if op.block not in first or op.is_before_in_block(first[op.block]):
                first[op.block] = op
    found = {}
    for load in (op for op, _ in uses if op.name in _LOADS):
        block = next((op.block for op in _chain(load) if first[op.block].name in _STORES), None)
        if block is None:
            return {}
        found[block] = first[block]
    return found
