"""`--reduce`: shrinks the input and the pipeline for as long as they fail in the same way."""

import importlib
import os
import pickle
import re
import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import BinaryIO, NamedTuple

from hclopt import debug, driver
from hclopt.debug import shrink
from hclopt.debug.check_each import BLAME
from hclopt.engine import tree
from hclopt.ir.context import is_valid, open_context
from hclopt.job import Job, Watcher
from hclopt.native.bindings import ir
from hclopt.options import Options, PipelineRequest
from hclopt.reader import Source, intake, resources
from hclopt.support import files
from hclopt.support.diagnostics import HcloptError, Position, count, note, show
from hclopt.support.supervisor import Announce, Child


class _Trial(NamedTuple):
    symptom: str
    """Empty if nothing went wrong."""
    steps: list[str]
    """The passes that were begun."""


def run(given: files.Input, options: Options, best_path: str, announce: Announce) -> int:
    """Keeps the best result so far in `best_path`."""
    announce("reducing")
    # Once here, not in every trial.
    for module in ("hclopt.runtime.jit", "hclopt.runtime.arguments") if options.run or options.check_each else ():
        importlib.import_module(module)
    _Reducer(given, options, best_path).reduce()
    return 0


def _gist(message: str) -> str:
    """Without the numbers and names that change as the input shrinks."""
    first = message.partition("\n")[0]
    return first.partition(BLAME)[0] + BLAME if BLAME in first else re.sub(r"%[\w#]+|\d+", "_", first)


class _Reducer:
    def __init__(self, given: files.Input, options: Options, best_path: str) -> None:
        self._name, self._text, self._best_path = given.name, intake.prepare(given).data, best_path
        self._options = options._replace(reduce=False, results=None, diff=False, timing=False)
        self._timeout = options.timeout
        self._rejected: set[bytes] = set()
        self._last_report = start = time.monotonic()
        self._symptom, self._steps = self._try(self._text, None)
        if not self._symptom:
            help = "to reduce a wrong result, add --check-each; to reduce a hang, add --timeout"
            raise HcloptError("this input does not fail, so there is nothing to reduce", Position(given.name), help)
        # A smaller program may well loop for ever.
        self._timeout = options.timeout or 2 + 10 * (time.monotonic() - start)
        self._options = self._options._replace(run_reproducer=False, start_at=None, stop_after=None, check_bounds=False)
        self._say(f"reducing while this holds: {self._symptom}")
        self._keep()

    def reduce(self) -> None:
        try:
            self._text = self._printed()
        except HcloptError:
            self._shrink_lines()
        else:
            self._shrink_valid_ir()
        self._keep()
        lines, passes = (
            count(self._text.count(b"\n"), "line"),
            f"{len(self._steps)} pass{'es' * (len(self._steps) != 1)}",
        )
        self._say(f"reduced to {lines} and {passes}; replay the output with --run-reproducer and the same flags")

    def _shrink_valid_ir(self) -> None:
        if self._try(self._text, self._steps).symptom != self._symptom:
            raise HcloptError(
                "the failure does not recur once the input is printed and read again", Position(self._name)
            )
        size = None
        while size != (size := (len(self._text), len(self._steps))):
            self._shrink_pipeline()
            for applies, edit in shrink.EDITS:
                depth = 1
                while self._shrink_ops(depth, applies, edit):
                    depth += 1

    def _shrink_pipeline(self) -> None:
        steps = self._steps

        def accepts_without(dropped: list[int]) -> bool:
            return self._accepts(self._text, [step for n, step in enumerate(steps) if n not in dropped])

        shrink.thin_out(range(len(steps)), accepts_without)

    def _shrink_ops(self, depth: int, applies: Callable[[ir.Operation], bool], edit: shrink.Edit) -> bool:
        """Returns whether there are ops this deep."""
        with open_context(lambda _: None, self._options.allow_unregistered_dialect):
            job = self._read(self._text)
            original, level = job.root, shrink.at_depth(job.root, depth)

            def accepts_without(numbers: list[int]) -> bool:
                job.root = original.clone(False).operation
                copies = shrink.at_depth(job.root, depth)
                for number in sorted(numbers, reverse=True):
                    edit(copies[number])
                return is_valid(job.root) and self._accepts(job.text(), self._steps)

            shrink.thin_out([number for number, op in enumerate(level) if applies(op)], accepts_without)
            return bool(level)

    def _shrink_lines(self) -> None:
        """For an input that cannot even be read."""
        size = None
        while size != (size := len(self._text)):
            lines = self._text.splitlines(keepends=True)

            def accepts_without(dropped: list[int], lines: list[bytes] = lines) -> bool:
                gone = set(dropped)
                return self._accepts(b"".join(line for n, line in enumerate(lines) if n not in gone), self._steps)

            shrink.thin_out(range(len(lines)), accepts_without)

    def _read(self, text: bytes) -> Job:
        quiet = self._options._replace(requests=(), quiet=True, verify_diagnostics=None, werror=False)
        job = Job(Source(self._name, text), quiet, lambda _: None)
        job.read()
        return job

    def _printed(self) -> bytes:
        with open_context(lambda _: None, self._options.allow_unregistered_dialect):
            return self._read(self._text).text()

    def _accepts(self, text: bytes, steps: list[str]) -> bool:
        key = text + ",".join(steps).encode()
        is_smaller = (len(steps), text.count(b"\n"), len(text)) < (
            len(self._steps),
            self._text.count(b"\n"),
            len(self._text),
        )
        if not is_smaller or key in self._rejected or self._try(text, steps).symptom != self._symptom:
            self._rejected.add(key)
            return False
        self._text, self._steps = text, steps
        self._keep()
        if time.monotonic() - self._last_report > 1:
            self._say(f"{count(text.count(10), 'line')} so far")
        return True

    def _keep(self) -> None:
        pipeline = f"builtin.module({','.join(self._steps)})"
        files.write(self._best_path, resources.reproducer(self._text, pipeline) if self._steps else self._text)

    def _say(self, message: str) -> None:
        self._last_report = time.monotonic()
        if not self._options.quiet:
            show(note(message))

    def _try(self, text: bytes, steps: Sequence[str] | None) -> _Trial:
        options = self._options
        if steps is not None:
            options = options._replace(
                requests=(PipelineRequest("pass-pipeline", f"builtin.module({','.join(steps)})"),)
            )

        def work(announce: Announce) -> int:
            driver.prepare_process(options)
            job = Job(Source(self._name, text), options, announce, [_Log(log), *debug.chosen_watchers(options)])
            job.messages.listen = lambda error: pickle.dump(("error", error.message), log)
            return driver.attempt(job)[1]

        with files.scratch_file() as log, open(os.devnull, "wb") as silence:
            ending = Child(work, self._timeout, {1: silence.fileno(), 2: silence.fileno()}).wait()
            size, events = log.tell(), []
            log.seek(0)
            while log.tell() < size:
                events.append(pickle.load(log))
        errors = [_gist(text) for kind, text in events if kind == "error"]
        symptom = ending.obituary(self._name).message if not ending.is_explained else errors[0] if errors else ""
        return _Trial(symptom, [text for kind, text in events if kind == "step"])


class _Log(Watcher):
    def __init__(self, file: BinaryIO) -> None:
        self._file = file

    def around(self, job: Job, step: tree.Step) -> AbstractContextManager[None]:
        pickle.dump(("step", str(step)), self._file)
        return super().around(job, step)
