"""Finds the executions of accesses whose order matters: they touch one element, and one of them writes it."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Generic

from hclopt.analysis import integer_sets
from hclopt.analysis.accesses import Access, Origin
from hclopt.analysis.integer_sets import before, equal
from hclopt.analysis.linear import Linear, variables_of

if TYPE_CHECKING:
    import islpy as isl

Order = Callable[[Access[Origin], Access[Origin]], "str | isl.Map | None"]
"""Which executions of two accesses are of interest: a condition on the loop indices `a_NAME` of the first and `b_NAME`
of the second, or a map from the former to the latter. None stands for none."""


def any_order(first: Access[Any], second: Access[Any]) -> str:
    return "true"


def program_order(first: Access[Any], second: Access[Any]) -> str:
    return before(first.moment("a"), second.moment("b"))


@dataclass(frozen=True, eq=False)
class Conflict(Generic[Origin]):
    """The executions of two accesses that are in a given order and may touch one element."""

    first: Access[Origin]
    second: Access[Origin]
    order: str | isl.Map = "true"
    given: Sequence[Linear] = ()
    """Facts about the parameters: each is at least zero."""

    @property
    def parameters(self) -> frozenset[str]:
        return self.first.parameters | self.second.parameters | variables_of(self.given)

    def _constraints(self) -> str:
        first, second = self.first, self.second
        clauses = [f"{fact.text()} >= 0" for fact in self.given]
        clauses += [first.domain.constraints("a"), second.domain.constraints("b")]
        if first.buffer.depth and first.buffer.storage == second.buffer.storage:
            clauses.append(equal(first.domain.indices("a")[: first.buffer.depth], second.domain.indices("b")))
        if first.buffer.view is not None and first.buffer.view == second.buffer.view:
            clauses += [f"{a} = {b}" for a, b in zip(first.element("a"), second.element("b"), strict=False) if a and b]
        return " and ".join([*clauses, f"({self.order})"] if isinstance(self.order, str) else clauses)

    @functools.cached_property
    def pairs(self) -> isl.Map:
        """Maps the loop indices of the first access to those of the second."""
        sides = self.first.domain.indices("a"), self.second.domain.indices("b")
        meetings = integer_sets.relation(*sides, self._constraints(), self.parameters)
        return meetings if isinstance(self.order, str) else meetings.intersect(self.order)

    @functools.cached_property
    def is_possible(self) -> bool | None:
        """None where isl gives up."""
        if isinstance(self.order, str):
            indices = (*self.first.domain.indices("a"), *self.second.domain.indices("b"))
            return integer_sets.is_solvable(self.parameters.union(indices), self._constraints())
        try:
            with integer_sets.work_limit():
                return not self.pairs.is_empty()
        except integer_sets.TooHard:
            return None

    @property
    def doubt(self) -> str:
        """Why the accesses may never meet after all. Empty if they do."""
        first, second = self.first, self.second
        if self.is_possible is None:
            return "the question is too hard for the solver"
        if first.buffer.view is None or first.buffer.view != second.buffer.view:
            return "the buffers may overlap"
        if not (first.is_affine and second.is_affine):
            return "an index is not affine"
        if not (first.is_exact and second.is_exact):
            return "a condition or a bound is not affine"
        return "an index is known only at run time" if first.index_parameters or second.index_parameters else ""


@dataclass(frozen=True)
class Independent:
    """No two of the executions touch one element."""


@dataclass(frozen=True)
class Dependent(Generic[Origin]):
    witness: Conflict[Origin]


@dataclass(frozen=True)
class Unknown(Generic[Origin]):
    reason: str
    suspect: Conflict[Origin]


def conflicts(
    firsts: Iterable[Access[Origin]],
    seconds: Iterable[Access[Origin]],
    order: Order[Origin] = any_order,
    given: Sequence[Linear] = (),
) -> Iterator[Conflict[Origin]]:
    """All that cannot be ruled out, lazily. `any(conflicts(...))` is the quickest way to a safe yes or no."""
    for first, second in itertools.product(firsts, seconds):
        if (first.writes or second.writes) and first.buffer.may_overlap(second.buffer):
            wanted = order(first, second)
            if wanted is not None and (conflict := Conflict(first, second, wanted, given)).is_possible is not False:
                yield conflict


def dependence(
    firsts: Iterable[Access[Origin]],
    seconds: Iterable[Access[Origin]],
    order: Order[Origin] = any_order,
    given: Sequence[Linear] = (),
) -> Independent | Dependent[Origin] | Unknown[Origin]:
    """Whether one of `seconds` depends on one of `firsts`, among the executions that `order` picks."""
    doubtful = None
    for conflict in conflicts(firsts, seconds, order, given):
        if not conflict.doubt:
            return Dependent(conflict)
        doubtful = doubtful or Unknown(conflict.doubt, conflict)
    return doubtful or Independent()


def distances(
    conflict: Conflict[Any], first_at: Sequence[Linear], second_at: Sequence[Linear]
) -> list[tuple[int | None, int | None]]:
    """The least and greatest value of each `second_at - first_at`, which are expressions of each side's indices.

    None stands for an end that is unbounded or unknown.
    """
    first, second = conflict.first.domain, conflict.second.domain
    steps = [f"{second.text(b, 'b')} - ({first.text(a, 'a')})" for a, b in zip(first_at, second_at, strict=True)]
    parameters = variables_of(first_at).difference(first.loops) | variables_of(second_at).difference(second.loops)
    try:
        with integer_sets.work_limit():
            measure = integer_sets.relation([*first.indices("a"), *second.indices("b")], steps, "true", parameters)
            return integer_sets.bounds(conflict.pairs.wrap().flatten().apply(measure))
    except integer_sets.TooHard:
        return [(None, None)] * len(steps)


def implies(facts: Iterable[Linear], condition: Linear) -> bool:
    """Whether `condition` is at least zero wherever all the facts are. False where isl gives up."""
    if condition.number is not None:
        return condition.number >= 0
    counterexample = [*facts, -condition - 1]
    constraints = " and ".join(f"{fact.text()} >= 0" for fact in counterexample)
    return integer_sets.is_solvable(variables_of(counterexample), constraints) is False
