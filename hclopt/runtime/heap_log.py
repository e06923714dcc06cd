"""Knows which blocks of the C heap a call has left behind, from the log of heap.mlir. Nothing here imports MLIR."""

import ctypes
import threading
from collections.abc import Iterable

from hclopt.runtime import notices

SYMBOL = "hclopt_heap_log"
_DRAIN = ctypes.CFUNCTYPE(None, ctypes.c_int64)


class Record(ctypes.Structure):
    _fields_ = (
        ("drain", ctypes.c_uint64),
        ("caller", ctypes.c_uint64),
        ("lock", ctypes.c_uint64),
        ("count", ctypes.c_uint64),
        ("entries", ctypes.c_uint64 * 1024),
    )


class HeapLog:
    """Serves one call at a time."""

    def __init__(self, record: Record) -> None:
        self._record = record
        self._live = live = set[int]()
        self._given = given = set[int]()

        def drain(count: int) -> None:
            for entry in record.entries[:count]:
                if entry & 1:
                    live.discard(entry - 1)
                    given.discard(entry - 1)
                else:
                    live.add(entry)

        self._drain, self._callback = drain, _DRAIN(drain)
        self._callback_address = notices.address_of(self._callback)

    def begin(self, given: Iterable[int]) -> None:
        record = self._record
        self._given.update(given)
        record.count, record.caller, record.drain = 0, threading.get_ident(), self._callback_address

    def end(self, given: set[int], allocated: set[int]) -> None:
        """Adds to `allocated` what the program has allocated since `begin`, and removes from both what it has freed."""
        self._record.drain = 0
        self._drain(self._record.count)
        given.intersection_update(self._given)
        allocated.update(self._live)
        self._given.clear()
        self._live.clear()
