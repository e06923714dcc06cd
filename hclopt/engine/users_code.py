"""Turns an exception in a user's Python into a message that shows their own frames alone."""

import contextlib
import importlib
import os
import re
import sys
import traceback
from collections.abc import Iterator, Sequence

from hclopt.native import installation
from hclopt.support.diagnostics import Diagnostic, HcloptError, Position, note

_MOST_FRAMES = 10
_RAISED_IN_WALK = re.compile(r"Exception raised in callback: Traceback.*\n((?:  File .*\n)+)([\w.]+):? ?((?s:.*))")
_FRAME = re.compile(r'File "(.*)", line (\d+), in (.*)')
_HCLOPT = os.path.dirname(os.path.dirname(__file__)) + os.sep


class Explained(HcloptError):
    """Says all there is to say already, though it passes through the user's code."""


@contextlib.contextmanager
def users_code(activity: str, where: Diagnostic | None = None, earlier: Sequence[Diagnostic] = ()) -> Iterator[None]:
    try:
        yield
    except Explained as error:
        error.diagnostics[:0] = earlier
        raise
    except (Exception, SystemExit) as error:
        raise Explained([*earlier, raised(error, activity, where)]) from error


def raised(error: BaseException, activity: str, where: Diagnostic | None = None) -> Diagnostic:
    bindings = (installation.package() or "<") + os.sep
    foreign = (_HCLOPT, bindings, "<frozen", contextlib.__file__, os.path.dirname(importlib.__file__))
    frames, kind, text = _details(error)
    # The classes of the user's own ops are generated, and lie in the cache.
    generated = tuple(folder + os.sep for folder in getattr(sys.modules.get("mlir.dialects"), "__path__", ()))
    frames = [frame for frame in frames if not frame.filename.startswith(foreign + generated)]
    calls = [
        note(f"in {frame.name}: {frame.line}", Position(frame.filename, frame.lineno or 0, 1))
        for frame in frames[::-1][:_MOST_FRAMES]
    ]
    place = calls[0].position if calls else None
    if isinstance(error, SyntaxError) and error.filename:
        place, text = Position(error.filename, error.lineno or 1, error.offset or 1), error.msg
    return Diagnostic(f"{activity} raised {kind}: {text}", place, notes=(*calls, *filter(None, [where])))


def _details(error: BaseException) -> tuple[list[traceback.FrameSummary], str, str]:
    """Its frames, type and message. Of an exception inside `op.walk`, the bindings keep only the printed form."""
    frames = list(traceback.extract_tb(error.__traceback__))
    if not (inner := _RAISED_IN_WALK.match(str(error))):
        return frames, type(error).__name__, str(error)
    printed = [traceback.FrameSummary(file, int(line), name) for file, line, name in _FRAME.findall(inner[1])]
    caller = os.path.join(_HCLOPT, "engine", "python_passes.py")
    ours = max((number for number, frame in enumerate(printed) if frame.filename == caller), default=-1)
    return printed[ours + 1 :], inner[2], inner[3].strip()
