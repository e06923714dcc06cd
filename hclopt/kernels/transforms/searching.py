"""Gives each lane a part of a search for the best value, and for what goes with it. The winner is the same."""

import functools
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import NamedTuple

from hclopt.ir import predicates
from hclopt.kernels import tree
from hclopt.kernels.transforms import forwarding, reductions, strips, vectors
from hclopt.kernels.transforms.decision import LoopDecision, require
from hclopt.kernels.tree import BYTES, Apply, Body, Branch, Cell, Fold, Index, Loop, Store, Value
from hclopt.kernels.tree.dependences import Context

_MIRRORED = {"lt": "gt", "le": "ge", "gt": "lt", "ge": "le"}
_NEGATED = {"lt": "ge", "le": "gt", "gt": "le", "ge": "lt"}
_EXTREMES = {"arith.minsi": "lt", "arith.minui": "lt", "arith.maxsi": "gt", "arith.maxui": "gt"}
_MOST_TRIPS = (1 << 31) - 1

_Test = tuple[Value, bool]
"""A condition, and whether it has to hold or to fail."""


class _Rule(NamedTuple):
    """When an iteration replaces what has been found so far."""

    holds: Value
    best: Cell | None = None
    """None where that does not depend on earlier iterations."""
    candidate: Value | None = None
    relation: str = "ge"
    """Of the candidate to the best."""
    sign: str = "s"
    """As a predicate starts."""
    takes_nan: bool = False
    gates: frozenset[_Test] = frozenset()
    """What else has to hold. None depends on earlier iterations."""

    @property
    def prefers_first(self) -> bool:
        return self.relation in ("lt", "gt")

    def agrees_with(self, other: "_Rule") -> bool:
        is_alike = (self.candidate, self.sign, self.gates) == (other.candidate, other.sign, other.gates)
        return is_alike and self.relation[0] == other.relation[0]

    def compare(self, relation: str, left: Value, right: Value) -> Value:
        if self.sign == "o":
            return tree.compare_reals(f"o{relation}", left, right)
        return tree.compare(relation if relation == "eq" else self.sign + relation, left, right)


@dataclass(frozen=True)
class Search(LoopDecision):
    """For an innermost loop. Where a NaN would change the outcome, it is run again as it was."""

    lanes: int
    masks_rest: bool = False

    @property
    def remark(self) -> str:
        return f"vectorised as a search, {self.lanes} at a time"

    def apply(self, context: Context, loop: Loop) -> Body:
        require(self.lanes > 1 and self.lanes.bit_count() == 1, "the number of lanes is no power of two")
        strips.require_cuttable(loop)
        vectors.require_vector_form(loop.body)
        updates, writes = forwarding.step_of(loop)
        rules = {cell: rule for cell, value in updates.items() if (rule := _rule(cell, value, updates))}
        require(rules and all(updates.keys().isdisjoint(each.reads) for each in writes), vectors.CARRIED)
        for rule in rules.values():
            require(rule.best is None or (rule.best in rules and rule.agrees_with(rules[rule.best])), vectors.CARRIED)
            require(rule.best is None or rules[rule.best].best == rule.best, vectors.CARRIED)
        sums = [reductions.reduction(Store(cell, value)) for cell, value in updates.items() if cell not in rules]
        require(all(updates.keys().isdisjoint(tree.reads_of(each.term)) for each in sums), vectors.CARRIED)
        require(not (writes and any(rule.takes_nan for rule in rules.values())), "a NaN would change what it writes")
        if writes:
            vectors.require_lanes(context, loop.holding([*_held_in_lanes(loop, updates), *writes]), self.lanes)
        length = loop.upper[0] - loop.lower[0]
        searched = _Lanes(self, loop, updates, rules, sums).body(writes)
        pays = context.open([length - self.lanes, -length + _MOST_TRIPS])
        return tree.guarded(pays, searched, [replace(loop, is_fallback=True)])


def _held_in_lanes(loop: Loop, updates: dict[Cell, Value]) -> list[Store]:
    return [Store(tree.register(cell.type, [*cell.indices, loop.index]), value) for cell, value in updates.items()]


