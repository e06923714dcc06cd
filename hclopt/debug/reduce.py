"""`--reduce`: shrinks the input and the pipeline for as long as they fail in the same way."""

import time
from collections.abc import Callable

from hclopt.debug import DebugOptions, shrink
from hclopt.debug.trials import Trials
from hclopt.driver import reading
from hclopt.driver.task import Task
from hclopt.engine.options import PassOptions
from hclopt.ir.context import is_valid, open_context
from hclopt.native.bindings import ir
from hclopt.reader import Source, intake, resources
from hclopt.reader.unit import Unit
from hclopt.support import files
from hclopt.support.diagnostics import HcloptError, Position, count, note
from hclopt.support.supervisor import Supervisor


class Reducer:
    """Keeps the best result so far in `best_path`."""

    def __init__(
        self, given: files.Input, task: Task, options: DebugOptions, best_path: str, supervisor: Supervisor
    ) -> None:
        self._name, self._text, self._best_path = given.name, intake.prepare(given).data, best_path
        self._task, self._printer = task, supervisor.printer
        self._trials = Trials(given.name, task, options, supervisor)
        self._rejected: set[bytes] = set()
        self._last_report = time.monotonic()
        self._symptom, self._steps = self._trials.first(self._text)
        if not self._symptom:
            help = "to reduce a wrong result, add --check-each; to reduce a hang, add --timeout"
            raise HcloptError("this input does not fail, so there is nothing to reduce", Position(given.name), help)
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
        lines = count(self._text.count(b"\n"), "line")
        passes = "1 pass" if len(self._steps) == 1 else f"{len(self._steps)} passes"
        self._say(f"reduced to {lines} and {passes}; replay the output with --run-reproducer and the same flags")

    def _shrink_valid_ir(self) -> None:
        if self._trials.again(self._text, self._steps).symptom != self._symptom:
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
        with open_context(lambda _: None, self._task.reading.allow_unregistered_dialect):
            unit = self._read(self._text)
            original, level = unit.root, shrink.at_depth(unit.root, depth)

            def accepts_without(numbers: list[int]) -> bool:
                unit.root = original.clone(False).operation
                copies = shrink.at_depth(unit.root, depth)
                for number in sorted(numbers, reverse=True):
                    edit(copies[number])
                return is_valid(unit.root) and self._accepts(unit.text(), self._steps)

            shrink.thin_out([number for number, op in enumerate(level) if applies(op)], accepts_without)
            return bool(level)

    def _shrink_lines(self) -> None:
        """Shrinks an input that cannot even be read."""
        size = None
        while size != (size := len(self._text)):
            lines = self._text.splitlines(keepends=True)

            def accepts_without(dropped: list[int], lines: list[bytes] = lines) -> bool:
                gone = set(dropped)
                return self._accepts(b"".join(line for n, line in enumerate(lines) if n not in gone), self._steps)

            shrink.thin_out(range(len(lines)), accepts_without)

    def _read(self, text: bytes) -> Unit:
        task = Task(self._task.reading, PassOptions())
        return reading.load(Source(self._name, text), task, lambda _: None, task.compiles)[0]

    def _printed(self) -> bytes:
        with open_context(lambda _: None, self._task.reading.allow_unregistered_dialect):
            return self._read(self._text).text()

    def _accepts(self, text: bytes, steps: list[str]) -> bool:
        key = text + ",".join(steps).encode()
        is_smaller = _size(text, steps) < _size(self._text, self._steps)
        if not is_smaller or key in self._rejected or self._trials.again(text, steps).symptom != self._symptom:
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
        if not self._task.messages.quiet:
            self._printer.show(note(message))


def _size(text: bytes, steps: list[str]) -> tuple[int, int, int]:
    return len(steps), text.count(b"\n"), len(text)
