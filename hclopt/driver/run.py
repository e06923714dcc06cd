"""`--run`: calls the entry function, and prints, saves or checks what it gives."""

import time

from hclopt.driver.messages import Messages
from hclopt.driver.profile import Profile
from hclopt.driver.task import Task
from hclopt.reader.unit import Unit
from hclopt.runtime import comparison, results
from hclopt.runtime.execution import Execution, Runner
from hclopt.support.diagnostics import Diagnostic, HcloptError
from hclopt.support.supervisor import Supervisor
from hclopt.targets.action import Action, Output, lowering_to_llvm


class Run(Action):
    def __init__(self, task: Task, messages: Messages, supervisor: Supervisor) -> None:
        self._options, self._invocation, self._code = task.running, task.invocation, task.code
        self._report, self._remarks, self._supervisor = messages.report, messages.remarks, supervisor
        self._is_profiled = task.passes.profile
        self._compiling_since = time.perf_counter()

    def prepare(self, unit: Unit) -> None:
        self._supervisor.announce("reading the arguments")
        paused = time.perf_counter()
        self._execution = Execution(unit.root, self._invocation)
        self._reference = None if self._options.expect is None else comparison.load(self._options.expect)
        self._compiling_since += time.perf_counter() - paused

    def lowering(self, unit: Unit) -> str:
        return lowering_to_llvm(unit)

    def finish(self, unit: Unit) -> Output:
        options, function = self._options, self._execution.entry
        runner = Runner(self._code, self._report, self._supervisor)
        profile = Profile(unit.root, unit.source, self._remarks) if self._is_profiled else None
        program = runner.compile(unit.module, self._execution, profile.symbols if profile else {})
        compiling = time.perf_counter() - self._compiling_since
        read_back = options.results is not None or options.expect is not None
        outcome = runner.call(program, self._execution, read_back, options.repeat or 1)
        if profile:
            profile.show(program.seconds, self._supervisor.printer)
        if options.repeat:
            self._report(results.timing(function.name, compiling, program.seconds))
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
