"""Tries a candidate of `--reduce` in a child process, and tells how it fails."""

import contextlib
import importlib
import os
import pickle
import re
import time
from collections.abc import Iterator, Sequence
from typing import BinaryIO, NamedTuple

from hclopt.debug import DebugOptions, chosen_observers
from hclopt.debug.check_each import Miscompilation
from hclopt.driver import flow
from hclopt.driver.steps import Observer
from hclopt.driver.task import Task
from hclopt.engine.options import PassOptions, PassRequest
from hclopt.engine.tree import Step
from hclopt.reader import Source
from hclopt.reader.unit import Unit
from hclopt.support import files
from hclopt.support.diagnostics import Diagnostic, Report
from hclopt.support.supervisor import Supervisor


class Trial(NamedTuple):
    symptom: str
    """Empty if nothing went wrong."""
    steps: list[str]
    """The passes that were begun."""


class Trials:
    def __init__(self, name: str, task: Task, options: DebugOptions, supervisor: Supervisor) -> None:
        self._name, self._task, self._supervisor = name, task, supervisor
        self._options = options._replace(diff=False, timing=False)
        if task.run:
            importlib.import_module("hclopt.driver.run.compiled")  # Once here, rather than in every trial.

    def first(self, text: bytes) -> Trial:
        """Tries the passes as the user gave them."""
        start = time.monotonic()
        trial = self._try(text, self._task)
        # A smaller program may well loop for ever.
        self._options = self._options._replace(timeout=self._options.timeout or 2 + 10 * (time.monotonic() - start))
        return trial

    def again(self, text: bytes, steps: Sequence[str]) -> Trial:
        """The steps come from an earlier trial, so every flag that chooses or tunes passes has had its effect."""
        request, given = PassRequest("stored", f"builtin.module({','.join(steps)})"), self._task.passes
        passes = PassOptions((request,), given.config, given.meaning, instruments=given.instruments)
        return self._try(text, self._task._replace(passes=passes))

    def _try(self, text: bytes, task: Task) -> Trial:
        def work(supervisor: Supervisor) -> int:
            def observers(report: Report) -> list[Observer]:
                return [log, *chosen_observers(self._options, task, supervisor, report)]

            return flow.attempt(Source(self._name, text), task, supervisor, observers, log.diagnostic)[1]

        with files.scratch_file() as file, open(os.devnull, "wb") as silence:
            log = _Log(file)
            ending = self._supervisor.start(
                work, self._options.timeout, {1: silence.fileno(), 2: silence.fileno()}
            ).wait()
            trial = log.read()
        return trial if ending.is_explained else trial._replace(symptom=ending.crash_diagnostic(self._name).message)


class _Log(Observer):
    """Is written by the child as it goes, since it may crash, and read by its parent."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file

    @contextlib.contextmanager
    def around(self, step: Step, unit: Unit) -> Iterator[None]:
        pickle.dump(("step", str(step)), self._file)
        try:
            yield
        except Miscompilation as error:
            pickle.dump(("symptom", error.blame), self._file)
            raise

    def diagnostic(self, diagnostic: Diagnostic) -> None:
        if diagnostic.severity == "error":
            # Numbers and the names of values change as the input shrinks.
            pickle.dump(("symptom", re.sub(r"%[\w#]+|\d+", "_", diagnostic.message.partition("\n")[0])), self._file)

    def read(self) -> Trial:
        size, events = self._file.tell(), []
        self._file.seek(0)
        while self._file.tell() < size:
            events.append(pickle.load(self._file))
        symptom = next((text for kind, text in events if kind == "symptom"), "")
        return Trial(symptom, [text for kind, text in events if kind == "step"])
