"""Writes diagnostics to standard error: as text, as JSON or as GitHub's workflow commands."""

import os
import sys
from collections.abc import Iterable
from typing import NamedTuple

from hclopt.support.diagnostics import Diagnostic, HcloptError, LineLookup, styled

FORMS = ("text", "json", "github")

_ESCAPED = "%\r\n"


class Printer(NamedTuple):
    form: str = "text"

    @property
    def is_on_terminal(self) -> bool:
        """Whether a person is watching, so that colour and progress bars are welcome."""
        return self.form == "text" and sys.stderr.isatty()

    def show(self, diagnostic: Diagnostic, line_at: LineLookup = lambda _: None) -> None:
        if self.form == "json":
            import json

            self.draw([(json.dumps(_as_json(diagnostic)) + "\n", "")])
        elif self.form == "github":
            self.draw([(_workflow_command(diagnostic), "")])
        else:
            self.draw(styled(diagnostic, line_at))

    def show_failure(self, error: HcloptError) -> int:
        """Returns the exit status."""
        for diagnostic in error.diagnostics:
            self.show(diagnostic)
        return error.status

    def draw(self, pieces: Iterable[tuple[str, str]]) -> None:
        """Writes texts with rich's styles: in colour on a terminal, and plain otherwise."""
        if self.is_on_terminal and not os.environ.get("NO_COLOR"):
            from rich.console import Console
            from rich.text import Text

            Console(stderr=True, soft_wrap=True).print(Text.assemble(*pieces), end="")
        else:
            sys.stderr.write("".join(text for text, _ in pieces))
        sys.stderr.flush()


def _as_json(diagnostic: Diagnostic) -> dict[str, object]:
    file, line, column = diagnostic.position or (None, 0, 0)
    return {
        "severity": diagnostic.severity,
        "message": diagnostic.message,
        "file": file,
        "line": line or None,
        "column": column if line else None,
        "help": diagnostic.help or None,
        "notes": [_as_json(each) for each in diagnostic.notes],
    }


def _workflow_command(diagnostic: Diagnostic) -> str:
    """One line, escaped so that no text of the user's can start another command."""

    def escaped(text: object, special: str) -> str:
        return "".join(f"%{ord(char):02X}" if char in special else char for char in str(text))

    where = zip(("file", "line", "col"), diagnostic.position or (), strict=False)
    properties = ",".join(f"{name}={escaped(value, _ESCAPED + ':,')}" for name, value in where if value not in (0, -1))
    lines = [diagnostic.message, *(f"{each.position}: note: {each.message}" for each in diagnostic.notes)]
    if diagnostic.help:
        lines.append(f"help: {diagnostic.help}")
    body = escaped("\n".join(lines), _ESCAPED)
    command = diagnostic.severity if diagnostic.severity in ("error", "warning") else "notice"
    return f"::{command} {properties}::{body}\n"
