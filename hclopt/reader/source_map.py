"""The way from a position in rewritten text back to the text that it was made from."""

import bisect
import functools
import itertools
from collections.abc import Iterable

from hclopt.reader.lines import Lines
from hclopt.syntax import rewriter
from hclopt.syntax.rewriter import Edit

_LONGEST_PROBE = 40


class SourceMap:
    def __init__(self, before: str, edits: Iterable[Edit]) -> None:
        self.before = before
        self._edits = rewriter.in_order(edits)
        self.after = rewriter.apply(before, self._edits)

    @functools.cached_property
    def lines(self) -> Lines:
        """The lines of the rewritten text."""
        return Lines(self.after)

    @functools.cached_property
    def _new_starts(self) -> list[int]:
        growth = itertools.accumulate((len(edit.text) - (edit.end - edit.start) for edit in self._edits), initial=0)
        return [edit.start + grown for edit, grown in zip(self._edits, growth, strict=False)]

    def back(self, offset: int) -> int:
        number = bisect.bisect_right(self._new_starts, offset) - 1
        if number < 0:
            return offset
        edit, inside = self._edits[number], offset - self._new_starts[number]
        if inside >= len(edit.text):
            return edit.end + inside - len(edit.text)
        # Operands, types and attributes are moved but not changed, so what follows the position can be searched for.
        for length in range(_LONGEST_PROBE if inside else 0, 1, -1):
            if (place := self.before.find(edit.text[inside : inside + length], edit.start, edit.end)) >= 0:
                return place
        return edit.start
