"""Follows one function through the passes, and gives a verdict on each change to it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from hclopt.checking import testing
from hclopt.checking.behaviour import Behaviour, Input, Version
from hclopt.checking.pair import Case, Finding, Original, Pair
from hclopt.checking.pools import Pools, Style
from hclopt.checking.search import Search
from hclopt.checking.signatures import Adapter, Incomparable
from hclopt.checking.snapshot import Snapshot
from hclopt.interpreter.faults import Stop, Undefined, Unsupported
from hclopt.interpreter.types import Type
from hclopt.runtime.options import CodeOptions, Invocation
from hclopt.support.diagnostics import HcloptError
from hclopt.support.supervisor import Supervisor

if TYPE_CHECKING:
    from hclopt.checking.compiled import Compiler, Signature


class Settings(NamedTuple):
    invocation: Invocation
    code: CodeOptions
    supervisor: Supervisor
    proves: bool = False


class Verdict(NamedTuple):
    inputs: int = 0
    """How many were compared."""
    finding: Finding | None = None
    proof: str = ""
    """Empty unless there is one."""
    obstacle: str = ""
    """Why nothing was compared, or else why nothing was proved."""
    was_compiled: bool = False

    @property
    def is_judged(self) -> bool:
        return bool(self.inputs or self.finding or self.proof)


class Judge:
    """Compares with the last version that the interpreter could run, or else with the first."""

    def __init__(self, path: str, snapshot: Snapshot, settings: Settings, arguments: Sequence[str] = ()) -> None:
        self._path, self._settings, self._arguments = path, settings, arguments
        self._previous = self._baseline = self._typed = snapshot
        """`_typed` is the last in which the function had shaped types."""
        self._compiled_cases: list[Case] | None = None
        self._is_fast_math = False
        self.parameters: list[Type] = []
        """Of the version that the last verdict was against."""
        self.function = snapshot.functions[path]

    @property
    def lags(self) -> bool:
        """Whether the next verdict will also cover the last change."""
        return self._baseline is not self._previous

    def verdict(self, snapshot: Snapshot, is_fast_math: bool) -> Verdict:
        """`is_fast_math` says that the pass has been allowed to treat every op as if it had those flags."""
        self._is_fast_math = is_fast_math or (self._is_fast_math and self.lags)
        function = snapshot.functions[self._path]
        self._typed = snapshot if function.name == "func.func" else self._typed
        self.function = self._baseline.functions[self._path]
        try:
            verdict = self._verdict(snapshot)
        except Incomparable as why:
            verdict = Verdict(obstacle=str(why))
            self._start_from(snapshot)
        except Unsupported as stop:
            verdict = Verdict(obstacle=f"its signature {stop.why}")
        self._previous = snapshot
        return verdict

    def _start_from(self, snapshot: Snapshot) -> None:
        self._baseline, self._compiled_cases = snapshot, None

    def _version(self, snapshot: Snapshot, is_symbolic: bool = False) -> Version:
        machine = snapshot.machine(is_symbolic, self._is_fast_math and snapshot is self._baseline)
        return Version(snapshot.functions[self._path], machine, self._baseline.declared)

    def _verdict(self, snapshot: Snapshot) -> Verdict:
        baseline, settings = self._baseline, self._settings
        original = Original(self._version(baseline), settings.invocation)
        self.parameters = original.version.parameters
        if self._compiled_cases is not None:
            return self._by_compiling(original, self._compiled_cases, snapshot)
        is_interpretable = all(each.functions[self._path].name == "func.func" for each in (baseline, snapshot))
        pair = Pair(original, self._version(snapshot)) if is_interpretable else None
        given, proved = self._given(original.version), Verdict()
        if settings.proves:
            proved = self._proved(pair, snapshot) if pair else Verdict(obstacle="it is compiled")
            if proved.finding or (proved.proof == "proved" and not given):
                self._start_from(snapshot)
                return proved
        reached = [
            baseline.functions[each] for each in sorted(baseline.reachable(self._path)) if each in baseline.functions
        ]
        search = Search(self.parameters, Pools(reached))
        tests = testing.run(original, pair, search, given)
        verdict = proved._replace(inputs=tests.compared, finding=tests.finding)
        if tests.finding and not tests.finding.case.given.shared:
            return verdict
        if tests.compared:
            late = self._by_compiling(original, tests.deferred, snapshot) if tests.deferred else verdict
            self._start_from(snapshot)
            return late if late.finding else verdict
        if tests.deferred and not any(case.original.used_stand_ins for case in tests.deferred):
            self._compiled_cases = tests.deferred
            return self._by_compiling(original, tests.deferred, snapshot)
        if isinstance(tests.obstacle, Undefined) and not tests.deferred:
            self._start_from(snapshot)
            return Verdict(obstacle=f"no input was found on which it is defined: {_located(tests.obstacle)}")
        return self._by_compiling_both(original, search, given, snapshot, tests.obstacle)

    def _given(self, version: Version) -> list[Input]:
        if not self._arguments:
            return []

        from hclopt.runtime import arguments, entry, interpreted

        try:
            described = entry.signature_of(version.function, is_interpreted=True)
            arrays = arguments.read(self._arguments, described)
        except HcloptError:  # They did fit at the start.
            return []
        return [Input(tuple(map(interpreted.from_array, arrays, described.arguments, version.parameters)))]

    def _proved(self, pair: Pair, snapshot: Snapshot) -> Verdict:
        from hclopt.checking.proof import prover

        symbolic = Pair(
            Original(self._version(self._baseline, True), self._settings.invocation), self._version(snapshot, True)
        )
        proof = prover.attempt(symbolic, pair)
        return Verdict(0, proof.finding and testing.smallest(pair, proof.finding), proof.claim, proof.obstacle)

    # What the interpreter cannot run

    def _compiler(self) -> "Compiler":
        from hclopt.checking.compiled import Compiler

        return Compiler(self._settings.code, self._settings.supervisor)

    def _signature(self, snapshot: Snapshot) -> "Signature":
        from hclopt.checking.compiled import Signature
        from hclopt.runtime import entry

        version = self._version(snapshot)
        return Signature(entry.signature_of(version.function), version.parameters, version.results)

    def _by_compiling(self, original: Original, cases: list[Case], snapshot: Snapshot) -> Verdict:
        from hclopt.checking.compiled import CannotCompile

        try:
            findings = self._compiled_findings(original, cases, snapshot, self._typed)
            if not (failing := next(filter(None, findings), None)):
                return Verdict(
                    len(findings), was_compiled=True, obstacle="it is compiled" if findings else "it runs for too long"
                )
            # The fault may lie in the rest of the lowering, and then it shows without the pass too.
            typed = self._previous if self._previous.functions[self._path].name == "func.func" else self._typed
            if failing.case.original.events is not None and any(
                self._compiled_findings(original, [failing.case], self._previous, typed)
            ):
                return Verdict(
                    obstacle=f"compiled, it differs from the interpreter even before the pass: {failing.difference}"
                )
        except (CannotCompile, HcloptError) as why:
            return Verdict(
                obstacle=f"the interpreter cannot run the result, and it does not compile: {_first_line(why)}"
            )
        return Verdict(len(findings), failing, was_compiled=True)

    def _compiled_findings(
        self, original: Original, cases: list[Case], snapshot: Snapshot, typed: Snapshot
    ) -> list[Finding | None]:
        from hclopt.checking.compiled import TimedOut

        signature, old = self._signature(typed), original.version
        adapter = Adapter((old.parameters, old.results), (signature.parameters, signature.results))
        # One process makes all the calls, and a global keeps its value from one to the next.
        cases = cases[:1] if cases[0].original.globals else cases
        inputs = [adapter.input(case.given, case.original) for case in cases]
        findings: list[Finding | None] = []
        for case, changed in zip(cases, self._compiler().run(snapshot, self._path, signature, inputs), strict=False):
            is_quick = case.original.events is not None and case.original.cost < 100_000
            if is_quick or not isinstance(changed, TimedOut):
                findings.append(
                    original.judge(
                        case, adapter.behaviour(changed, case.original) if isinstance(changed, Behaviour) else changed
                    )
                )
        return findings

    def _by_compiling_both(
        self, original: Original, search: Search, given: list[Input], snapshot: Snapshot, obstacle: Stop | None
    ) -> Verdict:
        from hclopt.checking.compiled import OTHER_FILLER, CannotCompile

        reason = (
            f"the interpreter cannot run it ({_located(obstacle)})" if obstacle else "it calls what is only declared"
        )
        try:
            inputs = given or [search.input(search.most_promising._replace(style=Style.SUBSCRIPTS))]
            signature, compiler = self._signature(self._baseline), self._compiler()
            (first,) = compiler.run(self._baseline, self._path, signature, inputs)
            if isinstance(first, Stop):
                return Verdict(obstacle=f"{reason}, and compiled, {first.why}")
            try:
                (second,) = compiler.run(
                    self._baseline, self._path, signature, inputs, OTHER_FILLER, checks_bounds=True
                )
            except CannotCompile:
                (second,) = compiler.run(self._baseline, self._path, signature, inputs, OTHER_FILLER)
        except (CannotCompile, HcloptError, Stop) as why:
            return Verdict(obstacle=f"{reason}, and it cannot be compiled ({_first_line(why)})")
        if isinstance(second, Stop):
            return Verdict(obstacle=f"{reason}, and compiled, {second.why}")
        if unsteady := original.judge(case := Case(inputs[0], first), second):
            return Verdict(
                obstacle=f"it does not do the same each time, and may read unwritten memory: {unsteady.difference}"
            )
        self._compiled_cases = [case]
        return self._by_compiling(original, [case], snapshot)


def _first_line(error: Exception) -> str:
    return str(error.args[0]).partition("\n")[0]


def _located(stop: Stop) -> str:
    position = stop.site and stop.site.position
    return f"{stop.summary}, at line {position.line}" if position else stop.summary
