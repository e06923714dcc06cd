"""Calls into the C library. They share one handle, since each new one makes a class."""

import ctypes
import os
import signal
import sys

_PR_SET_PDEATHSIG = 1
_LINE_BUFFERED = 1
_LINK_MAP = 2
_libc = ctypes.CDLL(None)


def die_with_parent() -> None:
    if sys.platform == "linux":
        _libc.prctl(_PR_SET_PDEATHSIG, int(signal.SIGKILL))


def flush_streams() -> None:
    _libc.fflush(None)


def drop_handler(number: int) -> None:
    """Unlike Python's own call, this works on any thread, and on handlers that native code has set."""
    _libc.signal(int(number), None)


def set_allocator_option(parameter: int, value: int) -> bool:
    """False if it is refused, or this C library has no such call."""
    mallopt = getattr(_libc, "mallopt", None)
    return bool(mallopt and mallopt(parameter, value))


def path_of(library: ctypes.CDLL) -> str | None:
    """None where the loader does not tell."""
    record = ctypes.POINTER(ctypes.c_char_p)()
    if not hasattr(_libc, "dlinfo") or _libc.dlinfo(ctypes.c_void_p(library._handle), _LINK_MAP, ctypes.byref(record)):
        return None
    return os.fsdecode(record[1])


def buffer_stdout_by_line() -> None:
    _libc.setvbuf(_stdout(), None, _LINE_BUFFERED, ctypes.c_size_t(0))


def stdout_has_failed() -> bool:
    """Flushes it first."""
    return bool(_libc.fflush(_stdout()) or _libc.ferror(_stdout()))


def _stdout() -> ctypes.c_void_p:
    return ctypes.c_void_p.in_dll(_libc, "__stdoutp" if sys.platform == "darwin" else "stdout")
