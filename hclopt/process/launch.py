"""Chooses what to supervise: a listing, one file, many files or a reduction."""

import functools
import os
from collections.abc import Callable, Iterable

from hclopt.engine.options import Extensions
from hclopt.native import quick_start
from hclopt.process.request import Request
from hclopt.support import files, heap
from hclopt.support.ending import Ending
from hclopt.support.printer import Printer
from hclopt.support.supervisor import Interrupted, Supervisor, Work

# About what lowering takes for each byte of text.
_MEMORY_PER_BYTE = 64

Sequel = Callable[[Ending], int]
"""Says how the work ended, unless it has, and returns the exit status. It can be pickled."""
HandOver = Callable[[Supervisor, Work, float | None, Sequel], None]
"""Does the work in this process, and leaves the sequel to another. Returns only if the work has not begun."""


def launch(request: Request, supervisor: Supervisor, hand_over: HandOver | None = None) -> int:
    """Returns the exit status."""
    try:
        if request.only_lists or request.is_batch:
            return _supervise(lambda inner: _without_input(request, inner), request, "hclopt", supervisor)
        # A misspelt flag should not wait for the user to finish typing.
        is_typed = request.inputs == ("-",) and os.isatty(0)
        if is_typed and (status := _supervise(lambda _: 0, request, "hclopt", supervisor)):
            return status
        given = files.read(request.inputs[0])
        if request.debugging.reduce:
            return _reduce(given, request, supervisor)
        return _one_file(given, request, supervisor, hand_over)
    except Interrupted as stop:
        return stop.end_process(supervisor.printer)


def loaded_among(names: Iterable[str], extensions: Extensions, supervisor: Supervisor) -> list[str]:
    """Which of the names are those of users' passes, asked of a child. What goes wrong there is told later."""

    def load(_: Supervisor) -> int:
        quick_start.load_bindings()

        from hclopt.engine import own_names
        from hclopt.extensions import loading
        from hclopt.ir.context import open_context

        loading.load(extensions)
        with open_context(lambda _: None):
            answer.write(" ".join(filter(own_names.is_loaded, names)).encode())
        return 0

    with files.scratch_file() as answer, open(os.devnull, "r+b") as silence:
        try:
            supervisor.start(load, redirect=dict.fromkeys((0, 1, 2), silence.fileno())).wait()
        except Interrupted as stop:
            supervisor.exit(stop.end_process(supervisor.printer))
        return files.contents(answer).decode().split()


def rehearse(request: Request) -> None:
    """Does one file's work without a child, to warm this process."""
    _set_up(request)

    from hclopt.process import work

    work.drive(files.read(request.inputs[0]), request, Supervisor(Printer()))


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

    work.show_notes(request, supervisor.printer)
    return batch.run(request, supervisor)


def _one_file(given: files.Input, request: Request, supervisor: Supervisor, hand_over: HandOver | None) -> int:
    def drive(inner: Supervisor) -> int:
        _set_up(request)

        from hclopt.process import work

        work.show_notes(request, inner.printer)
        return work.drive(given, request, inner)

    sequel = functools.partial(_conclude, given, request, supervisor)
    if given.is_large:
        heap.prefer_huge_pages(_MEMORY_PER_BYTE * len(given.data))
    elif hand_over and not request.debugging.crash_reproducer:
        hand_over(supervisor, drive, request.debugging.timeout, sequel)
    return sequel(supervisor.start(drive, request.debugging.timeout).wait())


def _conclude(given: files.Input, request: Request, supervisor: Supervisor, ending: Ending) -> int:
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
