"""The calls into the C library that every child process makes. One handle serves all, since each makes a class."""

import ctypes
import signal
import sys

_PR_SET_PDEATHSIG = 1
_libc = ctypes.CDLL(None)


def die_with_parent() -> None:
    if sys.platform == "linux":
        _libc.prctl(_PR_SET_PDEATHSIG, int(signal.SIGKILL))


def flush_streams() -> None:
    _libc.fflush(None)


def drop_handler(number: int) -> None:
    """Unlike Python's own call, this works on any thread, and on handlers that native code has set."""
    _libc.signal(int(number), None)
