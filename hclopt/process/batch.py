"""Many files in one call. MLIR is loaded once, and child processes take the files."""

import contextlib
import itertools
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import BinaryIO, NamedTuple

from hclopt.debug import postmortem
from hclopt.engine import registry
from hclopt.process import work
from hclopt.process.request import Request
from hclopt.support import files
from hclopt.support.diagnostics import HcloptError, UsageError, count, note
from hclopt.support.supervisor import Child, Supervisor

# A process costs more than a small file does, so one takes many. Yet the progress bar should move.
_MOST_IN_A_GROUP = 50

Group = list[int]
"""The numbers of the files that share a process."""


class _Running(NamedTuple):
    group: Group
    child: Child
    messages: BinaryIO
    ledger: BinaryIO
    """For each file that is done, a line with its exit status and the length of the messages so far."""

    def finished(self, wait_status: int) -> Iterator[tuple[int, int, bytes]]:
        """The number, exit status and messages of each file that needs no second try."""
        with self.messages, self.ledger:
            said, lines = files.contents(self.messages), files.contents(self.ledger).splitlines()
        if len(self.group) == 1:
            yield self.group[0], self.child.ending(wait_status).exit_status, said
            return
        start = 0
        for number, line in zip(self.group, lines, strict=False):
            status, end = map(int, line.split())
            yield number, status, said[start:end]
            start = end


def run(request: Request, supervisor: Supervisor) -> int:
    tasks = [
        request._replace(inputs=(path,), task=request.task.writing_to(target))
        for path, target in _targets(request).items()
    ]
    supervisor.announce(f"working on {count(len(tasks), 'file')}")
    most, is_quiet = request.jobs or os.cpu_count() or 1, request.task.messages.quiet
    waiting = _groups(tasks, most)[::-1]
    running: dict[int, _Running] = {}
    done: dict[int, bytes] = {}
    shown = failures = 0
    with _progress(len(tasks), supervisor.printer.is_on_terminal and not is_quiet) as advance:
        while waiting or running:
            while waiting and len(running) < most:
                started = _start(tasks, waiting.pop(), supervisor)
                running[started.child.pid] = started
            pid, wait_status = os.wait()
            ended = running.pop(pid)
            left = list(ended.group)
            for number, status, done[number] in ended.finished(wait_status):
                left.remove(number)
                failures += status != 0
                # Messages come in the order of the files, whatever order those end in.
                said = b""
                while shown in done:
                    said, shown = said + done.pop(shown), shown + 1
                advance(said.decode(errors="replace"))
            # The file at which a group crashed gets a process to itself, where that is explained.
            waiting += filter(None, [left[1:], left[:1]])
    if failures and not is_quiet:
        supervisor.printer.show(note(f"{failures} of {count(len(tasks), 'file')} failed"))
    return int(failures > 0)


def _groups(tasks: Sequence[Request], workers: int) -> list[Group]:
    def shares_a_process(task: Request) -> bool:
        # A user's pass may keep state, and the others need a process to end.
        options, has_users_code = task.debugging, registry.USERS or task.task.extensions.files
        is_simple = not (options.timeout or options.check_each or options.crash_reproducer or has_users_code)
        return is_simple and os.path.isfile(path := task.inputs[0]) and os.path.getsize(path) < files.LARGE_BYTES

    size = min(_MOST_IN_A_GROUP, -(-len(tasks) // workers))
    groups: list[Group] = []
    for shares, run in itertools.groupby(range(len(tasks)), lambda number: shares_a_process(tasks[number])):
        numbers, step = list(run), size if shares else 1
        groups += [numbers[start : start + step] for start in range(0, len(numbers), step)]
    return groups


def _start(tasks: Sequence[Request], group: Group, supervisor: Supervisor) -> _Running:
    messages, ledger = files.scratch_file(), files.scratch_file()

    def take_files(inner: Supervisor) -> int:
        if len(group) == 1:
            return _alone(tasks[group[0]], inner)
        for number in group:
            try:
                status = work.drive(_begin(tasks[number]), tasks[number], inner)
            except HcloptError as error:
                status = inner.printer.show_failure(error)
            sys.stderr.flush()
            ledger.write(b"%d %d\n" % (status, messages.tell()))
        return 0

    return _Running(group, supervisor.start(take_files, redirect={2: messages.fileno()}), messages, ledger)


def _begin(request: Request) -> files.Input:
    given = files.read(request.inputs[0])
    files.make_folder(os.path.dirname(request.task.emitting.output))
    return given


def _alone(request: Request, supervisor: Supervisor) -> int:
    given = _begin(request)
    ending = supervisor.start(lambda inner: work.drive(given, request, inner), request.debugging.timeout).wait()
    if ending.is_explained:
        return ending.exit_status
    return postmortem.explain(ending, given, request.task, request.debugging, supervisor, lambda: None)


def _targets(request: Request) -> dict[str, str]:
    """Each output keeps its input's path below the folder that all the inputs share."""
    paths = {os.path.abspath(path): path for path in request.inputs}
    if request.output_dir is None:
        return dict.fromkeys(paths.values(), os.devnull)
    shared = os.path.commonpath([os.path.dirname(path) for path in paths])
    sources = {os.path.realpath(path) for path in (*paths, *request.other_inputs)}
    owners: dict[str, str] = {}
    for full, path in paths.items():
        stem = os.path.splitext(os.path.relpath(full, shared))[0]
        target = os.path.join(request.output_dir, stem + request.task.emitting.form.suffix)
        if target in owners:
            raise UsageError(f"{owners[target]} and {path} would both be written to {target}")
        if os.path.realpath(target) in sources:
            raise UsageError(f"the output of {path} would overwrite the input {target}")
        owners[target] = path
    return {path: target for target, path in owners.items()}


@contextlib.contextmanager
def _progress(total: int, with_bar: bool) -> Iterator[Callable[[str], None]]:
    """Gives a function to call, with any messages, whenever a file is done."""
    if not with_bar:
        yield lambda said: print(said, end="", file=sys.stderr, flush=True)
        return

    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    console = Console(file=sys.stderr, soft_wrap=True)
    columns = (*Progress.get_default_columns()[1:2], MofNCompleteColumn())
    # The bar gets no thread of its own, since this process forks.
    with Progress(*columns, console=console, auto_refresh=False, transient=True, redirect_stderr=False) as bar:
        task = bar.add_task("", total=total)

        def advance(said: str) -> None:
            if said:
                console.out(said.rstrip("\n"), highlight=False)
            bar.update(task, advance=1, refresh=True)

        yield advance
