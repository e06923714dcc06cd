"""Places the temporaries of a graph in one arena, by their lifetimes, and its constants in pools."""

import mmap
from collections.abc import Sequence

import numpy as np

from hclopt.passes.graph import evaluation
from hclopt.passes.graph.expressions import Storage

ALIGNMENT = 64
_HUGE_PAGE = 2 << 20


def _rounded(size: int) -> int:
    return -(-size // ALIGNMENT) * ALIGNMENT


def arena(used: Sequence[Sequence[Storage]]) -> tuple[dict[Storage, int], int]:
    """The offsets and the size, given what each kernel uses. The lowest gap that fits is likeliest to be in a cache."""
    last = {buffer: number for number, buffers in enumerate(used) for buffer in buffers}
    offsets: dict[Storage, int] = {}
    live: list[Storage] = []
    for number, buffers in enumerate(used):
        for buffer in (each for each in buffers if each not in offsets):
            start = 0
            for other in sorted(live, key=offsets.__getitem__):
                if start + buffer.bytes <= offsets[other]:
                    break
                start = offsets[other] + _rounded(other.bytes)
            offsets[buffer] = start
            live.append(buffer)
        live = [buffer for buffer in live if last[buffer] > number]
    return offsets, max((offset + _rounded(buffer.bytes) for buffer, offset in offsets.items()), default=0)


def pool(constants: Sequence[Storage]) -> tuple[dict[Storage, int], memoryview]:
    """The offsets and the bytes. They lie in the order of their use, so reading runs on from one into the next."""
    offsets, size = {}, 0
    for buffer in constants:
        offsets[buffer], size = size, size + _rounded(buffer.bytes)
    # The program runs on these very pages, so they are aligned, and huge where they can be.
    pages = mmap.mmap(-1, max(size, 1), mmap.MAP_PRIVATE) if size >= mmap.PAGESIZE else None
    if pages is not None and size >= _HUGE_PAGE and hasattr(mmap, "MADV_HUGEPAGE"):
        pages.madvise(mmap.MADV_HUGEPAGE)
    data = memoryview(bytearray(size) if pages is None else pages)
    for buffer, offset in offsets.items():
        assert buffer.contents
        values = buffer.contents()
        place = np.frombuffer(data, evaluation.dtype(buffer.type), buffer.size, offset)
        place.reshape(values.shape)[...] = values
    return offsets, data
