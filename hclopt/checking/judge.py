"""Follows one function through the passes, and gives a verdict on each change to it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from hclopt.checking import signatures, testing
from hclopt.checking.behaviour import Input, Version
from hclopt.checking.pair import Case, Original, Pair
from hclopt.checking.pools import Pools, Style
from hclopt.checking.promises import Promises
from hclopt.checking.search import Search
from hclopt.checking.signatures import Incomparable
from hclopt.checking.snapshot import Snapshot
from hclopt.checking.verdict import Verdict, located
from hclopt.interpreter.faults import Stop, TooLong, Undefined, Unsupported
from hclopt.interpreter.kinds import Integer
from hclopt.interpreter.types import Type
from hclopt.ir import ops
from hclopt.native.bindings import ir
from hclopt.runtime.options import CodeOptions, Invocation
from hclopt.support.diagnostics import HcloptError
from hclopt.support.supervisor import Supervisor

if TYPE_CHECKING:
    from hclopt.checking.fallback import Fallback


class Settings(NamedTuple):
    invocation: Invocation
    code: CodeOptions
    supervisor: Supervisor
    proves: bool = False


class _Precedent(NamedTuple):
    """An earlier version, with the cases on which every version since has agreed with it, and had no choice."""

    original: Original
    cases: list[Case]
    numbers: set[str]

    def suits(self, original: Original, pools: Pools, promises: Promises) -> bool:
        """The earlier inputs will do unless the function has new numbers in it."""
        types = {ops.function_type(each.version.function) for each in (self.original, original)}
        return len(types) == 1 and not any(promises) and pools.telling_numbers <= self.numbers


def _has_parallel_loops(functions: Sequence[ir.Operation]) -> bool:
    """A proof takes them in one order only."""
    return any(ops.walk(each, ("scf.parallel", "scf.forall", "affine.parallel")) for each in functions)


def _has_open_sizes(parameters: Sequence[Type]) -> bool:
    """Whether an argument may decide how long a loop runs."""
    return any(
        isinstance(each.element, Integer) if each.form == "scalar" else each.extents is None or None in each.extents
        for each in parameters
    )


class Judge:
    """Compares with the last version that the interpreter could run, or else with the first."""

    def __init__(self, path: str, snapshot: Snapshot, settings: Settings, arguments: Sequence[str] = ()) -> None:
        self._path, self._settings, self._arguments = path, settings, arguments
        self._baseline = snapshot
        self._previous = self._current = (snapshot, snapshot)
        """Each with the last snapshot up to there in which the function was a `func.func`."""
        self._compiled_cases: list[Case] | None = None
        self._precedent: _Precedent | None = None
        self._promises = Promises()
        self.function = snapshot.functions[path]
        """The version that the last verdict was against."""
        self.parameters: list[Type] = []

    @property
    def lags(self) -> bool:
        """Whether the next verdict will also cover the last change."""
        return self._baseline is not self._current[0]

    def verdict(self, snapshot: Snapshot, promises: Promises) -> Verdict:
        self._promises = promises.joined(self._promises) if self.lags else promises
        typed = snapshot if snapshot.functions[self._path].name == "func.func" else self._current[1]
        self._previous, self._current = self._current, (snapshot, typed)
        self.function = self._baseline.functions[self._path]
        try:
            return self._verdict(snapshot)
        except Incomparable as why:
            self._precedent = None
            self._start_from(snapshot)
            return Verdict(obstacle=str(why))
        except Unsupported as stop:
            return Verdict(obstacle=f"its signature {stop.why}")

    def _start_from(self, snapshot: Snapshot) -> None:
        self._baseline, self._compiled_cases = snapshot, None

    def _original(self, is_symbolic: bool = False) -> Original:
        machine = self._baseline.machine(is_symbolic, self._promises.is_fast_math)
        return Original(Version(self.function, machine, self._baseline.declared), self._settings.invocation)

    def _pair(self, original: Original, snapshot: Snapshot) -> Pair | None:
        function, machine = snapshot.functions[self._path], snapshot.machine(original.version.machine.is_symbolic)
        if {self.function.name, function.name} != {"func.func"}:
            return None
        return Pair(original, Version(function, machine, self._baseline.declared), self._promises)

    def _verdict(self, snapshot: Snapshot) -> Verdict:
        original, baseline = self._original(), self._baseline
        self.parameters = original.version.parameters
        if self._compiled_cases is not None:
            return self._by_compiling(original, self._compiled_cases)
        for path in sorted(baseline.reachable(self._path)):
            signatures.check_declaration(baseline.symbols.get(path), snapshot.symbols.get(path))
        pair, given = self._pair(original, snapshot), self._given(original.version)
        proved = self._proved(pair, snapshot) if self._settings.proves else Verdict()
        changed = snapshot.functions_reached_from(self._path)
        if proved.finding or (proved.proof == "proved" and not given and not _has_parallel_loops(changed)):
            self._precedent = None
            self._start_from(snapshot)
            return proved
        pools = Pools(baseline.functions_reached_from(self._path), changed if _has_open_sizes(self.parameters) else ())
        if self._precedent and not self._precedent.suits(original, pools, self._promises):
            self._precedent = None
        if self._precedent and pair is None:
            self._compiled_cases = self._precedent.cases[: testing.MOST_DEFERRED]
            return self._by_compiling(original, self._compiled_cases)
        search = Search(self.parameters, pools)
        tests = self._tested(original, pair, pools, search, given)
        deferred = [case for case in tests.deferred if not case.original.used_stand_ins]
        if tests.compared or tests.finding:
            late = self._by_compiling(original, deferred) if deferred and not tests.finding else Verdict()
            self._start_from(snapshot)
            return late if late.finding else proved._replace(inputs=tests.compared, finding=tests.finding)
        if deferred:
            self._compiled_cases = deferred
            return self._by_compiling(original, deferred)
        if isinstance(tests.obstacle, Undefined) and not tests.deferred:
            self._start_from(snapshot)
            return Verdict(obstacle=f"no input was found on which it is defined: {located(tests.obstacle)}")
        return self._by_compiling_both(original, search, given, tests.obstacle_in_changed or tests.obstacle)

    def _tested(
        self, original: Original, pair: Pair | None, pools: Pools, search: Search, given: list[Input]
    ) -> testing.Tests:
        if pair and (tests := self._as_before(pair)):
            return tests
        tests = testing.run(original, pair, search, given)
        if pair and tests.compared and not pair.had_choice and testing.can_be_repeated(tests):
            self._precedent = _Precedent(original, tests.passed, pools.telling_numbers)
        return tests

    def _as_before(self, pair: Pair) -> testing.Tests | None:
        """A failure is left to a full test."""
        precedent, self._precedent = self._precedent, None
        if precedent is None:
            return None
        with_earlier = Pair(precedent.original, pair.changed, self._promises)
        tests = testing.repeat(with_earlier, precedent.cases, pair)
        self._precedent = precedent if tests and not with_earlier.had_choice else None
        return tests

    def _given(self, version: Version) -> list[Input]:
        if not self._arguments:
            return []

        from hclopt.runtime import arguments, entry, interpreted

        try:
            described = entry.signature_of(version.function, is_interpreted=True)
            arrays = arguments.read(self._arguments, described)
        except HcloptError:  # They did fit at the start, so a pass has changed the signature.
            return []
        return [Input(tuple(map(interpreted.from_array, arrays, described.arguments, version.parameters)))]

    def _proved(self, pair: Pair | None, snapshot: Snapshot) -> Verdict:
        from hclopt.checking.proof import prover

        symbolic = self._pair(self._original(is_symbolic=True), snapshot)
        if pair is None or symbolic is None:
            return Verdict(obstacle="it is compiled")
        proof = prover.attempt(symbolic, pair)
        return Verdict(0, proof.finding and testing.smallest(pair, proof.finding), proof.claim, proof.obstacle)

    def _fallback(self, original: Original) -> "Fallback":
        from hclopt.checking.compiled import Compiler
        from hclopt.checking.fallback import Fallback

        return Fallback(self._path, original, Compiler(self._settings.code, self._settings.supervisor))

    def _by_compiling(self, original: Original, cases: list[Case]) -> Verdict:
        from hclopt.checking.fallback import Stage

        return self._fallback(original).verdict(cases, Stage(*self._previous), Stage(*self._current))

    def _by_compiling_both(
        self, original: Original, search: Search, given: list[Input], obstacle: Stop | None
    ) -> Verdict:
        try:
            tried = given[0] if given else search.input(search.most_promising._replace(style=Style.SUBSCRIPTS))
        except TooLong as stop:
            return Verdict(obstacle=stop.why)
        case = self._fallback(original).case(self._baseline, tried)
        if isinstance(case, str):
            return Verdict(obstacle=f"the interpreter cannot run it ({obstacle and located(obstacle)}), and {case}")
        self._compiled_cases = [case]
        return self._by_compiling(original, [case])
