"""Reading IR and running pipelines on it."""

from __future__ import annotations

import contextlib
import os
import threading
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from hclopt.engine import config as configuration
from hclopt.engine import resolve
from hclopt.ir.context import entered, new_context
from hclopt.job import Job
from hclopt.native.bindings import ir
from hclopt.options import Instruments, Options, PipelineRequest
from hclopt.reader import Source, intake
from hclopt.support import files
from hclopt.support.diagnostics import Diagnostic, HcloptError, UsageError

if TYPE_CHECKING:
    from hclopt.api.kernel import Kernel

# Some of MLIR's answers come only on descriptor 2, which all threads share.
_one_at_a_time = threading.RLock()
_OPTIONS = Options(instruments=Instruments(on_one_core=True))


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
    options = _OPTIONS._replace(repair=repair, allow_unregistered_dialect=allow_unregistered)
    job, context = Job(Source(*intake.prepare(given)), options, lambda _: None), new_context(allow_unregistered)
    with _working(context, job) as said:
        job.read()
    return Module(context, job, said)


@contextlib.contextmanager
def _working(context: ir.Context, job: Job) -> Iterator[list[Diagnostic]]:
    """Gathers what the job says, and raises its errors with positions in the user's file."""
    said: list[Diagnostic] = []
    job.messages.sink = said.append
    try:
        with _one_at_a_time, entered(context, job.report):
            yield said
    except RecursionError:
        raise HcloptError("the IR is nested too deeply for this thread's recursion limit") from None
    except HcloptError as error:
        said.clear()
        for diagnostic in error.diagnostics:
            job.report(diagnostic)
        raise HcloptError(said) from error.__cause__


class Module:
    """Valid IR. It never changes: a pipeline gives a new one. `str` gives its text."""

    def __init__(self, context: ir.Context, job: Job, diagnostics: Sequence[Diagnostic]) -> None:
        """Internal: use `read` or `parse`."""
        self._context, self._job = context, job
        self.diagnostics: tuple[Diagnostic, ...] = tuple(diagnostics)
        """The warnings, remarks and notes of the step that made it."""

    def __str__(self) -> str:
        with _working(self._context, self._job):
            return self._job.text().decode(errors="replace")

    def _continued(self, options: Options) -> Job:
        with _working(self._context, self._job):
            return self._job.continued(options)

    def run_pipeline(self, pipeline: str, *, config: str | os.PathLike[str] | None = None) -> Module:
        """Applies `--pipeline` text. `config` is a file with pipelines of your own; none is sought by default."""
        defined = configuration.Config() if config is None else configuration.find(os.fspath(config))
        with _working(self._context, self._job):
            resolve.definitions(defined).check_names(())
        job = self._continued(_OPTIONS._replace(requests=(PipelineRequest("pipeline", pipeline),), config=defined))
        with _working(self._context, job) as said:
            job.run_passes(lower=False)
        return Module(self._context, job, said)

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
        job = self._continued(_OPTIONS._replace(requests=(PipelineRequest("pipeline", pipeline),)))
        with _working(self._context, job) as said:
            function = entries.select(job.root, entry)
            job.run_passes(lower=True)
            program = jit.Program(
                job.module, function, opt_level, None, [os.fspath(each) for each in shared_libs], lambda _: None
            )
        return Kernel(program, function, job.source.locate, said)
