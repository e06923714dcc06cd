"""`--run`: calls the entry function, and prints, saves or checks what it gives."""

import contextlib
import time
from collections.abc import Iterator

from hclopt.driver.messages import Messages
from hclopt.driver.run.profile import Profile
from hclopt.driver.task import Task
from hclopt.reader.unit import Unit
from hclopt.runtime import comparison, results
from hclopt.runtime.calls import Compiled
from hclopt.runtime.execution import Execution, Runner
from hclopt.runtime.results import Outcome
from hclopt.support import files
from hclopt.support.diagnostics import Diagnostic, HcloptError, note
from hclopt.support.supervisor import Supervisor
from hclopt.targets.action import Action, Output, lowering_for_run


class Run(Action):
    def __init__(self, task: Task, messages: Messages, supervisor: Supervisor) -> None:
        self._options, self._invocation, self._code = task.running, task.invocation, task.code
        self._report, self._remarks, self._supervisor = messages.report, messages.remarks, supervisor
        self._is_profiled = task.passes.profile
        self._compiling_since = time.perf_counter()

    def prepare(self, unit: Unit) -> None:
        self._supervisor.announce("reading the arguments")
        paused = time.perf_counter()
        self._execution = Execution.of(unit.root, self._invocation, is_interpreted=self._options.interpret)
        self._reference = None if self._options.expect is None else comparison.load(self._options.expect)
        self._compiling_since += time.perf_counter() - paused

    def lowering(self, unit: Unit) -> str:
        return lowering_for_run(unit)

    def _call(self, unit: Unit, read_back: bool) -> Outcome:
        runner, repeat = Runner(self._code, self._report, self._supervisor), self._options.repeat
        profile = Profile(unit.root, unit.source, self._remarks) if self._is_profiled else None
        program = runner.compile(unit.module, self._execution, profile.symbols if profile else {})
        compiling = time.perf_counter() - self._compiling_since
        with self._watching(program):
            outcome = runner.call(program, self._execution, read_back, repeat or 1)
        if profile:
            profile.show(program.seconds, self._supervisor.printer)
        if repeat:
            self._report(results.timing(self._execution.entry.name, compiling, program.seconds))
        return outcome

    def finish(self, unit: Unit) -> Output:
        options, function = self._options, self._execution.entry
        outcome = self._call(unit, read_back=options.results is not None or options.expect is not None)
        self._supervisor.announce("writing the results")
        if self._reference is not None:
            rtol, atol = self._invocation.rtol, self._invocation.atol
            if differences := list(comparison.differences(outcome.named(), self._reference, rtol, atol)):
                raise HcloptError(
                    Diagnostic(f"against {options.expect}, {each}", function.position) for each in differences
                )
        if options.results is None:
            return Output(results.text(outcome).encode())
        return Output(companions=((options.results, results.archive(outcome)),))

    @contextlib.contextmanager
    def _watching(self, program: Compiled) -> Iterator[None]:
        """The report and the trace are most wanted after a deadlock."""
        options = self._options
        if not options.stream_report and options.trace is None:
            yield
            return

        from hclopt.driver.run.stream_watch import StreamWatch
        from hclopt.driver.run.timeline import MOST_EVENTS

        watch = StreamWatch(is_tracing=options.trace is not None)
        program.watch, program.returns_on_failure = watch.attach, True
        try:
            yield
        finally:
            if options.stream_report:
                watch.show(self._supervisor.printer)
            if watch.timeline and options.trace is not None:
                files.write(options.trace, watch.timeline.text())
                if watch.timeline.is_full:
                    self._report(note(f"the trace holds only the first {MOST_EVENTS:,} events"))
