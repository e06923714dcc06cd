"""One input file: splits it if asked to, takes each part through the flow, and writes what they produce."""

import functools
import re
from collections.abc import Callable, Iterator

from hclopt.driver import flow
from hclopt.driver.task import Task
from hclopt.ir.context import open_context
from hclopt.reader import Source, intake, read
from hclopt.support import files
from hclopt.support.diagnostics import Diagnostic, HcloptError, LineLookup
from hclopt.support.files import Input
from hclopt.support.printer import Printer
from hclopt.support.supervisor import Supervisor


def drive(given: Input, task: Task, supervisor: Supervisor, make_observers: flow.MakeObservers) -> int:
    """Returns the exit status."""
    outputs, status = [], 0
    for source in _parts(intake.prepare(given), task.reading.split_marker, supervisor.printer.show):
        show = functools.partial(supervisor.printer.show, line_at=source.line_at)
        output, part_status = flow.attempt(source, task, supervisor, make_observers, show)
        outputs.append(output)
        status = max(status, part_status)
    # As with mlir-opt, the sound parts of a split file still print. A file is written only if all are sound.
    if status == 0 or (task.emitting.output == "-" and len(outputs) > 1):
        separator = f"{task.output_split_marker}\n" if task.output_split_marker else ""
        files.write(task.emitting.output, separator.encode().join(output.data for output in outputs))
        for path, data in (companion for output in outputs for companion in output.companions):
            files.write(path, data)
    return status


def explain_crash_in_reading(given: Input, task: Task, printer: Printer) -> bool:
    """Reads again, with a rehearsal of each step. Returns whether it has found and shown the fault."""
    from hclopt.reader.native import Malformed

    for source in _parts(intake.prepare(given), task.reading.split_marker, lambda *_: None):
        source.has_crashed = True
        try:
            with open_context(lambda _: None, task.reading.allow_unregistered_dialect):
                read(source, lambda _: None, mend=lambda _: False)
        except Malformed as error:
            for diagnostic in error.diagnostics:
                printer.show(source.locate(diagnostic), source.line_at)
            return True
        except HcloptError:
            continue
    return False


def _parts(given: Input, marker: str | None, show: Callable[[Diagnostic, LineLookup], None]) -> Iterator[Source]:
    """Each part is preceded by blanks, so that its lines and columns are those of the whole file."""
    whole = Source(*given)
    if not marker or whole.is_bytecode or whole.is_onnx or marker[:-2].encode() not in given.data:
        yield whole
        return
    data, start, spans = given.data, 0, []
    for stem in re.finditer(re.escape(marker[:-2].encode()), data):
        if not data.startswith(marker.encode(), stem.start()) or data[stem.end() + 2 : stem.end() + 3] == b"0":
            show(Diagnostic("near miss with file split marker", whole.position(stem.start()), "warning"), whole.line_at)
        elif stem.start() >= start:
            spans.append((start, stem.start()))
            start = stem.end() + 2
    for first, end in (*spans, (start, len(data))):
        _, line, column = whole.position(first)
        padded = b"\n" * (line - 1) + b" " * (column - 1) + data[first:end]
        yield Source(given.name, padded, start=(line, column) if first else (0, 0))
