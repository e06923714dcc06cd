"""`--check-each`: runs the program after every pass, and names the first that changes what it does."""

import contextlib
import itertools
import os
import pickle
import re
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

from hclopt.driver.steps import Observer, StepRunner
from hclopt.driver.task import Task
from hclopt.engine.tree import Step, short_name
from hclopt.hcl.dialect import KEEP_SIGNATURE
from hclopt.ir import ops
from hclopt.ir.inventory import find
from hclopt.reader.unit import Unit
from hclopt.runtime import comparison, entry
from hclopt.runtime.elements import Array
from hclopt.runtime.execution import Execution, Runner
from hclopt.support import files, heap
from hclopt.support.diagnostics import Diagnostic, HcloptError, Position, Report, note
from hclopt.support.supervisor import Supervisor
from hclopt.targets.action import lowering_for_run

# Fresh memory is filled with one of these, so that reading what was never written shows.
_FILLER, _OTHER_FILLER = 0x55, 0xA6


class Miscompilation(HcloptError):
    def __init__(self, step: Step, difference: str, position: Position | None) -> None:
        self.blame = f"{short_name(step)} changes what the program does"
        help = "--reduce shrinks the input; --save-temps keeps the IR before and after"
        super().__init__(f"{self.blame}: {difference}", position, help)


class _Behaviour(NamedTuple):
    values: dict[str, Array]
    printed: str
    failure: str = ""
    could_compile: bool = True


class CheckEach(Observer):
    def __init__(self, task: Task, report: Report, supervisor: Supervisor) -> None:
        self._task, self._report, self._supervisor = task, report, supervisor
        self._unchecked: list[Step] = []
        """The passes since the last IR that could be run."""

    def start(self, unit: Unit) -> None:
        original = entry.find_function(unit.root, self._task.invocation.entry)
        self._unpinned = {name: ops.attribute(original, name) for name in ("sym_visibility", KEEP_SIGNATURE)}
        self._execution = Execution(unit.root, self._task.invocation, or_random=True)
        self._text = unit.text()
        self._reference = self._observe(unit, _FILLER)
        if self._reference.failure:
            raise HcloptError(f"--check-each cannot run the input itself: {self._reference.failure}")
        if difference := self._difference(self._observe(unit, _OTHER_FILLER)):
            raise HcloptError(
                f"--check-each needs a program that does the same each time, but {difference}",
                self._execution.entry.position,
                "it may read memory that it never wrote",
            )

    @contextlib.contextmanager
    def around(self, step: Step, unit: Unit) -> Iterator[None]:
        yield
        before, self._text = self._text, unit.text()
        if before == self._text:
            return
        behaviour = self._observe(unit, _FILLER)
        if not behaviour.could_compile:
            self._unchecked.append(step)
            self._report(note(f"--check-each cannot run the program after {short_name(step)}: {behaviour.failure}"))
        elif difference := self._difference(behaviour):
            if self._unchecked:
                difference += f" (or one of {', '.join(map(short_name, self._unchecked))}, which went unchecked)"
            raise Miscompilation(step, difference, self._execution.entry.position)
        else:
            self._unchecked.clear()

    def finish(self, unit: Unit, succeeded: bool) -> None:
        if succeeded and self._unchecked:
            names = ", ".join(map(short_name, self._unchecked))
            raise HcloptError(
                f"--check-each could not run the final IR, so {names} went unchecked",
                self._execution.entry.position,
                "add the passes that make it runnable, or check the earlier ones alone with --stop-after",
            )
        if succeeded and not self._task.run:
            self._unpin(unit)

    def _unpin(self, unit: Unit) -> None:
        """The output is not to show that the entry function was kept from being removed."""
        for function in find(unit.root, ops.FUNCTIONS):
            for name, value in (
                self._unpinned.items() if ops.symbol_path(function) == self._execution.entry.path else ()
            ):
                if value is not None:
                    function.attributes[name] = value
                elif name in function.attributes:
                    del function.attributes[name]

    def _difference(self, behaviour: _Behaviour) -> str:
        if behaviour.failure:
            return behaviour.failure
        for got, wanted in itertools.zip_longest(*(each.printed.split("\n") for each in (behaviour, self._reference))):
            if got != wanted:
                return f"it prints {got!r} instead of {wanted!r}"
        rtol, atol = self._task.invocation.rtol, self._task.invocation.atol
        return next(comparison.differences(behaviour.values, self._reference.values, rtol, atol), "")

    def _observe(self, unit: Unit, heap_filler: int) -> _Behaviour:
        """Runs the program in a child process, which has its own copy of the IR to use up, and may crash."""
        self._supervisor.announce("checking the results")
        with files.scratch_file() as answer, files.scratch_file() as printed, open(os.devnull, "wb") as silence:
            ending = self._supervisor.start(
                lambda supervisor: self._run_in_child(unit, heap_filler, answer, supervisor),
                redirect={1: printed.fileno(), 2: silence.fileno()},
            ).wait()
            output = re.sub(r"0x[0-9a-f]{6,}", "0x...", files.contents(printed).decode(errors="replace"))
            data = files.contents(answer)
        result = pickle.loads(data) if data else ending.crash_diagnostic(unit.source.name)
        if isinstance(result, Diagnostic):
            return _Behaviour({}, output, result.message.partition("\n")[0], ending.activity.kind == "program")
        return _Behaviour(result, output)

    def _run_in_child(self, unit: Unit, heap_filler: int, answer: BinaryIO, supervisor: Supervisor) -> int:
        """Answers with the values, or with the first error."""

        def report(diagnostic: Diagnostic) -> None:
            if diagnostic.severity == "error":
                pickle.dump(unit.source.locate(diagnostic), answer)

        try:
            StepRunner(unit, report, supervisor).lower(lowering_for_run(unit))
            heap.fill_fresh_memory(heap_filler)
            runner = Runner(self._task.code, report, supervisor)
            program = runner.compile(unit.module, self._execution)
            pickle.dump(runner.call(program, self._execution, read_back=True).named(), answer)
        except HcloptError as error:
            report(error.diagnostics[0])
        return 0
