"""Runs a function in a copy of this process, which can neither change nor crash the original."""

import contextlib
import os
import signal
import sys
from collections.abc import Callable, Iterable
from typing import NamedTuple, NoReturn

from hclopt.support import files, libc

_MOST_AT_ONCE = 8
_COMPLETE = b"\0complete"


class Outcome(NamedTuple):
    result: bytes | None
    """None if the function raised, or its process died."""
    noise: bytes
    """What it wrote to standard output and standard error."""


class Fork:
    def __init__(self, work: Callable[[], bytes]) -> None:
        """Starts the work. Raises OSError if there is no process to be had."""
        self._result, self._noise = files.scratch_file(), files.scratch_file()
        self._pid = os.fork()
        if self._pid == 0:
            self._be_child(work)

    def wait(self) -> Outcome:
        # A program that embeds hclopt may reap children itself, so the exit status is not relied on.
        with contextlib.suppress(ChildProcessError):
            os.waitpid(self._pid, 0)
        with self._result, self._noise:
            result, noise = files.contents(self._result), files.contents(self._noise)
        return Outcome(result.removesuffix(_COMPLETE) if result.endswith(_COMPLETE) else None, noise)

    def abandon(self) -> None:
        with contextlib.suppress(ProcessLookupError):
            os.kill(self._pid, signal.SIGKILL)
        self.wait()

    def _be_child(self, work: Callable[[], bytes]) -> NoReturn:
        try:
            libc.die_with_parent()
            # A handler of the parent's, such as faulthandler's, would report a crash that is expected here.
            for number in (signal.SIGABRT, signal.SIGSEGV, signal.SIGBUS, signal.SIGFPE, signal.SIGILL):
                libc.drop_handler(number)
            for descriptor in (1, 2):
                os.dup2(self._noise.fileno(), descriptor)
            sys.stdout = sys.stderr = open(2, "w", buffering=1, errors="replace", closefd=False)  # noqa: SIM115
            with open(self._result.fileno(), "wb", closefd=False) as stream:
                stream.write(work())
                stream.write(_COMPLETE)
        except Exception as error:
            sys.__excepthook__(type(error), error, error.__traceback__)
        finally:
            os._exit(0)


def worth_starting() -> int:
    """How many forks can work at once."""
    return min(len(os.sched_getaffinity(0)), _MOST_AT_ONCE) if hasattr(os, "sched_getaffinity") else 1


def results(works: Iterable[Callable[[], bytes]]) -> list[bytes] | None:
    """Does them side by side. None if one of them fails, gives up, writes anything or cannot be started."""
    running: list[Fork] = []
    answers: list[bytes] = []
    try:
        running.extend(map(Fork, works))
        while running:
            result, noise = running.pop(0).wait()
            if result is None or noise:
                return None
            answers.append(result)
    except OSError:
        return None
    finally:
        for fork in running:
            fork.abandon()
    return answers


def give_up(*_: object) -> NoReturn:
    """Ends a fork without a result. It can serve as a callback of MLIR's, through which no exception gets."""
    os._exit(0)
