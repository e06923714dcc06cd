"""Does the work again on one core, where several could not tell what went wrong."""

from collections import Counter
from collections.abc import Callable
from typing import TypeVar

from hclopt.reader import Source
from hclopt.support.diagnostics import Diagnostic, Report

_Result = TypeVar("_Result")


class RetrySerially(Exception):
    """Something went wrong, or was said, on MLIR's threads. Only a run without them can tell what."""


def with_retry(attempt: Callable[[Source, Report, bool], _Result], source: Source, sink: Report) -> _Result:
    """`attempt` is told whether it may use several cores. What both attempts say reaches `sink` only once."""
    said = Counter[Diagnostic]()

    def remember(diagnostic: Diagnostic) -> None:
        said[diagnostic] += 1
        sink(diagnostic)

    def unless_said(diagnostic: Diagnostic) -> None:
        said[diagnostic] -= 1
        if said[diagnostic] < 0:
            sink(diagnostic)

    try:
        return attempt(source, remember, True)
    except RetrySerially:
        return attempt(source.afresh(), unless_said, False)
