"""Reading IR and running pipelines on it."""

from __future__ import annotations

import contextlib
import os
import threading
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from hclopt.driver import reading
from hclopt.driver.messages import Messages
from hclopt.driver.steps import StepRunner
from hclopt.driver.task import MessageOptions, ReadOptions, Task
from hclopt.engine import config as configuration
from hclopt.engine import definitions, own_names, plan
from hclopt.engine.options import PassOptions, PassRequest
from hclopt.ir.context import entered, new_context
from hclopt.native import plugins
from hclopt.native.bindings import ir
from hclopt.reader import Source, intake
from hclopt.reader.unit import Unit
from hclopt.support import files
from hclopt.support.diagnostics import Diagnostic, HcloptError, Report, UsageError
from hclopt.support.printer import Printer
from hclopt.support.supervisor import Supervisor
from hclopt.targets.action import lowering_for_run

if TYPE_CHECKING:
    from hclopt.api.kernel import Kernel

# Some of MLIR's answers come only on descriptor 2, which all threads share.
one_at_a_time = threading.RLock()


def read(path: str | os.PathLike[str], *, repair: bool = False, allow_unregistered_dialects: bool = False) -> Module:
    """Reads a file of MLIR text or bytecode, as the command does."""
    return _read(files.read(os.fspath(path)), repair, allow_unregistered_dialects)


def parse(
    text: str | bytes, *, name: str = "<string>", repair: bool = False, allow_unregistered_dialects: bool = False
) -> Module:
    """Reads MLIR text or bytecode. `name` stands for the file in messages."""
    data = text.encode(errors="surrogateescape") if isinstance(text, str) else text
    return _read(files.Input(name, data), repair, allow_unregistered_dialects)


def _read(given: files.Input, repair: bool, allow_unregistered: bool) -> Module:
    source, context = Source(*intake.prepare(given)), new_context(allow_unregistered)
    with _working(context, source) as (report, said):
        unit, _ = reading.load(source, Task(ReadOptions(repair=repair)), report, compiles=not allow_unregistered)
    return Module(context, unit, said)


@contextlib.contextmanager
def _working(context: ir.Context, source: Source) -> Iterator[tuple[Report, list[Diagnostic]]]:
    """Gives a way to report, and the list that it fills. Errors are raised with positions in the user's file."""
    said: list[Diagnostic] = []
    report = Messages(source, MessageOptions(), said.append).report
    try:
        with one_at_a_time, entered(context, report):
            plugins.offer_dialects(context)
            yield report, said
    except RecursionError:
        raise HcloptError("the IR is nested too deeply for this thread's recursion limit") from None
    except HcloptError as error:
        said.clear()
        for diagnostic in error.diagnostics:
            report(diagnostic)
        raise HcloptError(said) from error.__cause__


def _run(pipeline: str, config: configuration.Config, unit: Unit, report: Report, will_execute: bool = False) -> None:
    definitions.check_names(config)
    options = PassOptions((PassRequest("pipeline", pipeline),), config)
    for note in own_names.notes(options):
        report(note)
    runner = StepRunner(unit, report, Supervisor(Printer()))
    runner.run(plan.instrumented(plan.make(options), options, will_execute))
    if will_execute:
        runner.lower(lowering_for_run(unit))


class Module:
    """Valid IR. It never changes: a pipeline gives a new one. `str` gives its text."""

    def __init__(self, context: ir.Context, unit: Unit, diagnostics: Sequence[Diagnostic]) -> None:
        """Internal: use `read` or `parse`."""
        self._context, self._unit = context, unit
        self.diagnostics: tuple[Diagnostic, ...] = tuple(diagnostics)
        """The warnings, remarks and notes of the step that made it."""

    def __str__(self) -> str:
        with _working(self._context, self._unit.source):
            return self._unit.text().decode(errors="replace")

    def run_pipeline(self, pipeline: str, *, config: str | os.PathLike[str] | None = None) -> Module:
        """Applies `--pipeline` text. `config` is a file with pipelines of your own; none is sought by default."""
        defined = configuration.Config() if config is None else configuration.find(os.fspath(config))
        with _working(self._context, self._unit.source) as (report, said):
            _run(pipeline, defined, unit := self._unit.clone(), report)
        return Module(self._context, unit, said)

    def compile(
        self,
        entry: str | None = None,
        *,
        pipeline: str = "",
        opt_level: int = 2,
        shared_libs: Sequence[str | os.PathLike[str]] = (),
    ) -> Kernel:
        """Compiles one function for this machine: after `pipeline`, and `lower-llvm` if that is still needed.

        `entry` is chosen as `--entry` is. The signature is read before `pipeline` runs.
        """
        from hclopt.api.kernel import Kernel
        from hclopt.runtime import entry as entries
        from hclopt.runtime import jit

        if opt_level not in range(4):
            raise UsageError(f"opt_level must be from 0 to 3, not {opt_level}")
        with _working(self._context, self._unit.source) as (report, said):
            unit = self._unit.clone()
            function = entries.select(unit.root, entry, for_python=True)
            _run(pipeline, configuration.Config(), unit, report, will_execute=True)
            libraries = [os.fspath(each) for each in shared_libs]
            program = jit.Program(unit.module, function, opt_level, None, libraries, lambda _: None, is_guest=True)
        return Kernel(program, function, unit.source.locate, said)
