"""How far inexact reals move from one disturbed run to the next.

Disturbed runs land on both sides of a tie or a zero, but hardly ever on it. A correct program may, and a comparison or
a quotient then gives what it gives nowhere else.
"""

from collections import Counter
from collections.abc import Hashable

import numpy as np

from hclopt.interpreter.numbers import larger, magnitude, where
from hclopt.interpreter.values import Value

# A few runs show only part of the way that a value can go.
_MARGIN = 2


class Swings:
    """For runs on one input that differ in their roundings alone, so that their steps match. The first is plain."""

    def __init__(self) -> None:
        self._gaps: dict[Hashable, tuple[Value, Value]] = {}
        """Each as it was at first, and the furthest that it has been from there."""
        self._visits = Counter[Hashable]()

    def start_run(self) -> None:
        self._visits.clear()

    def may_close(self, place: Hashable, gap: Value) -> Value:
        """Never so for an exact gap, however small."""
        self._visits[place] += 1
        step = (place, self._visits[place], np.shape(gap))
        first, swing = self._gaps.get(step, (gap, 0.0))
        moved = magnitude(gap - first)
        swing = larger(where(moved < np.inf, moved, 0.0), swing)
        self._gaps[step] = first, swing
        return magnitude(first) < _MARGIN * swing
