"""One diagnostic type, the exceptions that carry it, and its rendering."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

Severity = Literal["error", "warning", "remark", "note"]

_QUOTED_WIDTH = 160
_STYLES = {"error": "bold red", "warning": "bold magenta", "remark": "bold blue", "note": "bold cyan"}


class Position(NamedTuple):
    """A place in a file. As in MLIR, lines and columns start at 1 and columns count bytes."""

    file: str
    line: int = 0
    column: int = 0

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}" if self.line else self.file


@dataclass(frozen=True)
class Diagnostic:
    message: str
    position: Position | None = None
    severity: Severity = "error"
    notes: tuple[Diagnostic, ...] = ()
    help: str = ""


Report = Callable[[Diagnostic], None]
LineLookup = Callable[[Position], "bytes | None"]


def note(message: str, position: Position | None = None) -> Diagnostic:
    return Diagnostic(message, position, "note")


class HcloptError(Exception):
    """Bad input, a failed pass or a failed program."""

    status = 1

    def __init__(self, problem: str | Iterable[Diagnostic], position: Position | None = None, help: str = "") -> None:
        self.diagnostics = [Diagnostic(problem, position, help=help)] if isinstance(problem, str) else list(problem)
        super().__init__("\n".join(diagnostic.message for diagnostic in self.diagnostics))


class UsageError(HcloptError):
    """A command line that is wrong whatever the input."""

    status = 2


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def show(diagnostic: Diagnostic, line_at: LineLookup = lambda _: None) -> None:
    """Writes a diagnostic to standard error, in colour on a terminal."""
    pieces = list(_styled(diagnostic, line_at))
    if sys.stderr.isatty():
        from rich.console import Console
        from rich.text import Text

        Console(stderr=True, soft_wrap=True).print(Text.assemble(*pieces), end="")
    else:
        sys.stderr.write("".join(text for text, _ in pieces))
    sys.stderr.flush()


def _styled(diagnostic: Diagnostic, line_at: LineLookup) -> Iterator[tuple[str, str]]:
    yield f"{diagnostic.position or 'hclopt'}: ", "bold"
    yield f"{diagnostic.severity}: ", _STYLES[diagnostic.severity]
    yield f"{diagnostic.message}\n", "bold"
    if diagnostic.position and (line := line_at(diagnostic.position)) is not None:
        quoted, indent = _quote(line, diagnostic.position.column)
        yield f"{quoted}\n{indent}", ""
        yield "^\n", "bold green"
    for attached in diagnostic.notes:
        yield from _styled(attached, line_at)
    if diagnostic.help:
        yield "  help: ", "bold green"
        yield f"{diagnostic.help}\n", ""


def _quote(line: bytes, column: int) -> tuple[str, str]:
    """The line, cut to a window around the column if it is long, and the blanks that lead up to the column."""
    split = max(column - 1, 0)
    before, after = (part.decode(errors="replace") for part in (line[:split], line[split : split + 4 * _QUOTED_WIDTH]))
    if len(before) > _QUOTED_WIDTH:
        before = "..." + before[-_QUOTED_WIDTH // 2 :]
    if len(after) > _QUOTED_WIDTH:
        after = after[:_QUOTED_WIDTH] + "..."
    # Control characters in the user's text must not reach the terminal.
    quoted = "".join(char if char.isprintable() or char == "\t" else "?" for char in before + after)
    return quoted, "".join(char if char == "\t" else " " for char in before)
