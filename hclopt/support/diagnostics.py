"""One diagnostic type, the exceptions that carry it, and its text."""

from collections.abc import Callable, Iterable, Iterator
from typing import Literal, NamedTuple

Severity = Literal["error", "warning", "remark", "note"]

_QUOTED_WIDTH = 160
_STYLES = {"error": "bold red", "warning": "bold magenta", "remark": "bold blue", "note": "bold cyan"}


class Position(NamedTuple):
    """A place in a file. As in MLIR, lines and columns start at 1 and columns count bytes."""

    file: str
    line: int = 0
    column: int = -1
    """Negative for the file as a whole."""

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}" if self.column >= 0 else self.file


class Diagnostic(NamedTuple):
    message: str
    position: Position | None = None
    severity: Severity = "error"
    notes: "tuple[Diagnostic, ...]" = ()
    help: str = ""
    origin: Literal["hclopt", "mlir", "survived", "silent"] = "hclopt"
    """`survived` is an error of MLIR's after which the pass went on; `silent` stands in for one that it never gave."""
    gist: str = ""
    """The message in short, for a table."""
    source_line: bytes | None = None
    """The line to quote, where that is not in the input."""

    def __str__(self) -> str:
        return "".join(text for text, _ in styled(self, lambda _: None)).rstrip()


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

    def __str__(self) -> str:
        return "\n".join(map(str, self.diagnostics))


class UsageError(HcloptError):
    """A command line that is wrong whatever the input."""

    status = 2


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def styled(diagnostic: Diagnostic, line_at: LineLookup) -> Iterator[tuple[str, str]]:
    """The pieces of its text, each with its style for rich."""
    yield f"{diagnostic.position or 'hclopt'}: ", "bold"
    yield f"{diagnostic.severity}: ", _STYLES[diagnostic.severity]
    yield f"{diagnostic.message}\n", "bold"
    if diagnostic.position and (line := diagnostic.source_line or line_at(diagnostic.position)) is not None:
        quoted, indent = _quote(line, diagnostic.position.column)
        yield f"{quoted}\n{indent}", ""
        yield "^\n", "bold green"
    for attached in diagnostic.notes:
        yield from styled(attached, line_at)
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
