"""After a crash, does the work again in small steps: to find the line that was being read, or to name the pass."""

import contextlib
import os
import shlex
import signal
import tempfile
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, BinaryIO

from hclopt.debug import DebugOptions
from hclopt.driver.task import Task
from hclopt.engine.options import Instruments
from hclopt.runtime.options import RunOptions
from hclopt.support import files
from hclopt.support.diagnostics import note
from hclopt.support.ending import Ending
from hclopt.support.supervisor import Supervisor

if TYPE_CHECKING:
    from hclopt.engine.tree import Step
    from hclopt.reader.unit import Unit


def explain(
    ending: Ending,
    given: files.Input,
    task: Task,
    options: DebugOptions,
    supervisor: Supervisor,
    set_up: Callable[[], None],
) -> int:
    """Says how the work ended, unless it has, and returns the exit status. `set_up` readies a fresh child."""

    def replay(inner: Supervisor) -> int:
        set_up()
        return _replay(given, task, last, inner)

    def read_again(inner: Supervisor) -> int:
        set_up()

        from hclopt.driver import parts

        return 0 if parts.explain_crash_in_reading(given, task, inner.printer) else 1

    # An input too large for memory is not malformed.
    is_fault = not ending.is_explained and not ending.timed_out and ending.status != -signal.SIGKILL
    if (
        ending.activity.kind == "reading"
        and is_fault
        and supervisor.start(read_again, options.timeout).wait().status == 0
    ):
        return 1
    path = None
    if ending.activity.kind == "pass" and not ending.timed_out:
        with files.scratch_file() as last, open(os.devnull, "wb") as silence:
            again = supervisor.start(replay, options.timeout, {1: silence.fileno(), 2: silence.fileno()}).wait()
            if again.status == ending.status and again.activity.kind == "pass":
                ending, path = again, _keep(files.contents(last), options.crash_reproducer)
    if not ending.is_explained:
        supervisor.printer.show(ending.crash_diagnostic(given.name))
    if path:
        command = shlex.join(["hclopt", path, "--run-reproducer", *task.flags_for_replay])
        supervisor.printer.show(note(f"to replay just that pass: {command}"))
    return ending.exit_status


def _keep(reproducer: bytes, path: str | None) -> str:
    if path is None:
        descriptor, path = tempfile.mkstemp(".mlir", "hclopt-crash-")
        os.close(descriptor)
    files.write(path, reproducer)
    return path


def _replay(given: files.Input, task: Task, last: BinaryIO, supervisor: Supervisor) -> int:
    from hclopt.driver import parts
    from hclopt.driver.steps import Observer

    class KeepLast(Observer):
        @contextlib.contextmanager
        def around(self, step: "Step", unit: "Unit") -> Iterator[None]:
            last.seek(0)
            last.truncate()
            last.write(unit.reproducer([step]))
            yield

        def finish(self, unit: "Unit", succeeded: bool) -> None:
            # Going on would run the program or write its files.
            if succeeded and task.reading.split_marker is None:
                supervisor.exit(0)

    plain = Instruments(verify_each=task.passes.instruments.verify_each)
    harmless = task.writing_to(os.devnull)._replace(
        passes=task.passes._replace(instruments=plain), running=RunOptions(), generate_reproducer=None
    )
    return parts.drive(given, harmless, supervisor, lambda _: [KeepLast()])
