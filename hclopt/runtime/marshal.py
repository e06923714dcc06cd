"""Moves arrays into and out of compiled code, by MLIR's calling convention. Nothing here imports MLIR."""

import ctypes
import math
import mmap
import struct
from collections.abc import Callable, Sequence
from types import EllipsisType
from typing import Any, NamedTuple

import numpy as np

from hclopt.runtime.elements import Array, Integer
from hclopt.runtime.slots import Slot

_ALIGNMENT = 4096
# As numpy does.
_HUGE_PAGES_FROM = 4 << 20
_MOST_CHURN = 31 << 20
_libc = ctypes.CDLL(None)
_libc.free.argtypes, _libc.free.restype = [ctypes.c_void_p], None


def allocate(size: int, alignment: int = 1) -> int:
    """Zeroed memory from the C heap, because a program may free its arguments."""
    address, alignment = ctypes.c_void_p(), max(alignment, _ALIGNMENT)
    if _libc.posix_memalign(ctypes.byref(address), ctypes.c_size_t(alignment), ctypes.c_size_t(max(size, 1))):
        raise MemoryError
    if size >= _HUGE_PAGES_FROM and hasattr(mmap, "MADV_HUGEPAGE"):
        _libc.madvise(address, ctypes.c_size_t(size), mmap.MADV_HUGEPAGE)
    ctypes.memset(address, 0, size)
    return address.value or 0


def release(address: int) -> None:
    _libc.free(address)


def expect_churn(size: int) -> None:
    """glibc hands freed memory back to the system, to be faulted in again, until it has seen so large a block freed."""
    address = ctypes.c_void_p()
    if not _libc.posix_memalign(ctypes.byref(address), ctypes.c_size_t(16), ctypes.c_size_t(min(size, _MOST_CHURN))):
        _libc.free(address)


def blocks_of(slot: Slot, result: int) -> list[int]:
    """What would be freed with a returned buffer: its memory, and the descriptor of one of unknown rank."""
    descriptor = result if slot.shape is not None else _read_words(result, 2)[1]
    (address,) = _read_words(descriptor, 1)
    # MLIR marks a constant with this address.
    return [each for each in (address, descriptor) if each not in (0xDEADBEEF, result)]


