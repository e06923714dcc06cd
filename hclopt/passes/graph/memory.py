"""Places the temporaries of a graph in one arena, by their lifetimes, and its constants in pools."""

import mmap
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from hclopt.ir.sizes import BYTES
from hclopt.passes.graph import evaluation, sizes
from hclopt.passes.graph.expressions import Storage
from hclopt.passes.graph.sizes import Size

ALIGNMENT = 64
_HUGE_PAGE = 2 << 20


def _rounded(size: int) -> int:
    return -(-size // ALIGNMENT) * ALIGNMENT


def arena(used: Sequence[Sequence[Storage]]) -> tuple[dict[Storage, Size], Size]:
    """The offsets and the size, given what each kernel uses.

    Usual sizes decide which of two buffers that live at once lies lower. That order then holds for any sizes.
    """
    last = {buffer: number for number, buffers in enumerate(used) for buffer in buffers}
    usual: dict[Storage, int] = {}
    beside: dict[Storage, list[Storage]] = {}
    live: list[Storage] = []
    for number, buffers in enumerate(used):
        for buffer in (each for each in buffers if each not in usual):
            usual[buffer], beside[buffer] = _lowest_gap(buffer, {each: usual[each] for each in live}), list(live)
            for other in live:
                beside[other].append(buffer)
            live.append(buffer)
        live = [buffer for buffer in live if last[buffer] > number]
    offsets: dict[Storage, Size] = {}
    ends: dict[Storage, Size] = {}
    for buffer in sorted(usual, key=usual.__getitem__):
        offsets[buffer] = sizes.ceiling(ends[other] for other in beside[buffer] if other in ends)
        ends[buffer] = offsets[buffer] + _room(buffer)
    size = sizes.ceiling(ends.values())
    return offsets, size if isinstance(size, int) else size + ALIGNMENT


def _lowest_gap(buffer: Storage, taken: Mapping[Storage, int]) -> int:
    """That is likeliest to be in a cache."""
    start = 0
    for other in sorted(taken, key=taken.__getitem__):
        if start + _rounded(buffer.bytes) <= taken[other]:
            break
        start = taken[other] + _rounded(other.bytes)
    return start


def _room(buffer: Storage) -> Size:
    """Enough, even if its start is then moved up to be aligned."""
    size = buffer.size * BYTES[buffer.type]
    if isinstance(size, int):
        return _rounded(size)
    return size if sizes.content(size) % ALIGNMENT == 0 else size + ALIGNMENT


def in_a_row(constants: Iterable[Storage], start: int = 0) -> tuple[dict[Storage, int], int]:
    """The offsets and the end."""
    offsets = {}
    for buffer in constants:
        offsets[buffer], start = start, start + _rounded(buffer.bytes)
    return offsets, start


def pool(constants: Sequence[Storage]) -> tuple[dict[Storage, int], memoryview]:
    """The offsets and the bytes. They lie in the order of their use, so reading runs on from one into the next."""
    offsets, size = in_a_row(constants)
    # The program runs on these very pages, so they are aligned, and huge where they can be.
    pages = mmap.mmap(-1, max(size, 1), mmap.MAP_PRIVATE) if size >= mmap.PAGESIZE else None
    if pages is not None and size >= _HUGE_PAGE and hasattr(mmap, "MADV_HUGEPAGE"):
        pages.madvise(mmap.MADV_HUGEPAGE)
    data = memoryview(bytearray(size) if pages is None else pages)
    for buffer, offset in offsets.items():
        assert buffer.contents
        values = buffer.contents()
        place = np.frombuffer(data, evaluation.dtype(buffer.type), sizes.static(buffer.size), offset)
        place.reshape(values.shape)[...] = values
    return offsets, data
