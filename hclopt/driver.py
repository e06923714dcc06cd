"""One input: splits it if asked to, gives each part a job, and writes what they produce."""

import os
import re
from collections.abc import Callable, Iterator, Sequence

from hclopt.engine import resolve, tuning
from hclopt.engine.managers import Haste
from hclopt.ir.context import open_context
from hclopt.job import Job, Watcher
from hclopt.native.bindings import skip_op_classes
from hclopt.options import Options, PipelineRequest
from hclopt.reader import Source, intake
from hclopt.support import files
from hclopt.support.diagnostics import Diagnostic, HcloptError, Position, UsageError, show
from hclopt.support.files import Input

# Until the process ends: freeing a large module takes as long as a pass.
_last_job: list[Job] = []


def check_request(options: Options, flags: Sequence[str]) -> None:
    """Raises for what is wrong whatever the input. `flags` are offered for a misspelt pass."""
    skip_op_classes()
    for path in options.load:
        from hclopt.engine import plugins

        plugins.load_file(path)
    with open_context(show):
        if options.config.pipelines:
            resolve.definitions(options.config).check_names(flags)
        if not options.no_implicit_module:
            steps = resolve.requests(options.requests, options.config, flags)
            if not options.run_reproducer:
                tuning.apply(steps, options)
        for name in (*options.instruments.print_before, *options.instruments.print_after):
            if not resolve.exists(name):
                raise UsageError(f"cannot print the IR around '{name}': there is no such pass")
    to_terminal = options.output == "-" and options.output_dir is None and os.isatty(1)
    if options.emit in ("bytecode", "obj", "shared") and to_terminal:
        raise UsageError(f"--emit={options.emit} is binary and standard output is a terminal", help="add -o FILE")


def list_what_exists(options: Options, flags: Sequence[str]) -> int:
    from hclopt.engine import listing

    check_request(options._replace(requests=()), flags)
    with open_context(show):
        resolve.requests([PipelineRequest("flag", name) for name in options.config.pipelines], options.config)
        text = listing.pipelines(options.config) if options.list_pipelines else ""
        text += "" if options.list_passes is None else listing.passes(options.list_passes)
        text += listing.dialects() if options.show_dialects else ""
        text += listing.completion(options.completion, flags) if options.completion else ""
    files.write(options.output, text.encode())
    return 0


def drive(
    given: Input, options: Options, announce: Callable[[str], None], watchers: Callable[[], Sequence[Watcher]] = tuple
) -> int:
    """Returns the exit status."""
    prepare_process(options)
    given = intake.prepare(given)
    parts, outputs, status = list(_parts(given, options.split_marker)), [], 0
    for source in parts:
        _last_job[:] = [job := Job(source, options, announce, watchers())]
        output, job_status = attempt(job)
        outputs.append(output)
        status = max(status, job_status)
    # As with mlir-opt, the sound parts of a split file still print. A file is written only if all are.
    if status == 0 or (options.output == "-" and len(parts) > 1):
        separator = f"{options.output_split_marker}\n" if options.output_split_marker else ""
        files.write(options.output, separator.encode().join(outputs))
        if options.header:
            files.write(f"{os.path.splitext(options.output)[0]}.h", _last_job[0].header.encode())
    return status


def prepare_process(options: Options) -> None:
    if options.run or options.check_each:
        from hclopt.runtime import process

        process.prepare()


def attempt(job: Job) -> tuple[bytes, int]:
    """The job's output and exit status. All that it has to say has been said."""
    output, status = b"", 0
    try:
        with open_context(job.report, allow_unregistered=job.options.allow_unregistered_dialect):
            output = job.perform()
    except Haste:
        _last_job[:] = [careful := Job(job.source.afresh(), job.options, job.announce)]
        careful.may_hurry, careful.messages.already_shown = False, job.messages.shown
        careful.messages.listen = job.messages.listen
        return attempt(careful)
    except HcloptError as error:
        status = error.status
        for diagnostic in error.diagnostics:
            job.report(diagnostic)
    if (expectations := job.messages.expectations) and status != UsageError.status:
        expectations.finish()
        status = int(expectations.failed or job.messages.has_fatal_warnings)
    return output, status


def _parts(given: Input, marker: str | None) -> Iterator[Source]:
    """Each part is preceded by blanks, so that its lines and columns are those of the whole file."""
    whole = Source(*given)
    if not marker or whole.is_bytecode or marker[:-2].encode() not in given.data:
        yield whole
        return
    data, start = given.data, 0
    for found in re.finditer(re.escape(marker[:-2].encode()), data):
        line = data.count(b"\n", 0, found.start()) + 1
        if not data.startswith(marker.encode(), found.start()) or data[found.end() + 2 : found.end() + 3] == b"0":
            where = Position(given.name, line, found.start() - data.rfind(b"\n", 0, found.start()))
            show(Diagnostic("near miss with file split marker", where, "warning"), whole.line_at)
        elif found.start() >= start:
            yield _padded(given, start, found.start())
            start = found.end() + 2
    yield _padded(given, start, len(data))


def _padded(given: Input, start: int, end: int) -> Source:
    column = start - given.data.rfind(b"\n", 0, start) - 1
    lines = given.data.count(b"\n", 0, start)
    data = b"\n" * lines + b" " * column + given.data[start:end]
    return Source(given.name, data, start=(lines + 1, column + 1) if start else (0, 0))
