"""Many files in one call. MLIR is loaded once, and each file gets a child process of its own."""

import contextlib
import os
import sys
from collections.abc import Callable, Iterator
from typing import BinaryIO, NamedTuple

from hclopt import debug, files
from hclopt.debug import postmortem
from hclopt.diagnostics import UsageError, count, note, show, style
from hclopt.options import Options
from hclopt.supervisor import Announce, Child

_SUFFIXES = {"mlir": ".mlir", "bytecode": ".mlirbc", "llvm": ".ll", "obj": ".o", "shared": ".so", "ptx": ".ptx"}


class _Running(NamedTuple):
    number: int
    child: Child
    messages: BinaryIO


def run(options: Options, announce: Announce) -> int:
    tasks = [options._replace(inputs=(path,), output=target) for path, target in _targets(options).items()]
    announce(f"working on {count(len(tasks), 'file')}")
    waiting, most = list(enumerate(tasks))[::-1], options.jobs or os.cpu_count() or 1
    running: dict[int, _Running] = {}
    done: dict[int, bytes] = {}
    shown = failures = 0
    with _progress(len(tasks), options.quiet) as advance:
        while waiting or running:
            while waiting and len(running) < most:
                number, task = waiting.pop()
                messages = files.scratch_file()
                child = Child(lambda _, task=task: _one_file(task), redirect={2: messages.fileno()})  # type: ignore[misc]
                running[child.pid] = _Running(number, child, messages)
            pid, status = os.wait()
            number, child, messages = running.pop(pid)
            failures += child.ending(status).exit_status != 0
            with messages:
                done[number] = files.contents(messages)
            # In the order of the files, whatever order they end in.
            said = b""
            while shown in done:
                said, shown = said + done.pop(shown), shown + 1
            advance(said.decode(errors="replace"))
    if failures and not options.quiet:
        show(note(f"{failures} of {count(len(tasks), 'file')} failed"))
    return int(failures > 0)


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
