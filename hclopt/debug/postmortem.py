"""After a pass has crashed, runs the passes again one at a time, to name it and to write a reproducer."""

import contextlib
import os
import shlex
import tempfile
from collections.abc import Iterator
from typing import TYPE_CHECKING, BinaryIO

from hclopt.options import Instruments, Options
from hclopt.support import files
from hclopt.support.diagnostics import note, show
from hclopt.support.supervisor import Announce, Child, Ending

if TYPE_CHECKING:
    from hclopt.engine.tree import Step
    from hclopt.job import Job


def explain(ending: Ending, given: files.Input, options: Options) -> int:
    """Says how the job ended, unless it has, and returns the exit status."""
    path = None
    if ending.was_in_pass and not ending.timed_out:
        with files.scratch_file() as last, open(os.devnull, "wb") as silence:
            mute = {1: silence.fileno(), 2: silence.fileno()}
            again = Child(lambda announce: _replay(given, options, last, announce), options.timeout, mute).wait()
            if again.status == ending.status and again.was_in_pass:
                ending, path = again, _keep(files.contents(last), options.crash_reproducer)
    if not ending.is_explained:
        show(ending.obituary(given.name))
    if path:
        needed = ["--allow-unregistered-dialect"] * options.allow_unregistered_dialect
        needed += ["--no-implicit-module"] * options.no_implicit_module
        needed += [] if options.irdl_file is None else [f"--irdl-file={options.irdl_file}"]
        needed += [f"--load={each}" for each in options.load]
        show(note(f"to replay just that pass: {shlex.join(['hclopt', path, '--run-reproducer', *needed])}"))
    return ending.exit_status


def _keep(reproducer: bytes, path: str | None) -> str:
    if path is None:
        descriptor, path = tempfile.mkstemp(".mlir", "hclopt-crash-")
        os.close(descriptor)
    files.write(path, reproducer)
    return path


def _replay(given: files.Input, options: Options, last: BinaryIO, announce: Announce) -> int:
    from hclopt import driver
    from hclopt.job import Watcher

    class KeepLast(Watcher):
        @contextlib.contextmanager
        def around(self, job: "Job", step: "Step") -> Iterator[None]:
            last.seek(0)
            last.truncate()
            last.write(job.reproducer([step]))
            yield

    driver.check_request(options, ())
    plain = Instruments(verify_each=options.instruments.verify_each)
    harmless = options._replace(
        output=os.devnull, results=None, generate_reproducer=None, header=False, instruments=plain
    )
    return driver.drive(given, harmless, announce, lambda: [KeepLast()])