class Frame:
    """The table of a thunk, with the parameters and the room for results that it points to."""

    def __init__(self, hook: int, parameters: Sequence[bytes], result_sizes: Sequence[int]) -> None:
        sizes = [*map(len, parameters), *result_sizes]
        # A vector is aligned to its size.
        step = max(16, 1 << (max(sizes, default=1) - 1).bit_length())
        self._memory = ctypes.create_string_buffer(step * (len(sizes) + 1) + 8 * (len(sizes) + 1))
        start = -(-ctypes.addressof(self._memory) // step) * step
        places = range(start, start + step * len(sizes), step)
        self.results, self.table = places[len(parameters) :], places.stop
        data = b"".join(each.ljust(step, b"\0") for each in parameters).ljust(step * len(sizes), b"\0")
        ctypes.memmove(start, data + words(hook, *places), len(data) + 8 * (len(sizes) + 1))


def words(*numbers: int) -> bytes:
    return struct.pack(f"{len(numbers)}q", *numbers)


def _read_words(address: int, number: int) -> tuple[int, ...]:
    return struct.unpack(f"{number}q", ctypes.string_at(address, 8 * number))


class View(NamedTuple):
    """A memref descriptor."""

    address: int
    offset: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    block: int = 0
    """What `free` would be given, where that is not `address`."""

    @staticmethod
    def at(descriptor: int, rank: int) -> "View":
        _, address, offset, *rest = _read_words(descriptor, 3 + 2 * rank)
        return View(address, offset, tuple(rest[:rank]), tuple(rest[rank:]))

    def fields(self) -> tuple[int, ...]:
        return (self.block or self.address, self.address, self.offset, *self.shape, *self.strides)

    def span(self) -> tuple[int, int]:
        """The first element that the view can reach, and the one after the last."""
        reaches = [stride * max(extent - 1, 0) for extent, stride in zip(self.shape, self.strides, strict=True)]
        return self.offset + sum(min(r, 0) for r in reaches), self.offset + sum(max(r, 0) for r in reaches) + 1

    def array(self, size: int) -> Array:
        """The memory itself, as opaque elements of `size` bytes."""
        if 0 in self.shape:
            return np.empty(self.shape, f"V{size}")
        first, end = self.span()
        memory = memoryview((ctypes.c_char * ((end - first) * size)).from_address(self.address + first * size))
        return np.ndarray(
            self.shape, f"V{size}", memory, (self.offset - first) * size, [s * size for s in self.strides]
        )


def stored_rank(slot: Slot) -> int:
    return len(slot.mapped.stored_shape) if slot.mapped else len(slot.shape or ())


def parameter_types(slot: Slot) -> list[str]:
    """The LLVM parameters that an argument becomes."""
    if slot.form in ("scalar", "vector"):
        return [result_type(slot)]
    if slot.shape is None:
        return ["i64", "!llvm.ptr"]
    return ["!llvm.ptr", "!llvm.ptr", *["i64"] * (1 + 2 * stored_rank(slot))]


def result_type(slot: Slot) -> str:
    if slot.form == "scalar":
        return slot.element.llvm_type
    if slot.shape is None:
        return "!llvm.struct<(i64, ptr)>"
    if slot.form == "vector":
        *outer, lanes = slot.shape or (1,)
        return (
            "".join(f"!llvm.array<{n} x " for n in outer)
            + f"vector<{lanes}x{slot.element.llvm_type}>"
            + ">" * len(outer)
        )
    rank = stored_rank(slot)
    return f"!llvm.struct<(ptr, ptr, i64{f', array<{rank} x i64>' * 2 if rank else ''})>"


def result_size(slot: Slot) -> int:
    if slot.form == "scalar":
        return slot.element.size
    if slot.form == "vector":
        rows, _, row_size = _vector_rows(slot)
        return rows * row_size
    return 8 * (3 + 2 * stored_rank(slot))


def pass_argument(slot: Slot, values: Array, allocate: Callable[[int, int], int]) -> tuple[list[bytes], View | None]:
    """The bytes of each LLVM parameter, and the buffer if there is one."""
    data = slot.element.encode(values)
    if slot.form == "scalar":
        return [data], None
    if slot.form == "vector":
        return [_pack_vector(slot, data)], None
    size = slot.element.size
    shape = slot.mapped.stored_shape if slot.mapped else values.shape
    strides, offset = slot.strided or ([None] * len(shape), 0)
    view = View(0, offset or 0, shape, _choose_strides(shape, strides))
    first, end = view.span()
    before = -(min(first, 0) * size // slot.alignment) * slot.alignment
    block = allocate(before + end * size, slot.alignment)
    view = view._replace(address=block + before, block=block)
    view.array(size)[_stored_indices(slot)] = np.frombuffer(data, f"V{size}").reshape(values.shape)
    if slot.shape is None:
        descriptor = words(*view.fields())
        ctypes.memmove(address := allocate(len(descriptor), 1), descriptor, len(descriptor))
        return [words(len(shape)), words(address)], view
    return [words(field) for field in view.fields()], view


def plain_dtype(slot: Slot) -> np.dtype[Any] | None:
    """If the slot is laid out as a numpy array is."""
    element = slot.element
    kind = "f" if element.llvm_type in ("f16", "f32", "f64") else ""
    if isinstance(element, Integer) and element.width in (8, 16, 32, 64):
        kind = "i" if element.signed else "u"
    is_plain = kind and slot.shape is not None and not slot.strided and not slot.mapped
    return np.dtype(f"{kind}{element.size}") if is_plain else None


def can_lend(slot: Slot, values: Array) -> bool:
    """Whether the array's own memory is laid out as the program expects."""
    may_use = slot.is_only_read or (slot.form == "memref" and values.flags.writeable)
    has_type = (dtype := plain_dtype(slot)) is not None and values.dtype == dtype
    is_aligned = values.flags.aligned and (slot.alignment == 1 or values.ctypes.data % slot.alignment == 0)
    return may_use and has_type and values.flags.c_contiguous and is_aligned


def lend(values: Array) -> tuple[list[bytes], View]:
    view = View(values.ctypes.data, 0, values.shape, _choose_strides(values.shape, [None] * values.ndim))
    return [words(field) for field in view.fields()], view


def read_result(slot: Slot, address: int) -> Array:
    if slot.form == "scalar":
        return slot.element.decode(ctypes.string_at(address, slot.element.size)).reshape(())
    if slot.form == "vector":
        data = _unpack_vector(slot, ctypes.string_at(address, result_size(slot)))
        return slot.element.decode(data).reshape([extent or 0 for extent in slot.shape or ()])
    if slot.shape is None:
        rank, descriptor = _read_words(address, 2)
        return read_view(slot, View.at(descriptor, rank))
    return read_view(slot, View.at(address, stored_rank(slot)))


def read_view(slot: Slot, view: View) -> Array:
    stored = view.array(slot.element.size)[_stored_indices(slot)]
    return slot.element.decode(stored.tobytes()).reshape(stored.shape)


def _stored_indices(slot: Slot) -> tuple[Array | EllipsisType, ...]:
    """For each logical index, where the layout map puts it."""
    if not slot.mapped:
        return (...,)
    shape = [extent or 0 for extent in slot.shape or ()]
    return tuple(np.broadcast_to(each, shape) for each in slot.mapped.place(np.indices(shape, sparse=True)))


def _choose_strides(shape: Sequence[int], fixed: Sequence[int | None]) -> tuple[int, ...]:
    """Row-major, as far as the type leaves a choice."""
    span = max([1, *(abs(stride) * extent for stride, extent in zip(fixed, shape, strict=True) if stride)])
    chosen = []
    for stride, extent in zip(reversed(fixed), reversed(shape), strict=True):
        chosen.append(span if stride is None else stride)
        span *= max(extent, 1) if stride is None else 1
    return tuple(reversed(chosen))


def _vector_rows(slot: Slot) -> tuple[int, int, int]:
    """The number of rows, the bits of a lane, and the bytes of a row: LLVM packs lanes and pads rows."""
    *outer, lanes = [extent or 0 for extent in slot.shape or (1,)]
    bits = slot.element.width if isinstance(slot.element, Integer) else 8 * slot.element.size
    return math.prod(outer), bits, 1 << ((lanes * bits + 7) // 8 - 1).bit_length()


def _pack_vector(slot: Slot, data: bytes) -> bytes:
    rows, bits, row_size = _vector_rows(slot)
    lanes = np.unpackbits(np.frombuffer(data, "u1").reshape(rows, -1, slot.element.size), -1, bits, "little")
    packed = np.packbits(lanes.reshape(rows, -1), -1, "little")
    return np.pad(packed, [(0, 0), (0, row_size - packed.shape[1])]).tobytes()


def _unpack_vector(slot: Slot, data: bytes) -> bytes:
    rows, bits, _ = _vector_rows(slot)
    lanes = (slot.shape or (1,))[-1] or 0
    unpacked = np.unpackbits(np.frombuffer(data, "u1").reshape(rows, -1), -1, lanes * bits, "little")
    packed = np.packbits(unpacked.reshape(-1, bits), -1, "little")
    return np.pad(packed, [(0, 0), (0, slot.element.size - packed.shape[1])]).tobytes()
