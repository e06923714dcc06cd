"""Finds the runs of neighbouring ops that the optimiser can read as one piece."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple

from hclopt.ir import effects, ops
from hclopt.native.bindings import ir
from hclopt.passes.optimize.extraction import ACCESSES, LOOPS, Extraction, Unsupported, is_scalar_op
from hclopt.passes.optimize.private_cells import PrivateCells

_ENTERED = (*effects.STRUCTURED, "scf.execute_region", "scf.index_switch", "memref.alloca_scope")
# Dependence tests grow with the square of a nest's statements.
_MOST_STORES = 64
_MOST_OPS = 2000
_MOST_DEPTH = 10
_MOST_BUFFERS = 16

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


def find(block: ir.Block, private: PrivateCells, refuse: Refusal) -> Iterator[list[ir.Operation]]:
    """In source order, and of loops alone. Allocations and the like between two loops are moved out of the way."""
    run: list[ir.Operation] = []
    between: list[ir.Operation] = []
    so_far = _Summary(0, 0, frozenset())
    for op in ops.ops_in(block):
        if op.name in LOOPS and (summary := _summarize(op, private, refuse)):
            # A loop's result may be the next one's index, so it ends its run.
            if run and not len(run[-1].results) and so_far.may_join(summary) and _clear_the_way(run, between, op):
                run.append(op)
                so_far = so_far.joined(summary)
            else:
                yield from [run] if run else []
                run, so_far = [op], summary
            between = []
            continue
        between.append(op)
        if op.name in _ENTERED:
            yield from [run] if run else []
            run = []
            for inner in ops.blocks(op):
                yield from find(inner, private, refuse)
    yield from [run] if run else []


def _summarize(loop: ir.Operation, private: PrivateCells, refuse: Refusal) -> _Summary | None:
    """None if the optimiser cannot read the loop."""
    inside = ops.walk(loop)
    accesses = [
        op for op in inside if op.name in ACCESSES and private.scope(op.operands[ACCESSES[op.name]], op) is None
    ]
    buffers = frozenset(op.operands[ACCESSES[op.name]] for op in accesses)
    summary = _Summary(len(inside), sum(ACCESSES[op.name] for op in accesses), buffers)
    try:
        if not summary.is_small or _depth(loop) > _MOST_DEPTH:
            raise Unsupported(loop, f"it has more than {_MOST_OPS} ops, {_MOST_STORES} stores or {_MOST_DEPTH} levels")
        Extraction([loop], private)
    except Unsupported as obstacle:
        refuse(loop, obstacle)
        return None
    return summary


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
