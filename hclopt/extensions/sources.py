"""Joins a user's files and all that they include into one text: both what is built, and its key in the cache."""

import bisect
import os
import re
from collections.abc import Sequence
from typing import NamedTuple

from hclopt.extensions import toolchain
from hclopt.support import files
from hclopt.support.diagnostics import Diagnostic, HcloptError, Position, Severity

# Comments, code and strings are matched only to be passed over.
_INCLUDE = re.compile(rb'//.*|/\*(?s:.*?)\*/|\[\{(?s:.*?)\}\]|#?\binclude\s*"(?P<name>[^"\n]+)"|"(?:\\.|[^"\\\n])*"')
_MOST_DEPTH = 200


class _Stretch(NamedTuple):
    joined_line: int
    start: Position


class Sources:
    """A file is taken once, however often it is named. MLIR's own files are left for its tools to include."""

    def __init__(self, paths: Sequence[str], include_folders: Sequence[str]) -> None:
        self.first = next(iter(paths), "")
        self._include_folders = include_folders
        self._contents: dict[str, bytes] = {}
        self._taken: set[str] = set()
        self._pieces: list[bytes] = []
        self._stretches: list[_Stretch] = []
        self._next_line = 1
        self.others: dict[str, Sources] = {}
        """The TableGen that PDLL includes, by the name that the joined text has for it."""
        for path in paths:
            self._take(path, 0)
        self.text = b"".join(self._pieces)

    def diagnostic(self, message: str, line: int, column: int = 1, severity: Severity = "error") -> Diagnostic:
        """At a place in the joined text. Line 0 stands for the first file as a whole."""
        if line < 1:
            return Diagnostic(message, Position(self.first), severity)
        joined_line, start = self._stretches[bisect.bisect(self._stretches, line, key=lambda each: each[0]) - 1]
        lines = self._contents[start.file].splitlines() or [b""]
        number = min(start.line + line - joined_line, len(lines))
        where = Position(start.file, number, column + (start.column - 1 if line == joined_line else 0))
        return Diagnostic(message, where, severity, source_line=lines[number - 1])

    def _take(self, path: str, depth: int) -> None:
        if (identity := os.path.realpath(path)) in self._taken:
            return
        if depth > _MOST_DEPTH:
            raise HcloptError(f"includes are nested more than {_MOST_DEPTH} deep", Position(path))
        self._taken.add(identity)
        text = self._contents[path] = re.sub(rb"\r\n?", b"\n", files.as_utf8(path, files.read(path).data))
        start = 0
        for match in _INCLUDE.finditer(text):
            if not (match["name"] and (included := self._find(os.fsdecode(match["name"]), path))):
                continue
            if path.lower().endswith(".pdll") and not included.lower().endswith(".pdll"):
                self.others[alias := f"{len(self.others)}.td"] = Sources([included], self._include_folders)
                self._copy(path, start, match.start(), f'#include "{alias}"'.encode())
            else:
                self._copy(path, start, match.start())
                self._take(included, depth + 1)
            start = match.end()
        self._copy(path, start, len(text))

    def _copy(self, path: str, start: int, end: int, tail: bytes = b"") -> None:
        text = self._contents[path]
        where = Position(path, text.count(b"\n", 0, start) + 1, start - text.rfind(b"\n", 0, start))
        self._stretches.append(_Stretch(self._next_line, where))
        self._pieces.append(text[start:end] + tail + b"\n")
        self._next_line += self._pieces[-1].count(b"\n")

    def _find(self, name: str, includer: str) -> str | None:
        """None for a file of MLIR's, and for one that is nowhere."""
        if "\0" in name or (name.startswith(("mlir/", "llvm/")) and toolchain.installed("include", name)):
            return None
        folders = [os.path.dirname(includer), *self._include_folders, *_roots(name, includer)]
        paths = (os.path.join(folder, name) for folder in folders)
        return next((path for path in paths if os.path.isfile(path)), None)


def _roots(name: str, includer: str) -> list[str]:
    """`include/Calc/Ops.td` names its neighbour `Calc/Types.td`, so no -I is needed for a path through its folders."""
    roots, folder = [], os.path.dirname(os.path.abspath(includer))
    while folder != (parent := os.path.dirname(folder)):
        if name.startswith(os.path.basename(folder) + "/"):
            roots.append(parent if os.path.isabs(includer) else os.path.relpath(parent))
        folder = parent
    return roots
