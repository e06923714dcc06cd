"""Runs a version of a function through the JIT, in a child process that may crash."""

import os
import pickle
import signal
from collections.abc import Sequence
from typing import BinaryIO, NamedTuple

from hclopt.checking.behaviour import Behaviour, Input, Seen
from hclopt.checking.snapshot import Snapshot
from hclopt.driver.steps import StepRunner
from hclopt.interpreter.faults import Stop
from hclopt.interpreter.types import Type
from hclopt.runtime import entry, interpreted
from hclopt.runtime.execution import Execution, Runner
from hclopt.runtime.options import CodeOptions
from hclopt.runtime.results import Outcome
from hclopt.runtime.slots import Entry
from hclopt.support import files, heap, libc
from hclopt.support.diagnostics import Diagnostic, HcloptError
from hclopt.support.supervisor import Supervisor
from hclopt.targets.action import lowering_for_run

FILLER, OTHER_FILLER = 0x55, 0xA6
"""Fresh memory is filled with one of these, so that reading what was never written shows."""

_SECONDS = 8


class CannotCompile(Exception):
    pass


class TimedOut(Stop):
    pass


class Signature(NamedTuple):
    """As it was when the function was last a `func.func`. Lowering erases shapes."""

    entry: Entry
    parameters: list[Type]
    results: list[Type]


class Compiler:
    def __init__(self, code: CodeOptions, supervisor: Supervisor) -> None:
        self._code, self._supervisor = code, supervisor

    def run(
        self,
        snapshot: Snapshot,
        path: str,
        signature: Signature,
        inputs: Sequence[Input],
        filler: int = FILLER,
        checks_bounds: bool = False,
    ) -> list[Behaviour | Stop]:
        """Ends with the first call that fails. Raises `CannotCompile`."""
        self._supervisor.announce("checking the results")
        with files.scratch_file() as answers, files.scratch_file() as printed, open(os.devnull, "wb") as silence:

            def work(supervisor: Supervisor) -> int:
                _Child(snapshot, self._code, supervisor, answers).run(path, signature, inputs, filler, checks_bounds)
                return 0

            ending = self._supervisor.start(work, redirect={1: printed.fileno(), 2: silence.fileno()}).wait()
            text, size = files.contents(printed), answers.seek(0, os.SEEK_END)
            answers.seek(0)
            told = []
            while answers.tell() < size:
                told.append(pickle.load(answers))
        failure = next((each for each in told if isinstance(each, Diagnostic)), None)
        if failure is None and not ending.is_explained:
            failure = ending.crash_diagnostic(snapshot.unit.source.name)
        why = failure.message.partition("\n")[0] if failure else "it exits"
        if not told or told[0] != "compiled":
            raise CannotCompile(why)
        behaviours, start = list[Behaviour | Stop](), 0
        for outcome, end in (each for each in told[1:] if not isinstance(each, Diagnostic)):
            behaviours.append(_behaviour(outcome, signature, text[start:end].decode(errors="replace")))
            start = end
        if len(behaviours) < len(inputs):
            is_late = ending.status == -signal.SIGALRM
            behaviours.append(
                TimedOut(f"it has not ended after {_SECONDS} seconds") if is_late else Stop(f"it fails: {why}")
            )
        return behaviours


def _behaviour(outcome: Outcome, signature: Signature, printed: str) -> Behaviour:
    results = zip(outcome.results, signature.entry.results, signature.results, strict=True)
    arguments = zip(outcome.arguments, signature.entry.arguments, signature.parameters, strict=True)
    return Behaviour(
        [Seen(interpreted.from_array(*each), each[2].element) for each in results],
        {
            n: Seen(interpreted.from_array(*each), each[2].element)
            for n, each in enumerate(arguments)
            if each[2].form == "memref"
        },
        printed,
    )


class _Child:
    """Has its own copy of the IR to use up."""

    def __init__(self, snapshot: Snapshot, code: CodeOptions, supervisor: Supervisor, answers: BinaryIO) -> None:
        self._snapshot, self._code, self._supervisor, self._answers = snapshot, code, supervisor, answers

    def _tell(self, answer: object) -> None:
        pickle.dump(answer, self._answers)
        self._answers.flush()

    def _report(self, diagnostic: Diagnostic) -> None:
        if diagnostic.severity == "error":
            self._tell(self._snapshot.unit.source.locate(diagnostic))

    def run(self, path: str, signature: Signature, inputs: Sequence[Input], filler: int, checks_bounds: bool) -> None:
        unit, function = self._snapshot.unit, self._snapshot.functions[path]
        try:
            self._drop_all_but(path)
            if "sym_visibility" in function.attributes:
                del function.attributes["sym_visibility"]
            if function.name != "llvm.func":
                entry.describe(function)
            lowering = lowering_for_run(unit)
            if lowering and checks_bounds:
                lowering = f"check-accesses,{lowering}"
            StepRunner(unit, self._report, self._supervisor).lower(lowering)
            heap.fill_fresh_memory(filler)
            runner, execution = Runner(self._code, self._report, self._supervisor), Execution(signature.entry, [])
            program = runner.compile(unit.module, execution)
            self._tell("compiled")
            for given in inputs:
                typed = zip(given.values, signature.entry.arguments, signature.parameters, strict=True)
                execution = Execution(signature.entry, [interpreted.to_array(*each) for each in typed])
                signal.alarm(_SECONDS)
                outcome = runner.call(program, execution, read_back=True, is_last=False)
                signal.alarm(0)
                libc.flush_streams()
                self._tell((outcome, os.lseek(1, 0, os.SEEK_CUR)))
        except HcloptError as error:
            self._report(error.diagnostics[0])

    def _drop_all_but(self, path: str) -> None:
        """Another function, or a transform script, may hold what cannot be lowered."""
        snapshot = self._snapshot
        needed = snapshot.reachable(path)
        unneeded = [op for other, op in snapshot.functions.items() if other not in needed and op.name == "func.func"]
        for op in unneeded:
            op.erase()
