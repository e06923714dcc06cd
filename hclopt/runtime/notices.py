"""Hears what a program's run-time support has to say. Nothing here imports MLIR."""

import ctypes
import enum
import functools
import inspect
from typing import Any

from hclopt.support.diagnostics import Diagnostic, Position, Report, note

DIVISION = "integer division by zero, or of the lowest integer by -1"
_LISTENER = ctypes.CFUNCTYPE(None, ctypes.c_char_p, ctypes.c_char_p, ctypes.c_char_p)


class Request(enum.IntEnum):
    """What the hook of a thunk is called for, in place of the number of an assertion."""

    STOP = -1
    ATTACH_HOST = -2
    ATTACH_WATCH = -3
    LEAVE = -4
    """The program asks to leave, after a failure that the hook has already heard of."""


def record_at(address: int, record: Any) -> Any:
    """Reads and writes a `words.Record` in the program's memory."""
    return _structure(record).from_address(address)


@functools.cache
def _structure(record: type) -> Any:
    fields = [(name, ctypes.c_int64) for name in inspect.get_annotations(record)]
    return type(record.__name__, (ctypes.Structure,), {"_fields_": fields})


def address_of(callback: Any) -> int:
    return ctypes.cast(callback, ctypes.c_void_p).value or 0


def text_at(address: int) -> str:
    return ctypes.string_at(address).decode(errors="replace") if address else ""


def position_of(site: str) -> Position | None:
    if not site:
        return None
    file, line, column = site.rsplit(":", 2)
    return Position(file, int(line), int(column))


class Listener:
    """Serves one call at a time. A message is passed on once its notes have come."""

    def __init__(self, on_warning: Report) -> None:
        self._on_warning, self._callback = on_warning, _LISTENER(self._hear)
        self._pending: Diagnostic | None = None

    def attach(self, address: int) -> None:
        """`address` is that of `messages.Host`, whose first word is the listener."""
        ctypes.c_int64.from_address(address).value = address_of(self._callback)

    def take_error(self) -> Diagnostic:
        error, self._pending = self._pending, None
        return error or Diagnostic("the program has stopped")

    def flush(self) -> None:
        if self._pending:
            self._on_warning(self.take_error())

    def _hear(self, kind: bytes, site: bytes | None, text: bytes) -> None:
        message, where = text.decode(errors="replace"), position_of((site or b"").decode(errors="replace"))
        if kind in (b"error", b"warning"):
            self.flush()
            self._pending = Diagnostic(message, where, "error" if kind == b"error" else "warning")
        elif self._pending and kind == b"help":
            self._pending = self._pending._replace(help=message)
        elif self._pending:
            self._pending = self._pending._replace(notes=(*self._pending.notes, note(message, where)))