class _Lanes:
    def __init__(
        self,
        search: Search,
        loop: Loop,
        updates: dict[Cell, Value],
        rules: dict[Cell, _Rule],
        sums: list[reductions.Reduction],
    ) -> None:
        self._search, self._loop, self._updates, self._rules, self._sums = search, loop, updates, rules, sums
        self._around = next(iter(updates)).indices
        self._parts = {cell: self._register(cell.type) for cell in updates}
        self._in_lanes = tree.rewriter(lambda part: self._parts.get(part) if isinstance(part, Cell) else None)
        self._times = {
            rule: self._register(_time_type(rule)) for cell, rule in rules.items() if _needs_time(cell, rule)
        }
        """The trip in which each lane has last replaced what it had."""

    def _register(self, type_: str) -> Cell:
        return tree.register(type_, [*self._around, tree.lane_axis(self._search.lanes).position])

    def body(self, writes: list[Store]) -> Body:
        loop, lanes, parts = self._loop, self._search.lanes, self._parts
        starts = {parts[cell]: cell for cell in self._rules} | {
            parts[each.store.target]: each.start for each in self._sums
        }
        steps = {parts[cell]: self._in_lanes(self._updates[cell]) for cell in self._rules}
        steps |= {parts[each.store.target]: each.step(parts[each.store.target], each.term) for each in self._sums}
        for rule, time in self._times.items():
            starts[time] = tree.constant(-1, time.type)
            now = tree.resized(Index(loop.index - loop.lower[0]), time.type)
            steps[time] = tree.select(self._in_lanes(rule.holds), now, time)
        doubted = {rule.best: rule.candidate for rule in self._rules.values() if rule.takes_nan}
        has_nan, any_nan = self._register("i1"), tree.register("i1", self._around)
        for best, candidate in doubted.items():
            assert best is not None and candidate is not None
            starts[has_nan] = tree.arith("ori", starts.get(has_nan, tree.truth(False)), _is_nan(best))
            steps[has_nan] = tree.arith("ori", steps.get(has_nan, has_nan), _is_nan(candidate))
        following = {cell: self._register(cell.type) for cell in steps}
        step = [*(Store(following[cell], value) for cell, value in steps.items()), *writes]
        step += [Store(cell, value) for cell, value in following.items()]
        whole, rest = reductions.in_vectors(loop, tuple(step), lanes, self._search.masks_rest)
        ending = (*tree.one_vector(lanes, self._winners()), *rest)
        if doubted:
            fold = Fold(any_nan, tree.arith("ori", any_nan, has_nan), has_nan)
            again = Branch(tree.test(any_nan, self._around), (replace(loop, is_fallback=True),), ending)
            ending = (Store(any_nan, tree.truth(False)), *tree.one_vector(lanes, [fold]), again)
        return (*tree.one_vector(lanes, map(Store, starts, starts.values())), *whole, *ending)

    def _winners(self) -> list[tree.Node]:
        nodes: list[tree.Node] = [each.fold(self._parts[each.store.target]) for each in self._sums]
        extremes: dict[Cell, Cell] = {}
        for cell, rule in self._rules.items():
            if rule.best == cell:
                total, part = extremes.setdefault(cell, tree.register(cell.type, self._around)), self._parts[cell]
                better = tree.select(rule.compare(rule.relation[0] + "t", part, total), part, total)
                nodes += [Store(total, cell), Fold(total, better, part)]
        for rule, time in self._times.items():
            never = tree.constant(_MOST_TRIPS if rule.prefers_first else -2, time.type)
            own, chosen = self._register(time.type), tree.register(time.type, self._around)
            is_best = rule.compare("eq", self._parts[rule.best], extremes[rule.best]) if rule.best else tree.truth(True)
            nodes += [Store(own, tree.select(is_best, time, never)), Store(chosen, never)]
            nodes.append(Fold(chosen, tree.arith("minsi" if rule.prefers_first else "maxsi", chosen, own), own))
            cells = [cell for cell, its in self._rules.items() if its == rule and _needs_time(cell, its)]
            taking = (Store(cell, Apply(tree.LAST, (self._parts[cell],), cell.type)) for cell in cells)
            nodes.append(Branch(tree.test(tree.compare("eq", own, chosen), own.indices), tuple(taking)))
        return nodes + [Store(cell, total) for cell, total in extremes.items() if not tree.is_real(cell.type)]


def _needs_time(cell: Cell, rule: _Rule) -> bool:
    """Equal integers are the same, but -0.0 equals 0.0."""
    return rule.best != cell or tree.is_real(cell.type)


def _time_type(rule: _Rule) -> str:
    return "i64" if rule.best and BYTES[rule.best.type] == 8 else "i32"


def _is_nan(value: Value) -> Value:
    return tree.compare_reals("uno", value, value)


def _rule(cell: Cell, update: Value, carried: Collection[Cell]) -> _Rule | None:
    def is_fresh(value: Value) -> bool:
        return not any(each in carried for each in tree.reads_of(value))

    tests, new = _taken_if(cell, update)
    gates = frozenset(each for each in tests if is_fresh(each[0]))
    others = [each for each in tests if each not in gates]
    if isinstance(new, Apply) and new.name in _EXTREMES and cell in new.operands and not others:
        term = new.operands[new.operands[0] == cell]
        return _Rule(update, cell, term, _EXTREMES[new.name], new.name[-2], gates=gates) if is_fresh(term) else None
    if not tests or not is_fresh(new) or len(others) > 1:
        return None
    holds = functools.reduce(tree.both, (test if is_taken else tree.negated(test) for test, is_taken in tests))
    if not others:
        return _Rule(holds)
    ((test, is_taken),) = others
    if not isinstance(test, Apply) or test.predicate is None:
        return None
    predicate, (left, right) = predicates.decode(test.name, test.predicate), test.operands
    candidate, best = (left, right) if is_fresh(left) else (right, left)
    if not (predicate.is_ordering and isinstance(best, Cell) and is_fresh(candidate)) or best.type not in BYTES:
        return None
    if best == cell and new != candidate:
        return None
    relation = str(predicate.relation) if candidate == left else _MIRRORED[str(predicate.relation)]
    sign = "o" if test.name == "arith.cmpf" else predicate.name[0]
    takes_nan = sign == "o" and predicate.holds_for_nan == is_taken
    return _Rule(holds, best, candidate, relation if is_taken else _NEGATED[relation], sign, takes_nan, gates)


def _taken_if(cell: Cell, update: Value) -> tuple[list[_Test], Value]:
    """The conditions under which the cell gets a new value, and that."""
    if not isinstance(update, Apply) or update.name != "arith.select" or cell not in update.operands[1:]:
        return [], update
    is_taken = update.operands[2] == cell
    inner, new = _taken_if(cell, update.operands[1 if is_taken else 2])
    return [*_conjuncts(update.operands[0], is_taken), *inner], new


def _conjuncts(test: Value, holds: bool) -> list[_Test]:
    if holds and isinstance(test, Apply):
        is_both = test.name == "arith.select" and getattr(test.operands[2], "truth", None) is False
        if is_both or test.name == "arith.andi":
            return [each for operand in test.operands[:2] for each in _conjuncts(operand, True)]
    return [(test, holds)]
