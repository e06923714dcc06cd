"""Chooses what to supervise: a listing, one file, many files or a reduction. MLIR is imported only in children."""

import os
import signal
from collections.abc import Sequence

from hclopt.options import Options
from hclopt.support import files
from hclopt.support.diagnostics import Diagnostic, show
from hclopt.support.supervisor import Announce, Child, Ending, Interrupted

# About what lowering takes for each byte of text.
_MEMORY_PER_BYTE = 64


def launch(options: Options, flags: Sequence[str]) -> int:
    """Returns the exit status."""
    try:
        if options.only_lists or options.output_dir is not None:
            return _explained(Child(lambda announce: _without_input(options, flags, announce)).wait(), "hclopt")
        if options.inputs == ("-",) and os.isatty(0):
            # A misspelt flag should not wait for the user to finish typing.
            ending = Child(lambda _: _check(options, flags)).wait()
            if ending.status:
                return _explained(ending, "hclopt")
        given = files.read(options.inputs[0])
        if options.reduce:
            return _reduce(given, options, flags)
        return _one_file(given, options, flags)
    except Interrupted as stop:
        show(Diagnostic(f"interrupted while {stop.activity}"))
        # Dying of the same signal is what makes a calling shell loop stop too.
        signal.signal(stop.number, signal.SIG_DFL)
        signal.raise_signal(stop.number)
        return 1


def _explained(ending: Ending, name: str) -> int:
    if not ending.is_explained:
        show(ending.obituary(name))
    return ending.exit_status


def _check(options: Options, flags: Sequence[str]) -> int:
    from hclopt import driver

    driver.check_request(options, flags)
    return 0


def _without_input(options: Options, flags: Sequence[str], announce: Announce) -> int:
    from hclopt import driver

    if options.only_lists:
        return driver.list_what_exists(options, flags)

    from hclopt import batch

    driver.check_request(options, flags)
    return batch.run(options, announce)


def _one_file(given: files.Input, options: Options, flags: Sequence[str]) -> int:
    def work(announce: Announce) -> int:
        from hclopt import debug

        _check(options, flags)
        return debug.drive(given, options, announce)

    if given.is_large:
        from hclopt.support import heap

        heap.prefer_huge_pages(_MEMORY_PER_BYTE * len(given.data))
    ending = Child(work, options.timeout).wait()
    if ending.is_explained and not (ending.status == 1 and options.crash_reproducer):
        return ending.exit_status

    from hclopt.debug import postmortem

    return postmortem.explain(ending, given, options)


def _reduce(given: files.Input, options: Options, flags: Sequence[str]) -> int:
    import tempfile

    def work(announce: Announce) -> int:
        from hclopt.debug import reduce

        _check(options, flags)
        return reduce.run(given, options, best, announce)

    with tempfile.TemporaryDirectory() as folder:
        best = os.path.join(folder, "best")
        try:
            return _explained(Child(work).wait(), given.name)
        finally:
            # Also after Ctrl-C.
            if os.path.exists(best):
                files.write(options.output, files.read(best).data)
