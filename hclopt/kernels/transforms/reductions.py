"""Gives each lane of a vector a part of an accumulation that may be done in any order."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from hclopt.analysis.linear import ZERO, Linear, variable
from hclopt.ir import arithmetic, predicates
from hclopt.kernels import tree
from hclopt.kernels.transforms import strips, vectors
from hclopt.kernels.transforms.decision import Illegal, LoopDecision, require
from hclopt.kernels.tree import Apply, Body, Cell, Fold, Loop, Store, Value
from hclopt.kernels.tree.dependences import Context

ORDERED = "that would reorder its accumulation of reals, which takes --fast-math"
_NEUTRAL_FOR_ZERO = ("arith.addi", "arith.ori", "arith.xori")
_MOST_DEPTH = 6
_SUMS = {"arith.subi": "arith.addi", "arith.subf": "arith.addf"}


class Reduction(NamedTuple):
    store: Store
    op: Apply
    term: Value

    @property
    def joining(self) -> str:
        """The op that joins two partial results."""
        return _SUMS.get(self.op.name, self.op.name)

    def step(self, total: Value, term: Value, name: str = "") -> Value:
        op = replace(self.op, name=name or self.op.name)
        if op.flags & {"nsw", "nuw"}:  # Another order may overflow where this one does not.
            op = Apply(op.name, op.operands, op.type)
        return tree.rewrite(op, {self.store.target: total, self.term: term}.get)

    def fold(self, part: Cell) -> Fold:
        return Fold(self.store.target, self.step(self.store.target, part, self.joining), part)

    @property
    def start(self) -> Value:
        """A neutral infinity would be poison under some fast-math flags, so the total serves where it can."""
        traits = arithmetic.traits(self.joining)
        if self.op.name == "arith.select" or traits.is_idempotent:
            return self.store.target
        return tree.constant(traits.neutral, self.op.type)


@dataclass(frozen=True)
class ReduceInLanes(LoopDecision):
    """For perfectly nested loops that accumulate in registers. The lanes lie along the innermost."""

    lanes: int
    masks_rest: bool = False
    """Whether the last iterations are one vector with some lanes idle, or a loop."""

    @property
    def remark(self) -> str:
        return f"vectorised with partial results, {self.lanes} at a time"

    def apply(self, context: Context, loop: Loop) -> Body:
        *outer, inner = band = tree.band(loop)
        require(self.lanes > 1 and self.lanes.bit_count() == 1, "the number of lanes is no power of two")
        require(not tree.loops(inner.body), "its loops are not perfectly nested")
        reductions = _reductions(band)
        strips.require_cuttable(inner)
        vectors.require_vector_form(inner.body)
        if len(reductions) < len(inner.body):
            own = {each.store.target: _with_index(each.store.target, inner.index) for each in reductions}
            apart = inner.holding(tree.redirect(inner.body, own.get))
            vectors.require_lanes(context.inside(*outer), apart, self.lanes)

        lane = tree.lane_axis(self.lanes).position
        parts = {each: tree.register(each.op.type, [*each.store.target.indices, lane]) for each in reductions}
        steps = {each.store: Store(part, each.step(part, each.term)) for each, part in parts.items()}
        starts = [Store(part, each.start) for each, part in parts.items()]
        folds = [each.fold(part) for each, part in parts.items()]
        body = tree.map_stores(inner.body, lambda store: steps.get(store, store))
        whole, rest = in_vectors(inner, body, self.lanes, self.masks_rest)
        return (
            *tree.one_vector(self.lanes, starts),
            *tree.nest(outer, (*whole, *rest)),
            *tree.one_vector(self.lanes, folds),
        )


def in_vectors(loop: Loop, body: Body, lanes: int, masks_rest: bool) -> tuple[Body, Body]:
    """The `body` for as many iterations as it can take, and the loop itself for the rest."""
    (start,), (end,) = loop.lower, loop.upper
    lane, name, count = tree.lane_axis(lanes).position, f"{loop.name}v", (end - start) // lanes
    strip = tree.substitute(body, {loop.name: start + variable(name) * lanes + lane})
    whole = Loop(name, (ZERO,), (count,), tree.one_vector(lanes, strip), is_final=True, label=loop.label)
    _, rest = strips.whole_strips(loop, lanes)
    if not masks_rest or rest.trips == 0:
        return strips.present(whole), strips.present(rest)
    index = start + count * lanes + lane
    exists = [end - index - 1] if loop.trips else [end - index - 1, count]
    last = tree.guarded(exists, tree.substitute(body, {loop.name: index}))
    return (*strips.present(whole), *tree.one_vector(lanes, last)), ()


def _with_index(register: Cell, index: Linear) -> Cell:
    return Cell(register.buffer, (*register.indices, index))


def _reductions(band: Sequence[Loop]) -> list[Reduction]:
    """One for each store that stays in one place."""
    body, names = band[-1].body, {loop.name for loop in band}
    stores, reductions = tree.stores(body), []
    for store in (each for each in stores if band[-1].name not in each.target.variables):
        is_alone = not any(store.target in other.cells for other in stores if other is not store)
        is_steady = not store.target.in_memory and names.isdisjoint(store.target.variables)
        require(is_alone and is_steady and store in body, vectors.CARRIED)
        reductions.append(reduction(store))
    require(reductions, "it accumulates nothing")
    return reductions


def reduction(store: Store) -> Reduction:
    """Raises `Illegal`."""
    op, total = _unconditional(store.value, store.target), store.target
    if not isinstance(op, Apply) or len(op.operands) < 2:
        raise Illegal(vectors.CARRIED)
    terms = [each for each in op.operands[-2:] if each != total]
    require(len(terms) == 1 and total not in tree.reads_of(terms[0]), vectors.CARRIED)
    if op.name == "arith.select":
        test = op.operands[0]
        if not isinstance(test, Apply) or test.predicate is None or set(test.operands) != {total, terms[0]}:
            raise Illegal(vectors.CARRIED)
        require(predicates.decode(test.name, test.predicate).is_ordering, vectors.CARRIED)
        require(test.name == "arith.cmpi" or "reassoc" in test.flags, ORDERED)
    else:
        reordering = arithmetic.traits(_SUMS.get(op.name, op.name) if op.operands[0] == total else op.name).reordering
        require(reordering, vectors.CARRIED)
        require(reordering == "exact" or "reassoc" in op.flags, ORDERED)
    return Reduction(store, op, terms[0])


def _unconditional(value: Value, total: Cell) -> Value:
    """An integer that is updated in steps, or under conditions, is updated once by all that they add."""
    if (
        not isinstance(value, Apply)
        or value.type not in tree.WIDTHS
        or (value.name != "arith.select" and total in value.operands)
    ):
        return value
    for name in _NEUTRAL_FOR_ZERO:
        if (term := _term(value, total, name)) is not None:
            return Apply(name, (total, term), value.type)
    return value


def _term(value: Value, total: Cell, name: str, depth: int = _MOST_DEPTH) -> Value | None:
    """What the op of that name has to combine the total with, to give the value."""
    if value == total:
        return tree.zero(total.type)
    if not isinstance(value, Apply) or not depth:
        return None
    if value.name == "arith.select":
        test, *sides = value.operands
        chosen, other = (_term(side, total, name, depth - 1) for side in sides)
        if chosen is None or other is None or total in tree.reads_of(test):
            return None
        return tree.select(test, chosen, other)
    if _SUMS.get(value.name, value.name) != name:
        return None
    first, second = (
        value.operands if value.name != name or total in tree.reads_of(value.operands[0]) else value.operands[::-1]
    )
    so_far = None if total in tree.reads_of(second) else _term(first, total, name, depth - 1)
    return None if so_far is None else Apply(value.name, (so_far, second), value.type)
