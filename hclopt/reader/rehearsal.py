"""Keeps malformed input from crashing the reader, by trying each risky step in a copy of the process first.

MLIR's verifiers, and hclopt's repairs, assume much about an op that nothing has checked yet when they meet it in a
dump or in translated text. No list of checks could foresee it all.
"""

import os
import sys
from collections.abc import Callable
from typing import TypeVar

from hclopt.support.diagnostics import HcloptError
from hclopt.support.forks import Fork

T = TypeVar("T")
_NOTHING, _SOMETHING = b"nothing", b"something"


class Crash(Exception):
    """The rehearsal died or raised, so the step was not taken. The text is the last line that it wrote."""


def rehearsed(step: Callable[[], T]) -> T | None:
    """The result of a step that is safe to take. One that comes to nothing in the rehearsal is not repeated."""
    return step() if rehearse(step) else None


def rehearse(step: Callable[[], object]) -> bool:
    """Whether the step would give a result or an error of ours, rather than None. Raises Crash if it would crash."""
    kept = []  # Freeing a large module takes as long as parsing it.

    def attempt() -> bytes:
        try:
            kept.append(step())
        except HcloptError:
            return _SOMETHING
        return _NOTHING if kept[0] is None else _SOMETHING

    try:
        result, noise = Fork(attempt).wait()
    except OSError:
        return True  # With no process to spare, sound input must still be read.
    if result is None:
        said = noise.decode(errors="replace")
        if os.environ.get("HCLOPT_TRACEBACK"):
            sys.stderr.write(said)
        raise Crash(said.strip().rpartition("\n")[2])
    return result == _SOMETHING
