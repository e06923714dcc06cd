"""`--diff`, `--timing` and `--save-temps`."""

import contextlib
import difflib
import os
import time
from collections.abc import Iterator

from hclopt.engine import tree
from hclopt.ir.inventory import count_ops
from hclopt.job import Job, Watcher
from hclopt.support import files
from hclopt.support.diagnostics import draw

_LINE_STYLES = {"+": "green", "-": "red", "@": "cyan"}


def short_name(step: tree.Step) -> str:
    return "+".join(call.name for call in tree.calls([step]))


class Diff(Watcher):
    def start(self, job: Job) -> None:
        self._lines = self._current(job)
        self._idle: list[str] = []

    def _current(self, job: Job) -> list[str]:
        return job.text(job.options.printing).decode(errors="replace").splitlines()

    @contextlib.contextmanager
    def around(self, job: Job, step: tree.Step) -> Iterator[None]:
        yield
        before, self._lines = self._lines, self._current(job)
        if before == self._lines:
            self._idle.append(short_name(step))
            return
        self.finish(job)
        changes = list(difflib.unified_diff(before, self._lines, lineterm=""))[2:]
        draw([(f"=== {step}\n", "bold"), *((f"{line}\n", _LINE_STYLES.get(line[0], "")) for line in changes)])

    def finish(self, job: Job) -> None:
        if self._idle:
            draw([(f"=== no change: {', '.join(self._idle)}\n", "dim")])
            self._idle = []


class Timing(Watcher):
    def start(self, job: Job) -> None:
        self._rows = [("(input)", 0.0, count_ops(job.root).total())]

    @contextlib.contextmanager
    def around(self, job: Job, step: tree.Step) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self._rows.append((short_name(step), time.perf_counter() - start, count_ops(job.root).total()))

    def finish(self, job: Job) -> None:
        total = sum(seconds for _, seconds, _ in self._rows)
        rows = [*self._rows, ("(all passes)", total, self._rows[-1][2])]
        lines = [
            f"{1000 * seconds:10.1f} {seconds / (total or 1):6.0%} {ops:10}  {name}\n" for name, seconds, ops in rows
        ]
        draw([(f"{'ms':>10} {'share':>6} {'ops after':>10}  pass\n", "bold"), *((line, "") for line in lines)])


class SaveTemps(Watcher):
    """Each file holds the IR before a pass, and that pass as its reproducer."""

    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._saved = 0
        self._is_sound = True

    def start(self, job: Job) -> None:
        files.make_folder(self._folder)

    def _save(self, name: str, data: bytes) -> None:
        files.write(os.path.join(self._folder, f"{self._saved:03}-{name}.mlir"), data)
        self._saved += 1

    @contextlib.contextmanager
    def around(self, job: Job, step: tree.Step) -> Iterator[None]:
        self._save(f"before-{short_name(step)}", job.reproducer([step]))
        self._is_sound = False
        yield
        self._is_sound = True

    def finish(self, job: Job) -> None:
        if self._is_sound:
            self._save("result", job.text() + b"\n")
