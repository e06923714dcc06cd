"""Tunes glibc's allocator, in a process that is hclopt's own. With another C library, nothing here has any effect."""

import ctypes
import mmap

from hclopt.support.libc import set_allocator_option

_TRIM_THRESHOLD, _MMAP_THRESHOLD, _MMAP_MAX, _PERTURB, _ARENA_MAX = -1, -3, -4, -6, -8
_DEFAULT_MMAP_MAX = 65536
_MOST = (1 << 31) - 1


def never_free(value: object) -> None:
    """Keeps a Python object alive until the process ends."""
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(value))


def keep_freed_memory() -> None:
    """Memory that goes back to the system costs a page fault for every 4 KB when it is next used."""
    set_allocator_option(_MMAP_THRESHOLD, 32 << 20)
    set_allocator_option(_TRIM_THRESHOLD, 256 << 20)


def fill_fresh_memory(byte: int) -> None:
    set_allocator_option(_PERTURB, byte)


def prefer_huge_pages(size: int) -> None:
    """Applies to the next `size` bytes of any thread. IR is all pointers, so small pages miss the TLB a lot."""
    if not hasattr(mmap, "MADV_HUGEPAGE") or not set_allocator_option(_ARENA_MAX, 1):
        return
    libc, length = ctypes.CDLL(None), ctypes.c_size_t(min(size, _MOST // 2))
    libc.malloc.restype = ctypes.c_void_p
    set_allocator_option(_TRIM_THRESHOLD, _MOST)
    set_allocator_option(_MMAP_MAX, 0)
    # This only grows the heap: no page is touched.
    if address := libc.malloc(length):
        libc.madvise(ctypes.c_void_p(address - address % mmap.PAGESIZE), length, mmap.MADV_HUGEPAGE)
        libc.free(ctypes.c_void_p(address))
    set_allocator_option(_MMAP_MAX, _DEFAULT_MMAP_MAX)
