"""Turns the local variables that front ends keep in buffers of one element into values."""

from __future__ import annotations

import math
from dataclasses import dataclass, field

from hclopt.ir import accesses, effects, ops
from hclopt.ir.builder import Builder
from hclopt.native.bindings import ir
from hclopt.passes.optimize import carrying
from hclopt.passes.optimize.obstacles import is_scalar

Cells = frozenset[ir.Value]


@dataclass
class _Step:
    """An op that touches cells, with what is known of it. Ops that change can be no keys."""

    op: ir.Operation
    cell: ir.Value | None = None
    blocks: list[list[_Step]] = field(default_factory=list)
    stored: Cells = frozenset()
    exposed: Cells = frozenset()
    """The cells that it may read before it has set them."""
    killed: Cells = frozenset()
    """The cells that it surely sets."""
    carried: Cells = frozenset()


def cells_in(function: ir.Operation) -> list[ir.Value]:
    return [op.result for op in ops.walk(function, effects.ALLOCATIONS) if _is_cell(op.result)]


def _is_cell(buffer: ir.Value) -> bool:
    type_ = buffer.type
    if not type_.has_static_shape or math.prod(type_.shape) != 1 or not is_scalar(type_.element_type):
        return False
    return all(op.name in accesses.ELEMENTWISE or op.name == "memref.dealloc" for op, _ in ops.uses(buffer))


def promote(function: ir.Operation) -> None:
    """A cell stays if what it holds has to cross a region that cannot carry values, or a branch between blocks."""
    if not (cells := cells_in(function)):
        return
    whole = _Step(function, blocks=[_steps(block, frozenset(cells)) for block in ops.blocks(function)])
    stuck: set[ir.Value] = set()
    _find_carried([whole], frozenset(), stuck)
    free = [cell for cell in cells if cell not in stuck]
    _Promotion(free).rewrite([whole], {})
    for cell in free:
        for user, _ in ops.uses(cell):
            user.erase()
        cell.owner.operation.erase()


def _steps(block: ir.Block, cells: Cells) -> list[_Step]:
    steps = []
    for op in ops.ops_in(block):
        if op.name in accesses.ELEMENTWISE and (access := accesses.access_of(op)).buffer in cells:
            own = frozenset({access.buffer})
            step = _Step(op, access.buffer, stored=own, killed=own) if access.stores else None
            steps.append(step or _Step(op, access.buffer, exposed=own))
        elif op.name in effects.ALLOCATIONS and op.result in cells:
            steps.append(_Step(op, killed=frozenset({op.result})))
        elif any(blocks := [_steps(inner, cells) for inner in ops.blocks(op)]):
            steps.append(_around(op, blocks))
    return steps


def _around(op: ir.Operation, blocks: list[list[_Step]]) -> _Step:
    step = _Step(op, blocks=blocks, stored=frozenset().union(*(each.stored for block in blocks for each in block)))
    killed = [frozenset().union(*(each.killed for each in block)) for block in blocks]
    if op.name == "scf.while":
        step.exposed, step.killed = _live_before([*blocks[0], *blocks[1]], frozenset()), killed[0]
    else:
        step.exposed = frozenset().union(*(_live_before(block, frozenset()) for block in blocks))
        if op.name in carrying.BRANCHES and len(blocks) == 2:
            step.killed = killed[0] & killed[1]
    return step


def _live_before(steps: list[_Step], live: Cells) -> Cells:
    for step in reversed(steps):
        live = live - step.killed | step.exposed
    return live


def _find_carried(steps: list[_Step], live: Cells, stuck: set[ir.Value]) -> None:
    for step in reversed(steps):
        at_ends = [live] * len(step.blocks)
        if step.op.name == "scf.while":
            again = _live_before([step], live)
            at_ends = [live | _live_before(step.blocks[1], again), again]
        elif step.op.name in carrying.COUNTED:
            at_ends = [live | step.exposed]
        elif step.blocks and step.op.name not in carrying.BRANCHES:
            stuck.update(live & step.stored, *(_live_before(block, frozenset()) for block in step.blocks))
            at_ends = [frozenset()] * len(step.blocks)
        step.carried = step.stored & frozenset().union(*at_ends)
        for block, at_end in zip(step.blocks, at_ends, strict=True):
            _find_carried(block, at_end, stuck)
        live = _live_before([step], live)


class _Promotion:
    def __init__(self, cells: list[ir.Value]) -> None:
        self._order = {cell: number for number, cell in enumerate(cells)}

    def rewrite(self, steps: list[_Step], held: dict[ir.Value, ir.Value]) -> None:
        for step in steps:
            if step.blocks:
                self._carry(step, held)
            elif step.cell in self._order and step.stored:
                held[step.cell] = step.op.operands[0]
                step.op.erase()
            elif step.cell in self._order:
                ops.replace(step.op, [_held(step.op, held, step.cell)])

    def _carry(self, step: _Step, held: dict[ir.Value, ir.Value]) -> None:
        op, carried = step.op, sorted(step.carried & self._order.keys(), key=self._order.__getitem__)
        initial = [] if op.name in carrying.BRANCHES else [_held(op, held, cell) for cell in carried]
        if carried:
            op = carrying.with_more_results(op, [cell.type.element_type for cell in carried], initial)
        for number, block in enumerate(ops.blocks(op)):
            inside = held | dict(zip(reversed(carried), reversed(list(block.arguments)), strict=False))
            self.rewrite(step.blocks[number] if number < len(step.blocks) else [], inside)
            if carried:
                carrying.hand_on(block, [_held(ops.terminator(block), inside, cell) for cell in carried])
        held.update(zip(reversed(carried), reversed(list(op.results)), strict=False))


def _held(user: ir.Operation, held: dict[ir.Value, ir.Value], cell: ir.Value) -> ir.Value:
    """A cell that has not been set may hold anything."""
    if cell in held:
        return held[cell]
    type_ = cell.type.element_type
    zero = ir.FloatAttr.get(type_, 0) if isinstance(type_, ir.FloatType) else ir.IntegerAttr.get(type_, 0)
    return Builder.before(user).value("arith.constant", [], type_, value=zero)
