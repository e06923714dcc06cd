"""Judges by compiling, where the interpreter cannot run a version of a function."""

from typing import NamedTuple

from hclopt.checking.behaviour import Behaviour, Input, Version
from hclopt.checking.compiled import OTHER_FILLER, CannotCompile, Compiler, Signature, TimedOut
from hclopt.checking.pair import Case, Finding, Original
from hclopt.checking.signatures import Adapter
from hclopt.checking.snapshot import Snapshot
from hclopt.checking.verdict import Verdict
from hclopt.interpreter.faults import Stop
from hclopt.runtime import entry
from hclopt.support.diagnostics import HcloptError

# The interpreter does this many steps in a moment, so compiled code that then runs for seconds will never end.
_QUICK = 100_000


class Stage(NamedTuple):
    snapshot: Snapshot
    typed: Snapshot
    """The last up to here in which the function had shaped types."""


class Fallback:
    def __init__(self, path: str, original: Original, compiler: Compiler) -> None:
        self._path, self._original, self._compiler = path, original, compiler

    def _signature(self, snapshot: Snapshot) -> Signature:
        version = Version(snapshot.functions[self._path], snapshot.machine(), ())
        return Signature(entry.signature_of(version.function), version.parameters, version.results)

    def case(self, baseline: Snapshot, given: Input) -> Case | str:
        """What the compiled original does, or why that cannot be relied on."""
        try:
            signature = self._signature(baseline)
            (first,) = self._compiler.run(baseline, self._path, signature, [given])
            if isinstance(first, Stop):
                return f"compiled, {first.why}"
            try:
                (second,) = self._compiler.run(
                    baseline, self._path, signature, [given], OTHER_FILLER, checks_bounds=True
                )
            except CannotCompile:
                (second,) = self._compiler.run(baseline, self._path, signature, [given], OTHER_FILLER)
        except (CannotCompile, HcloptError) as why:
            return f"it cannot be compiled ({_first_line(why)})"
        if isinstance(second, Stop):
            return f"compiled, {second.why}"
        if unsteady := self._original.judge(Case(given, first), second):
            return f"it does not do the same each time, and may read unwritten memory: {unsteady.difference}"
        return Case(given, first)

    def verdict(self, cases: list[Case], before: Stage, after: Stage) -> Verdict:
        try:
            findings = self._findings(cases, after)
            failing = next(filter(None, findings), None)
            # The fault may lie in the rest of the lowering, and then it shows without the pass too.
            if failing and any(self._findings([failing.case], before)):
                return Verdict(obstacle=f"compiled, it goes wrong even without the pass: {failing.difference}")
        except (CannotCompile, HcloptError) as why:
            return Verdict(
                obstacle=f"the interpreter cannot run the result, nor can it be compiled ({_first_line(why)})"
            )
        obstacle = "it is compiled" if findings else "it runs for too long"
        return Verdict(len(findings), failing, obstacle=obstacle, was_compiled=True)

    def _findings(self, cases: list[Case], stage: Stage) -> list[Finding | None]:
        signature, old = self._signature(stage.typed), self._original.version
        adapter = Adapter((old.parameters, old.results), (signature.parameters, signature.results))
        # One process makes all the calls, and a global keeps its value from one to the next.
        cases = cases[:1] if any(case.original.globals for case in cases) else cases
        inputs = [adapter.input(case.given, case.original) for case in cases]
        findings: list[Finding | None] = []
        for case, changed in zip(
            cases, self._compiler.run(stage.snapshot, self._path, signature, inputs), strict=False
        ):
            is_quick = case.original.events is not None and case.original.cost < _QUICK
            if isinstance(changed, Behaviour):
                findings.append(self._original.judge(case, adapter.behaviour(changed, case.original)))
            elif is_quick or not isinstance(changed, TimedOut):
                findings.append(self._original.judge(case, changed))
        return findings


def _first_line(error: Exception) -> str:
    return str(error.args[0]).partition("\n")[0]
