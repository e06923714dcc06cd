"""Calls the entry function of a module, in a supervised process that exists to do so."""

from collections.abc import Mapping
from typing import NamedTuple, NoReturn

from hclopt.native.bindings import ir
from hclopt.runtime import arguments, entry, jit, llvm_target, process
from hclopt.runtime.elements import Array
from hclopt.runtime.options import CodeOptions, Invocation
from hclopt.runtime.results import Outcome
from hclopt.runtime.slots import Entry
from hclopt.support.diagnostics import Diagnostic, HcloptError, Report
from hclopt.support.supervisor import Supervisor


class Execution(NamedTuple):
    entry: Entry
    values: list[Array]

    @staticmethod
    def of(
        root: ir.Operation, invocation: Invocation, or_random: bool = False, is_interpreted: bool = False
    ) -> "Execution":
        """Has to come before any pass, because lowering erases shapes and signedness."""
        function = entry.select(root, invocation.entry, is_interpreted=is_interpreted)
        texts = invocation.arguments or (("random",) * len(function.arguments) if or_random else ())
        return Execution(function, arguments.read(texts, function))


class Runner:
    """Compiled code cannot be unwound, so whatever stops it ends the process."""

    def __init__(self, code: CodeOptions, report: Report, supervisor: Supervisor) -> None:
        self._code, self._report, self._supervisor = code, report, supervisor

    def compile(
        self, lowered: ir.Module, execution: Execution, symbols: Mapping[str, Array] | None = None
    ) -> jit.Program:
        """Uses up the module."""
        self._supervisor.announce("compiling the program")
        code = self._code
        with llvm_target.reporting_fatal_errors(self._report, self._supervisor):
            options = (code.opt_level, code.target_cpu, code.shared_libs)
            return jit.Program(lowered, execution.entry, *options, self._fail, symbols, code.perf_map)

    def call(
        self, program: jit.Program, execution: Execution, read_back: bool, times: int = 1, is_last: bool = True
    ) -> Outcome:
        """The outcome of the first call. With `read_back` it is needed, so the program may not end by `exit`."""
        self._supervisor.announce(f"running @{execution.entry.name}", "program")
        program.on_warning = self._report
        program.catch_exit(lambda status: self._exited(status, program, execution.entry, read_back))
        outcome = program.call(execution.values, read_back)
        program.on_warning, program.watch = (lambda _: None), (lambda _: None)
        for _ in range(times - 1):
            program.call(execution.values)
        if is_last:
            program.destroy(has_returned=True)
        process.check_printed()
        return outcome

    def _exited(self, status: int, program: jit.Program, function: Entry, needs_outcome: bool) -> NoReturn:
        program.destroy(has_returned=False)
        if status or needs_outcome:
            self._fail(Diagnostic(f"exited with status {status} while running @{function.name}", function.position))
        try:
            process.check_printed()
        except HcloptError as error:
            self._fail(error.diagnostics[0])
        self._supervisor.exit(0)

    def _fail(self, failure: Diagnostic) -> NoReturn:
        self._report(failure)
        self._supervisor.exit(1)
