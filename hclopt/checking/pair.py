"""Two versions of a function, compared on one input."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from hclopt.checking import differences
from hclopt.checking.behaviour import Behaviour, Input, Version
from hclopt.checking.differences import Tolerance
from hclopt.checking.promises import Promises
from hclopt.checking.signatures import Adapter
from hclopt.interpreter.faults import Stop, Undefined
from hclopt.interpreter.latitude import Role
from hclopt.interpreter.swings import Swings
from hclopt.runtime.comparison import DEFAULT_ATOL, DEFAULT_RTOL
from hclopt.runtime.options import Invocation

MOST_STEPS = 4_000_000


class Excluded(Stop):
    pass


class Case(NamedTuple):
    """An input on which the original is defined."""

    given: Input
    original: Behaviour


class Finding(NamedTuple):
    case: Case
    difference: str
    changed: Behaviour | Stop | None = None


class Original:
    def __init__(self, version: Version, invocation: Invocation) -> None:
        self.version, self._invocation = version, invocation
        self.cost = 0
        """Of the runs under other choices."""

    def case(self, given: Input, steps: int = MOST_STEPS) -> Case:
        """Raises `Stop`."""
        return Case(given, self.version.run(given, Role.ORIGINAL, steps))

    def judge(self, case: Case, changed: Behaviour | Stop) -> Finding | None:
        others: list[Behaviour] = []
        difference = self._difference(case, changed, others)
        for variants, swings in _rounds(case.original) if difference else ():
            try:
                others += self._alternatives(case, variants, swings)
            except Stop:  # Under some choice the original is undefined.
                return None
            if not (difference := self._difference(case, changed, others)):
                break
        return Finding(case, difference, changed) if difference else None

    def _difference(self, case: Case, changed: Behaviour | Stop, others: Sequence[Behaviour]) -> str:
        if isinstance(changed, Stop):
            return f"it was defined, and now {changed.summary}"
        return differences.first(case.original, changed, others, self._tolerance(case.original))

    def _tolerance(self, original: Behaviour) -> Tolerance:
        """None by default where MLIR fixes every bit."""
        rtol, atol = self._invocation.rtol, self._invocation.atol
        if (rtol, atol) == (None, None) and original.events is None:
            return Tolerance(10 * DEFAULT_RTOL, DEFAULT_ATOL, of_largest=True)
        if (rtol, atol) == (None, None):
            return Tolerance(DEFAULT_RTOL if original.was_inexact else 0)
        return Tolerance(DEFAULT_RTOL if rtol is None else rtol, DEFAULT_ATOL if atol is None else atol)

    def _alternatives(self, case: Case, variants: Sequence[int], swings: Swings | None) -> list[Behaviour]:
        steps = 10 * case.original.cost + 10_000
        self.cost += len(variants) * 4 * case.original.cost
        return [self.version.run(case.given, Role.ORIGINAL, steps, variant, swings) for variant in variants]


def _rounds(original: Behaviour) -> Iterator[tuple[Sequence[int], Swings | None]]:
    """The runs under other choices. Each round is needed only if a difference has outlasted those before it."""
    if original.had_choice:
        yield range(1, 9), None
        # A few tosses can all fall alike, and so miss a choice such as the sign of `maxnumf(0.0, -0.0)`.
        yield range(9, 41), None
    if original.was_inexact:
        yield (0, 1, 2, *range(41, 58)), Swings()


class Pair:
    def __init__(self, original: Original, changed: Version, promises: Promises) -> None:
        """Raises `Incomparable`."""
        is_fixed = all(
            each.extents is not None and None not in each.extents and each.element.name != "index"
            for each in original.version.parameters
        )
        # Where no input decides an extent, a promise about extents is simply true or false.
        self._promises = promises._replace(fits_vectors=False) if is_fixed else promises
        self.original, self.changed, old = original, changed, original.version
        self.adapter = Adapter((old.parameters, old.results), (changed.parameters, changed.results))
        self.cost = 0
        """Of all runs of the changed version."""
        self.had_choice = False
        """In any of those."""

    def compare(self, case: Case) -> Finding | None:
        """Raises `Stop` if the changed version is beyond the interpreter, and `Excluded`."""
        finding = self._compare(case, Role.CHANGED)
        may_have_raced = finding is None and self.changed.machine.may_have_raced
        if may_have_raced and (finding := self._compare(case, Role.CHANGED_BACKWARDS)):
            finding = finding._replace(difference=f"{finding.difference}, if its parallel loops run backwards")
        if finding and self._promises.exclude(self.changed.machine):
            raise Excluded("is not among the inputs that the script allows")
        return finding

    def _compare(self, case: Case, role: Role) -> Finding | None:
        steps = min(MOST_STEPS, 200_000 + 300 * case.original.cost)
        try:
            changed = self.changed.run(self.adapter.input(case.given, case.original), role, steps)
        except Undefined as fault:
            return self.original.judge(case, fault)
        finally:
            self.cost += steps - max(self.changed.machine.steps_left, 0)
        self.had_choice |= changed.had_choice
        return self.original.judge(case, self.adapter.behaviour(changed, case.original))
