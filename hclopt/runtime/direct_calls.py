"""The quick way to call a function on tensors: nothing is copied, in or out. Nothing here imports MLIR."""

from __future__ import annotations

import ctypes
import itertools
import struct
import sys
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from hclopt.runtime import marshal
from hclopt.runtime.elements import Array
from hclopt.runtime.slots import Entry, Kept, Slot

_WORD = 8


class _Block(ctypes.Array[ctypes.c_char]):
    """Memory of the C heap, which is freed with the last array that shows it. Only that array knows its length."""

    _type_, _length_ = ctypes.c_char, sys.maxsize // 2
    start = 0
    """What to free."""

    def __del__(self, release: Any = marshal.release) -> None:
        release(self.start)


class _Seen(NamedTuple):
    """An argument's shape that has been checked, and the rest of its descriptor."""

    shape: tuple[int, ...] | None
    words: tuple[int, ...]


def suits(entry: Entry) -> bool:
    slots = (*entry.arguments, *entry.results)
    are_plain = all(slot.form == "tensor" and marshal.plain_dtype(slot) is not None for slot in slots)
    are_lent = all(slot.is_only_read and slot.alignment == 1 for slot in entry.arguments)
    return are_plain and are_lent and entry.keeps == Kept.NOTHING


class DirectFrame:
    """The table of a thunk, for an entry that `suits`. It serves one call at a time."""

    def __init__(self, entry: Entry, hook: int) -> None:
        self._entry, self._seen = entry, [_Seen(None, ())] * len(entry.arguments)
        self._given, self._returned = (
            [np.dtype(marshal.plain_dtype(slot)) for slot in slots] for slots in (entry.arguments, entry.results)
        )
        count = sum(len(marshal.parameter_types(slot)) for slot in entry.arguments)
        starts = list(
            itertools.accumulate((marshal.result_size(slot) // _WORD for slot in entry.results), initial=count)
        )
        self._memory = (ctypes.c_int64 * (starts[-1] + 1 + count + len(entry.results)))()
        base = ctypes.addressof(self._memory)
        self._memory[starts[-1] :] = [hook, *(base + _WORD * place for place in (*range(count), *starts[:-1]))]
        self._parameters = struct.Struct(f"{count}q")
        self._results = [(struct.Struct(f"{end - start}q"), _WORD * start) for start, end in itertools.pairwise(starts)]
        self._most_returned = 0
        self.table = base + _WORD * starts[-1]

    def takes(self, arguments: Sequence[Any]) -> bool:
        """Puts them in place, unless one needs a copy or a message."""
        if len(arguments) != len(self._seen):
            return False
        words: list[int] = []
        for number, given in enumerate(arguments):
            if type(given) is not np.ndarray or given.dtype != self._given[number]:
                return False
            if given.shape != self._seen[number].shape:
                if not _has_shape(self._entry.arguments[number], given.shape):
                    return False
                self._seen[number] = _Seen(given.shape, marshal.lend(given)[1].fields()[2:])
            if not ((flags := given.flags).c_contiguous and flags.aligned):
                return False
            address = _address(given) if flags.writeable and given.size else given.ctypes.data
            words += (address, address, *self._seen[number].words)
        self._parameters.pack_into(self._memory, 0, *words)
        return True

    def results(self, allocated: set[int]) -> list[Array]:
        """Each takes its block out of `allocated`. One that has no block of its own is copied."""
        arrays, blocks = [], []
        for (layout, start), dtype in zip(self._results, self._returned, strict=True):
            first, address, offset, *rest = layout.unpack_from(self._memory, start)
            # A later result may show the same block.
            blocks.append(block := _Block.from_address(address))
            block.start = first if first in allocated else 0
            allocated.discard(first)
            shape, strides = rest[: len(rest) // 2], [stride * dtype.itemsize for stride in rest[len(rest) // 2 :]]
            array = np.ndarray(shape, dtype, block, offset * dtype.itemsize, strides)  # type: ignore[arg-type]
            arrays.append(array if block.start and array.flags.c_contiguous else array.copy())
        if (size := sum([array.nbytes for array in arrays])) > self._most_returned:
            self._most_returned = 2 * size
            marshal.expect_churn(2 * size)
        return arrays


def _address(array: Array) -> int:
    """Several times as quick as numpy's own way."""
    return ctypes.addressof(ctypes.c_char.from_buffer(array))  # type: ignore[arg-type]


def _has_shape(slot: Slot, shape: Sequence[int]) -> bool:
    wanted = slot.shape or ()
    return len(shape) == len(wanted) and all(a in (None, b) for a, b in zip(wanted, shape, strict=True))
