"""Chooses what to supervise: a listing, one file, many files or a reduction."""

import os
import signal

from hclopt.native import quick_start
from hclopt.process.request import Request
from hclopt.support import files, heap
from hclopt.support.diagnostics import Diagnostic
from hclopt.support.supervisor import Interrupted, Supervisor, Work

# About what lowering takes for each byte of text.
_MEMORY_PER_BYTE = 64


def launch(request: Request, supervisor: Supervisor) -> int:
    """Returns the exit status."""
    try:
        if request.only_lists or request.is_batch:
            return _supervise(lambda inner: _without_input(request, inner), request, "hclopt", supervisor)
        # A misspelt flag should not wait for the user to finish typing.
        is_typed = request.inputs == ("-",) and os.isatty(0)
        if is_typed and (status := _supervise(lambda _: 0, request, "hclopt", supervisor)):
            return status
        given = files.read(request.inputs[0])
        return (_reduce if request.debugging.reduce else _one_file)(given, request, supervisor)
    except Interrupted as stop:
        supervisor.printer.show(Diagnostic(f"interrupted while {stop.activity.description}"))
        # Dying of the same signal is what makes a calling shell loop stop too.
        signal.signal(stop.number, signal.SIG_DFL)
        signal.raise_signal(stop.number)
        return 1


def _set_up(request: Request) -> None:
    quick_start.load_bindings()

    from hclopt.process import work

    work.set_up(request)


def _supervise(work: Work, request: Request, name: str, supervisor: Supervisor) -> int:
    def set_up_and_work(inner: Supervisor) -> int:
        _set_up(request)
        return work(inner)

    ending = supervisor.start(set_up_and_work).wait()
    if not ending.is_explained:
        supervisor.printer.show(ending.crash_diagnostic(name))
    return ending.exit_status


def _without_input(request: Request, supervisor: Supervisor) -> int:
    from hclopt.process import work

    if request.only_lists:
        return work.list_what_exists(request, supervisor)

    from hclopt.process import batch

    return batch.run(request, supervisor)


def _one_file(given: files.Input, request: Request, supervisor: Supervisor) -> int:
    def drive(inner: Supervisor) -> int:
        _set_up(request)

        from hclopt.process import work

        return work.drive(given, request, inner)

    if given.is_large:
        heap.prefer_huge_pages(_MEMORY_PER_BYTE * len(given.data))
    ending = supervisor.start(drive, request.debugging.timeout).wait()
    if ending.is_explained and not (ending.status == 1 and request.debugging.crash_reproducer):
        return ending.exit_status

    from hclopt.debug import postmortem

    return postmortem.explain(ending, given, request.task, request.debugging, supervisor, lambda: _set_up(request))


def _reduce(given: files.Input, request: Request, supervisor: Supervisor) -> int:
    import tempfile

    def reduce(inner: Supervisor) -> int:
        from hclopt.debug.reduce import Reducer

        inner.announce("reducing")
        Reducer(given, request.task, request.debugging, best, inner).reduce()
        return 0

    with tempfile.TemporaryDirectory() as folder:
        best = os.path.join(folder, "best")
        try:
            return _supervise(reduce, request, given.name, supervisor)
        finally:
            # The best result so far is worth having after Ctrl-C too.
            if os.path.exists(best):
                files.write(request.task.emitting.output, files.read(best).data)
