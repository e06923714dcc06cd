"""Between offsets into a text and its lines and columns."""

import bisect
import itertools


class Lines:
    def __init__(self, text: str) -> None:
        self._starts = [0, *itertools.accumulate(len(line) + 1 for line in text.split("\n"))][:-1]

    def offset(self, line: int, column: int) -> int:
        return self._starts[min(line, len(self._starts)) - 1] + max(column - 1, 0)

    def line_and_column(self, offset: int) -> tuple[int, int]:
        line = bisect.bisect_right(self._starts, offset)
        return line, offset - self._starts[line - 1] + 1
