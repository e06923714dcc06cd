"""Finds the runs of neighbouring ops that the optimiser can read as one piece."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Callable
from typing import NamedTuple

from hclopt.ir import effects, ops
from hclopt.ir.accesses import ELEMENTWISE, access_of
from hclopt.kernels import tree
from hclopt.native.bindings import ir
from hclopt.passes.optimize import extraction
from hclopt.passes.optimize.carrying import LOOPS
from hclopt.passes.optimize.extraction import Extraction
from hclopt.passes.optimize.obstacles import Unsupported, is_scalar_op

_ENTERED = (*effects.STRUCTURED, "scf.execute_region", "scf.index_switch", "memref.alloca_scope")
# Dependence tests grow with the square of a nest's statements.
_MOST_STORES = 64
_MOST_OPS = 2000
# A local array of this size ends up in registers, so its stores do not count.
_FEW_ELEMENTS = 64
_MOST_DEPTH = 10
_MOST_BUFFERS = 16


class Run(NamedTuple):
    ops: list[ir.Operation]
    read: Extraction


Taking = Callable[[Run], bool]
"""Gives False to have the loops inside it visited instead."""
Refusal = Callable[[ir.Operation, Unsupported], None]


class _Summary(NamedTuple):
    """The size of a nest or a run, and the buffers that it accesses."""

    ops: int
    stores: int
    buffers: frozenset[ir.Value]

    @property
    def is_small(self) -> bool:
        return self.ops <= _MOST_OPS and self.stores <= _MOST_STORES

    def joined(self, later: _Summary) -> _Summary:
        return _Summary(self.ops + later.ops, self.stores + later.stores, self.buffers | later.buffers)

    def may_join(self, later: _Summary) -> bool:
        both = self.joined(later)
        if not both.is_small or len(both.buffers) > _MOST_BUFFERS or self.buffers.isdisjoint(later.buffers):
            return False
        # Two views of one buffer would fail the test for overlap.
        return len({effects.root(buffer) for buffer in both.buffers}) == len(both.buffers)


def visit(block: ir.Block, take: Taking, refuse: Refusal) -> None:
    """In source order, and of loops alone. Allocations and the like between two loops are moved out of the way."""
    nests: list[Run] = []
    between: list[ir.Operation] = []
    so_far = _Summary(0, 0, frozenset())
    for op in ops.ops_in(block):
        nest = _read(op, refuse) if op.name in LOOPS else None
        if nest is not None and tree.is_regular(nest.read.body):
            summary, run = _summarize(op), [each.ops[0] for each in nests]
            # A loop's result may be the next one's index, so it ends its run.
            if run and not len(run[-1].results) and so_far.may_join(summary) and _clear_the_way(run, between, op):
                nests.append(nest)
                so_far = so_far.joined(summary)
            else:
                _take_together(nests, take)
                nests, so_far = [nest], summary
            between = []
            continue
        between.append(op)
        if op.name in _ENTERED:
            _take_together(nests, take)
            nests = []
            for inner in ops.blocks(op) if nest is None or not take(nest) else ():
                visit(inner, take, refuse)
    _take_together(nests, take)


def _take_together(nests: list[Run], take: Taking) -> None:
    """Unless one gathers from a buffer that another writes, or they disagree on the rows of a flat one."""
    if len(run := [each.ops[0] for each in nests]) > 1:
        with contextlib.suppress(Unsupported):
            if tree.is_regular((read := extraction.read(run)).body):
                nests = [Run(run, read)]
    for nest in nests:
        take(nest)


def _read(loop: ir.Operation, refuse: Refusal) -> Run | None:
    try:
        if not _summarize(loop).is_small or _depth(loop) > _MOST_DEPTH:
            raise Unsupported(loop, f"it has more than {_MOST_OPS} ops, {_MOST_STORES} stores or {_MOST_DEPTH} levels")
        return Run([loop], extraction.read([loop]))
    except Unsupported as obstacle:
        refuse(loop, obstacle)
        return None


def _summarize(loop: ir.Operation) -> _Summary:
    inside = ops.walk(loop)
    accesses = [access_of(op) for op in inside if op.name in ELEMENTWISE]
    stores = sum(each.stores and not _is_small_and_local(each.buffer) for each in accesses)
    return _Summary(len(inside), stores, frozenset(each.buffer for each in accesses))


def _is_small_and_local(buffer: ir.Value) -> bool:
    maker = ops.defining_op(buffer)
    is_local = maker is not None and maker.name in effects.ALLOCATIONS
    return is_local and buffer.type.has_static_shape and math.prod(buffer.type.shape) <= _FEW_ELEMENTS


def _depth(op: ir.Operation) -> int:
    return max((1 + _depth(child) for child in ops.children(op) if len(child.regions)), default=0)


def _clear_the_way(run: list[ir.Operation], between: list[ir.Operation], loop: ir.Operation) -> bool:
    def may_rise(op: ir.Operation) -> bool:
        is_harmless = is_scalar_op(op) or op.name in (*effects.VIEWS, "memref.dim", "memref.get_global", "affine.apply")
        # A reshape reads its shape from memory.
        return op.name in effects.ALLOCATIONS or (is_harmless and op.name != "memref.reshape")

    if not all(may_rise(op) or op.name == "memref.dealloc" for op in between):
        return False
    for op in between:
        if op.name == "memref.dealloc":
            op.move_after(loop)
        else:
            op.move_before(run[0])
    return True
