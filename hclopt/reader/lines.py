"""Converts between offsets into a text and its lines and columns."""

import array
import bisect
import re


class Lines:
    def __init__(self, text: str | bytes) -> None:
        breaks = re.finditer("\n", text) if isinstance(text, str) else re.finditer(b"\n", text)
        self._starts = array.array("q", [0])
        self._starts.extend(match.end() for match in breaks)
        self._length = len(text)

    def __len__(self) -> int:
        return len(self._starts)

    def span(self, line: int) -> tuple[int, int]:
        """The offsets of a line's start and of its line break."""
        return self._starts[line - 1], self._starts[line] - 1 if line < len(self) else self._length

    def offset(self, line: int, column: int) -> int:
        return self._starts[min(line, len(self)) - 1] + max(column - 1, 0)

    def line_and_column(self, offset: int) -> tuple[int, int]:
        line = bisect.bisect_right(self._starts, offset)
        return line, offset - self._starts[line - 1] + 1
