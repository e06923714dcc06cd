"""Compares two versions of a function on many inputs."""

import contextlib
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from hclopt.checking import shrinking
from hclopt.checking.behaviour import Input
from hclopt.checking.pair import MOST_STEPS, Case, Excluded, Finding, Original, Pair
from hclopt.checking.search import MOST_ELEMENTS, Search
from hclopt.interpreter.faults import Stop, TooLong, Undefined, Unsupported
from hclopt.interpreter.values import Lanes
from hclopt.ir import marks

# Testing goes on while there are fewer inputs than one of these, and the steps that it allows are not used up.
_EFFORT = ((250, 60_000), (24, 300_000), (6, 1_500_000), (2, 6_000_000))
_MOST_TRIES = 600
_BEFORE_THE_SWEEP, _STEPS_FOR_THE_SWEEP = 40, 20_000
# Only if a few inputs have all taken longer than this does one get all the steps.
_FIRST_STEPS = 150_000
_COST_OF_A_TRY = 60
MOST_DEFERRED = 100
_MOST_SHARING = 12
_MOST_KEPT_ELEMENTS = 20_000


@dataclass
class Tests:
    compared: int = 0
    finding: Finding | None = None
    deferred: list[Case] = field(default_factory=list)
    """Cases in which the interpreter could run only the original."""
    obstacle: Stop | None = None
    """Why the original has not run, where it has not."""
    obstacle_in_changed: Stop | None = None
    passed: list[Case] = field(default_factory=list)
    """All that were compared, or only the first few if they are large."""


def run(original: Original, pair: Pair | None, search: Search, given: Sequence[Input]) -> Tests:
    """Without a pair, every case is deferred."""
    tests, cases, elements = Tests(), _Cases(original, search), 0
    for case in cases.of(given, pair):
        try:
            if pair is None:
                raise Unsupported("it is no `func.func` any more")
            if finding := pair.compare(case):
                tests.finding = smallest(pair, finding)
                return tests
            tests.compared += 1
            elements += _elements(case.given)
            if len(tests.passed) < _MOST_SHARING or elements <= _MOST_KEPT_ELEMENTS:
                tests.passed.append(case)
        except Excluded:
            cases.take_back()
        except Stop as stop:
            # A large input may just be too much. Any other that takes so long may be a loop that no longer ends.
            if not (isinstance(stop, TooLong) and tests.compared and case.original.cost > 2_000):
                tests.deferred.append(case)
            tests.obstacle_in_changed = tests.obstacle_in_changed or stop
            pair = pair if tests.compared else None
            if len(tests.deferred) >= (2 if tests.compared else MOST_DEFERRED):
                break
    tests.obstacle = cases.obstacle
    if pair and tests.passed:
        tests.finding = _with_shared_buffers(pair, tests.passed)
    return tests


def can_be_repeated(tests: Tests) -> bool:
    """Whether its cases are all at hand, are small, and leave a pass no freedom that a later one could add to."""
    is_whole = len(tests.passed) == tests.compared and not (tests.deferred or tests.finding)
    is_open = any(case.original.had_choice or case.original.used_stand_ins for case in tests.passed)
    return is_whole and not is_open and sum(_elements(case.given) for case in tests.passed) <= _MOST_KEPT_ELEMENTS


def repeat(with_earlier: Pair, cases: list[Case], with_last: Pair) -> Tests | None:
    """Tests on the cases of an earlier version, which spares running the last. None unless all of them pass."""
    try:
        if any(map(with_earlier.compare, cases)):
            return None
    except Stop:
        return None
    return Tests(len(cases), _with_shared_buffers(with_last, cases), passed=cases)


def _elements(given: Input) -> int:
    return sum(each.values.size for each in given.values if isinstance(each, Lanes))


