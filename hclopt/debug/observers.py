"""`--diff`, `--timing` and `--save-temps`."""

import contextlib
import difflib
import os
import time
from collections.abc import Iterator

from hclopt.debug import SAVED_FILE
from hclopt.driver.steps import Observer
from hclopt.engine.tree import Step, short_name
from hclopt.native.op_counts import count_ops
from hclopt.native.print_flags import PrintFlags
from hclopt.reader.unit import Unit
from hclopt.support import files
from hclopt.support.ledger import Ledger
from hclopt.support.printer import Printer

_LINE_STYLES = {"+": "green", "-": "red", "@": "cyan"}


class Diff(Observer):
    def __init__(self, flags: PrintFlags, printer: Printer) -> None:
        self._flags, self._printer = flags, printer
        self._idle: list[str] = []

    def start(self, unit: Unit) -> None:
        self._lines = self._current(unit)

    def _current(self, unit: Unit) -> list[str]:
        return unit.text(self._flags).decode(errors="replace").splitlines()

    @contextlib.contextmanager
    def around(self, step: Step, unit: Unit) -> Iterator[None]:
        yield
        before, self._lines = self._lines, self._current(unit)
        if before == self._lines:
            self._idle.append(short_name(step))
            return
        self._name_idle_passes()
        changes = list(difflib.unified_diff(before, self._lines, lineterm=""))[2:]
        styled = [(f"{line}\n", _LINE_STYLES.get(line[0], "")) for line in changes]
        self._printer.draw([(f"=== {step}\n", "bold"), *styled])

    def finish(self, unit: Unit, succeeded: bool) -> None:
        self._name_idle_passes()

    def _name_idle_passes(self) -> None:
        if self._idle:
            self._printer.draw([(f"=== no change: {', '.join(self._idle)}\n", "dim")])
            self._idle = []


class Timing(Observer):
    def __init__(self, printer: Printer) -> None:
        self._printer = printer

    def start(self, unit: Unit) -> None:
        self._rows = [("(input)", 0.0, count_ops(unit.root).total())]

    @contextlib.contextmanager
    def around(self, step: Step, unit: Unit) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self._rows.append((short_name(step), time.perf_counter() - start, count_ops(unit.root).total()))

    def finish(self, unit: Unit, succeeded: bool) -> None:
        total = sum(seconds for _, seconds, _ in self._rows)
        rows = [*self._rows, ("(all passes)", total, self._rows[-1][2])]
        lines = [
            f"{1000 * seconds:10.1f} {seconds / (total or 1):6.0%} {ops:10}  {name}\n" for name, seconds, ops in rows
        ]
        self._printer.draw([(f"{'ms':>10} {'share':>6} {'ops after':>10}  pass\n", "bold"), ("".join(lines), "")])


class SaveTemps(Observer):
    """Each file holds the IR before a pass, and that pass as its reproducer. An earlier run's files go."""

    def __init__(self, folder: str) -> None:
        self._folder, self._ledger = folder, Ledger(folder)
        self._saved = 0

    def start(self, unit: Unit) -> None:
        files.make_folder(self._folder)
        earlier = list(filter(SAVED_FILE.fullmatch, sorted(os.listdir(self._folder))))
        for name in earlier:
            self._ledger.check(name)
        for name in earlier:
            self._ledger.remove(name)

    def _save(self, stem: str, data: bytes) -> None:
        name = f"{self._saved:03}-{stem}.mlir"
        files.write(*self._ledger.note(name, data))
        files.write(self._ledger.path(name), data)
        self._saved += 1

    @contextlib.contextmanager
    def around(self, step: Step, unit: Unit) -> Iterator[None]:
        self._save(f"before-{short_name(step)}", unit.reproducer([step]))
        yield

    def finish(self, unit: Unit, succeeded: bool) -> None:
        if succeeded:
            self._save("result", unit.text() + b"\n")
