"""Follows each way through a function in turn, by running it again with other answers to its questions."""

from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

import z3

from hclopt.interpreter.faults import Stop

Formula = Any
"""One of z3's, or a bool."""

_MOST_PATHS = 200
_MOST_QUESTIONS = 200
# z3's own count of work, so that the verdict does not depend on the machine. This is about half a second.
_EFFORT = 1_500_000

CURRENT: ContextVar["Paths"] = ContextVar("paths")


class GaveUp(Stop):
    pass


class Refuted(Exception):
    def __init__(self, model: z3.ModelRef) -> None:
        self.model = model


class Infeasible(Exception):
    """No input comes this way."""


def either(*formulas: Formula) -> Formula:
    open_ = [each for each in formulas if each is not False]
    if any(each is True for each in open_):
        return True
    return z3.Or(*open_) if len(open_) > 1 else open_[0] if open_ else False


def both(a: Formula, b: Formula) -> Formula:
    if isinstance(a, bool) or isinstance(b, bool):
        return (b if a else False) if isinstance(a, bool) else both(b, a)
    return z3.And(a, b)


def opposite(formula: Formula) -> Formula:
    return not formula if isinstance(formula, bool) else z3.Not(formula)


class Paths:
    def __init__(self) -> None:
        self.is_in_changed = False
        """Undefined behaviour is assumed away in the original, and is a counterexample in the changed version."""
        self._effort_left = _EFFORT
        self._waiting: list[list[Any]] = [[]]
        self._answers: list[Any] = []
        self._asked = 0
        self._conditions: list[Formula] = []
        self._known: dict[int, tuple[Formula, bool]] = {}

    def explore(self, follow: Callable[[], None]) -> None:
        """Raises `Refuted` or `GaveUp`."""
        token = CURRENT.set(self)
        try:
            for _ in range(_MOST_PATHS):
                if not self._waiting:
                    return
                self._answers, self._asked, self._conditions, self._known = self._waiting.pop(), 0, [], {}
                try:
                    follow()
                except Infeasible:
                    continue
            raise GaveUp(f"it has more than {_MOST_PATHS} paths")
        finally:
            CURRENT.reset(token)

    def model(self, formula: Formula = True) -> z3.ModelRef | None:
        """An input that comes this way, and for which the formula holds."""
        if formula is False or z3.is_false(formula := z3.simplify(z3.BoolVal(True) if formula is True else formula)):
            return None
        solver = z3.Solver()
        solver.set(rlimit=max(self._effort_left, 1))
        solver.add(*self._conditions, formula)
        before = _work(solver)
        answer = solver.check()
        self._effort_left -= _work(solver) - before
        if answer == z3.unknown:
            raise GaveUp("the solver has given up")
        return solver.model() if answer == z3.sat else None

    def refute_if(self, formula: Formula) -> None:
        if (model := self.model(formula)) is not None:
            raise Refuted(model)

    def exclude(self, undefined: Formula) -> None:
        if undefined is True:
            self.refute_if(self.is_in_changed)
            raise Infeasible
        if undefined is False or z3.is_false(undefined := z3.simplify(undefined)) or undefined.get_id() in self._known:
            return
        if self.is_in_changed:
            self.refute_if(undefined)
        self._settle(undefined, False)

    def _settle(self, formula: Formula, holds: bool) -> None:
        self._known[formula.get_id()] = (formula, holds)
        self._conditions.append(formula if holds else z3.Not(formula))

    def _answer(self, find: Callable[[], Any]) -> Any:
        if self._asked == len(self._answers):
            if self._asked == _MOST_QUESTIONS:
                raise GaveUp("it branches without end")
            self._answers.append(find())
        self._asked += 1
        return self._answers[self._asked - 1]

    def decide(self, formula: Formula) -> bool:
        if isinstance(formula, bool):
            return formula
        if z3.is_true(formula := z3.simplify(formula)) or z3.is_false(formula):
            return bool(z3.is_true(formula))
        if formula.get_id() in self._known:
            return self._known[formula.get_id()][1]

        def find() -> bool:
            may_hold, may_fail = (self.model(each) is not None for each in (formula, z3.Not(formula)))
            if not (may_hold or may_fail):
                raise Infeasible
            if may_hold and may_fail:
                self._waiting.append([*self._answers, True])
            return not may_fail

        self._settle(formula, holds := bool(self._answer(find)))
        return holds

    def pick(self, term: z3.BitVecRef) -> int:
        """Each value that the term can have gets a path of its own."""

        def find() -> int:
            if (model := self.model()) is None:
                raise Infeasible
            return int(model.eval(term, model_completion=True).as_signed_long())

        while not self.decide(term == (value := int(self._answer(find)))):
            pass
        return value


def _work(solver: z3.Solver) -> int:
    statistics = solver.statistics()
    return int(statistics.get_key_value("rlimit count")) if "rlimit count" in statistics.keys() else 0  # noqa: SIM118
