"""Many files in one call. MLIR is loaded once, and child processes take the files."""

import contextlib
import itertools
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import BinaryIO, NamedTuple

from hclopt import debug
from hclopt.debug import postmortem
from hclopt.engine import registry
from hclopt.options import Options
from hclopt.support import files
from hclopt.support.diagnostics import HcloptError, UsageError, count, note, show, show_failure, style
from hclopt.support.supervisor import Announce, Child

_SUFFIXES = {"mlir": ".mlir", "bytecode": ".mlirbc", "llvm": ".ll", "obj": ".o", "shared": ".so", "ptx": ".ptx"}


# A process costs more than a small file does, so one takes many. Yet the progress bar should move.
_MOST_IN_A_GROUP = 50

Group = list[int]
"""Files, by number."""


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


def run(options: Options, announce: Announce) -> int:
    tasks = [options._replace(inputs=(path,), output=target) for path, target in _targets(options).items()]
    announce(f"working on {count(len(tasks), 'file')}")
    most = options.jobs or os.cpu_count() or 1
    waiting = _groups(tasks, most)[::-1]
    running: dict[int, _Running] = {}
    done: dict[int, bytes] = {}
    shown = failures = 0
    with _progress(len(tasks), options.quiet) as advance:
        while waiting or running:
            while waiting and len(running) < most:
                started = _start(tasks, waiting.pop())
                running[started.child.pid] = started
            pid, wait_status = os.wait()
            ended = running.pop(pid)
            left = list(ended.group)
            for number, status, done[number] in ended.finished(wait_status):
                left.remove(number)
                failures += status != 0
                # In the order of the files, whatever order they end in.
                said = b""
                while shown in done:
                    said, shown = said + done.pop(shown), shown + 1
                advance(said.decode(errors="replace"))
            # The file at which a group crashed gets a process to itself, where that is explained.
            waiting += filter(None, [left[1:], left[:1]])
    if failures and not options.quiet:
        show(note(f"{failures} of {count(len(tasks), 'file')} failed"))
    return int(failures > 0)


def _groups(tasks: Sequence[Options], workers: int) -> list[Group]:
    def shares_a_process(task: Options) -> bool:
        # A user's pass may keep state, and the others need a process to end.
        is_simple = not (task.timeout or task.check_each or task.crash_reproducer or registry.USERS)
        return is_simple and os.path.isfile(path := task.inputs[0]) and os.path.getsize(path) < files.LARGE_BYTES

    size = min(_MOST_IN_A_GROUP, -(-len(tasks) // workers))
    found: list[Group] = []
    for shares, run in itertools.groupby(range(len(tasks)), lambda number: shares_a_process(tasks[number])):
        numbers, step = list(run), size if shares else 1
        found += [numbers[start : start + step] for start in range(0, len(numbers), step)]
    return found


def _start(tasks: Sequence[Options], group: Group) -> _Running:
    messages, ledger = files.scratch_file(), files.scratch_file()

    def work(announce: Announce) -> int:
        if len(group) == 1:
            return _one_file(tasks[group[0]])
        for number in group:
            status = _beside_others(tasks[number], announce)
            sys.stderr.flush()
            ledger.write(b"%d %d\n" % (status, messages.tell()))
        return 0

    return _Running(group, Child(work, redirect={2: messages.fileno()}), messages, ledger)


def _beside_others(options: Options, announce: Announce) -> int:
    try:
        given = files.read(options.inputs[0])
        files.make_folder(os.path.dirname(options.output))
        return debug.drive(given, options, announce)
    except HcloptError as error:
        return show_failure(error)


def _one_file(options: Options) -> int:
    given = files.read(options.inputs[0])
    files.make_folder(os.path.dirname(options.output))
    ending = Child(lambda announce: debug.drive(given, options, announce), options.timeout).wait()
    return ending.exit_status if ending.is_explained else postmortem.explain(ending, given, options)


def _targets(options: Options) -> dict[str, str]:
    """Each output keeps its input's path below the folder that all the inputs share."""
    paths = {os.path.abspath(path): path for path in options.inputs}
    shared = os.path.commonpath([os.path.dirname(path) for path in paths])
    sources = {os.path.realpath(path) for path in paths}
    owners: dict[str, str] = {}
    for full, path in paths.items():
        stem = os.path.splitext(os.path.relpath(full, shared))[0]
        target = os.path.join(options.output_dir or "", stem + _SUFFIXES[options.emit])
        if target in owners:
            raise UsageError(f"{owners[target]} and {path} would both be written to {target}")
        if os.path.realpath(target) in sources:
            raise UsageError(f"the output of {path} would overwrite the input {target}")
        owners[target] = path
    return {path: target for target, path in owners.items()}


@contextlib.contextmanager
def _progress(total: int, quiet: bool) -> Iterator[Callable[[str], None]]:
    """Gives a function to call, with any messages, whenever a file is done."""
    if quiet or style.form != "text" or not sys.stderr.isatty():
        yield lambda said: print(said, end="", file=sys.stderr, flush=True)
        return

    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    console = Console(file=sys.stderr, soft_wrap=True)
    columns = (*Progress.get_default_columns()[1:2], MofNCompleteColumn())
    # No thread of its own, since this process forks.
    with Progress(*columns, console=console, auto_refresh=False, transient=True, redirect_stderr=False) as bar:
        task = bar.add_task("", total=total)

        def advance(said: str) -> None:
            if said:
                console.out(said.rstrip("\n"), highlight=False)
            bar.update(task, advance=1, refresh=True)

        yield advance
