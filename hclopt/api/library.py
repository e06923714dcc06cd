"""Calling what `--emit=shared` built. Nothing here imports MLIR."""

import ctypes
import functools
import os
import struct
import threading

from hclopt.api.kernel import Kernel
from hclopt.runtime import cpu_features, heap_log, manifest
from hclopt.runtime.calls import Compiled
from hclopt.support.diagnostics import HcloptError, Position

_ELF_HEADER = struct.Struct("=5s35xQ10xHH")


class _Loaded(Compiled):
    def __init__(self, library: ctypes.CDLL, described: manifest.Manifest, number: int) -> None:
        has_log = hasattr(library, heap_log.SYMBOL)
        log = heap_log.HeapLog(heap_log.Record.in_dll(library, heap_log.SYMBOL)) if has_log else None
        super().__init__(described.functions[number], described.assertions, lambda _: None, log)
        self._thunk = library[manifest.thunk_name(number)]
        self._thunk.restype = None

    def _enter(self, table: int) -> None:
        self._thunk(ctypes.c_void_p(table))


@functools.cache
def _opened(path: str) -> tuple[ctypes.CDLL, threading.Lock, tuple[int, int]]:
    """A library has one way out of a failed assertion, so all its functions share a lock."""
    _check_whole(path)
    return ctypes.CDLL(path), threading.Lock(), _version(path)


def _check_whole(path: str) -> None:
    """The system's loader faults on a file that is cut short. The table of sections comes last in it."""
    with open(path, "rb") as file:
        header, size = file.read(_ELF_HEADER.size).ljust(_ELF_HEADER.size), file.seek(0, os.SEEK_END)
    magic, table, entry_size, entries = _ELF_HEADER.unpack(header)
    if magic == b"\x7fELF\x02" and size < table + entry_size * entries:
        raise OSError(f"it is cut short, at {size} bytes")


def _version(path: str) -> tuple[int, int]:
    status = os.stat(path)
    return status.st_ino, status.st_mtime_ns


def load(path: str | os.PathLike[str], entry: str | None = None) -> Kernel:
    """One function of a library from `--emit=shared`. `entry` is chosen as `--entry` is."""
    where, full_path = Position(os.fspath(path)), os.path.realpath(path)
    try:
        library, lock, version = _opened(full_path)
        is_stale = version != _version(full_path)
    except OSError as error:
        raise HcloptError(f"cannot load this library: {error}", where) from None
    if is_stale:
        help = "a process can load a path only once; give the new library another name"
        raise HcloptError("this library has changed since it was first loaded", where, help)
    if not hasattr(library, manifest.SYMBOL):
        raise HcloptError("this library does not describe its functions", where, "build it with hclopt --emit=shared")
    text = ctypes.string_at(ctypes.addressof(ctypes.c_char.in_dll(library, manifest.SYMBOL)))
    if (described := manifest.decode(text)) is None:
        raise HcloptError("a later version of hclopt built this library", where, "upgrade hclopt, or build it again")
    if lacking := cpu_features.missing(library, described.cpu_features):
        help = "build it on this machine, or with a --target-cpu that both have, such as x86-64-v3"
        raise HcloptError(f"this library is for a CPU with {', '.join(lacking)}, which this one lacks", where, help)
    names = [each.name for each in described.functions]
    wanted = [entry.removeprefix("@")] if entry else ["main", "top"]
    if not entry and len(names) == 1:
        wanted += names
    if (name := next((each for each in wanted if each in names), None)) is None:
        problem = f"no function named '{entry}' can be called" if entry else "which function should be loaded?"
        raise HcloptError(
            problem, where, f"choose one with entry=: {', '.join(names)}" if names else "an hcl program needs --header"
        )
    number = names.index(name)
    return Kernel(_Loaded(library, described, number), described.functions[number], lambda each: each, (), lock)