class _Cases:
    def __init__(self, original: Original, search: Search) -> None:
        self._original, self._search = original, search
        self._spent = self._usable = 0
        self._steps, self._too_long, self._is_sweeping = _FIRST_STEPS, 0, False
        self.obstacle: Stop | None = None

    def of(self, given: Sequence[Input], pair: Pair | None) -> Iterator[Case]:
        for each in given:
            yield from self._attempt(each)
        searched = self._searched(pair)
        yield from itertools.islice(searched, _BEFORE_THE_SWEEP)
        yield from self._swept(pair)
        yield from searched

    def _total_cost(self, pair: Pair | None) -> int:
        return self._spent + self._original.cost + (pair.cost if pair else 0)

    def _swept(self, pair: Pair | None) -> Iterator[Case]:
        """It has steps of its own, and so takes none from the search."""
        start, usable, self._is_sweeping = self._total_cost(pair), self._usable, True
        for plan in self._search.sweep():
            if self._total_cost(pair) - start > _STEPS_FOR_THE_SWEEP:
                break
            with contextlib.suppress(Stop):
                yield self._run(self._search.input(plan, 20 * _STEPS_FOR_THE_SWEEP), _STEPS_FOR_THE_SWEEP)
        self._spent -= self._total_cost(pair) - start
        self._usable, self._is_sweeping = usable, False

    def _searched(self, pair: Pair | None) -> Iterator[Case]:
        has_choice = bool(self._original.version.parameters)
        for tries in range(_MOST_TRIES):
            spent = self._total_cost(pair)
            if not any(self._usable < inputs and spent < steps for inputs, steps in _EFFORT):
                return
            is_worth_repeating = self._original.version.machine.made_up_values or (self._too_long and not self._usable)
            if tries and not (has_choice or (is_worth_repeating and tries < 16)):
                return
            if not self._usable and (self._too_long > 3 or (isinstance(self.obstacle, Unsupported) and tries > 8)):
                return
            yield from self._next_of_search()

    def _next_of_search(self) -> Iterator[Case]:
        plan, before = self._search.next(), self._spent
        try:
            given = self._search.input(plan, min(MOST_ELEMENTS, 20 * self._steps))
            case = self._run(given, self._steps)
        except Stop as stop:
            self._note(stop)
            self._too_long += isinstance(stop, TooLong)
            self._steps = MOST_STEPS if self._too_long == 3 and not self._usable else self._steps
            self._search.failed(plan, stop, self._spent - before)
        else:
            self._search.succeeded(plan)
            # Once some input is known to work, a far dearer one is not worth waiting for.
            self._steps = min(self._steps, max(20 * case.original.cost, 30_000))
            yield case

    def take_back(self) -> None:
        """The last case has proved to be of no use."""
        if self._is_sweeping:
            return
        self._usable -= 1
        self._search.take_back()
        self._note(Undefined("the script does not allow it"))

    def _attempt(self, given: Input) -> Iterator[Case]:
        try:
            case = self._run(given, MOST_STEPS)
        except Stop as stop:
            self._note(stop)
        else:
            yield case

    def _run(self, given: Input, steps: int) -> Case:
        self._spent += _COST_OF_A_TRY + sum(
            10 + min(each.values.size, 32) * 4 + each.values.size // 100
            for each in given.values
            if hasattr(each, "values")
        )
        try:
            case = self._original.case(given, steps)
        finally:
            self._spent += steps - max(self._original.version.machine.steps_left, 0)
        self._usable += 1
        return case

    def _note(self, stop: Stop) -> None:
        if self.obstacle is None or (isinstance(self.obstacle, Undefined) and not isinstance(stop, Undefined)):
            self.obstacle = stop


def _with_shared_buffers(pair: Pair, cases: list[Case]) -> Finding | None:
    version = pair.original.version
    if "hclopt.apart" in pair.changed.function.attributes:  # A later pass adds the test for that.
        return None
    argument_marks = marks.of(version.function, "arg_attrs", len(version.parameters))
    types = version.function.attributes["function_type"].value.inputs
    buffers = [
        n
        for n, type_ in enumerate(version.parameters)
        if type_.form == "memref" and "llvm.noalias" not in argument_marks[n]
    ]
    twins = [(a, b) for a, b in itertools.combinations(buffers, 2) if types[a] == types[b]]
    steps = 20_000 + 3 * cases[0].original.cost
    for case, (a, b) in itertools.product(cases[:_MOST_SHARING], twins):
        if case.given.values[a].shape == case.given.values[b].shape and steps > 0:
            steps -= _COST_OF_A_TRY + 2 * case.original.cost
            if finding := _finding(pair, case.given._replace(shared=(a, b)), 2 * case.original.cost + 1000):
                return smallest(pair, finding)
    return None


def _finding(pair: Pair, given: Input, steps: int) -> Finding | None:
    try:
        return pair.compare(pair.original.case(given, steps))
    except Stop:
        return None


def smallest(pair: Pair, finding: Finding) -> Finding:
    cost, best, start = finding.case.original.cost, finding, pair.cost + pair.original.cost
    tries = itertools.count()

    def fails(given: Input) -> bool | None:
        nonlocal best
        if next(tries) * (cost + _COST_OF_A_TRY) + pair.cost + pair.original.cost - start > 500_000:
            return None
        smaller = _finding(pair, given, 2 * cost + 1000)
        best = smaller or best
        return smaller is not None

    shrinking.shrunk(finding.case.given, pair.original.version.parameters, fails)
    return best
