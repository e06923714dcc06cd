"""Sees the caller's arrays as numpy's, and gives them what a kernel wrote into their copies."""

import contextlib
from collections.abc import Callable
from typing import Any

import numpy as np

from hclopt.runtime.elements import Array


def memory_of(given: Any) -> Array | None:
    """A view of the object's own memory. None for lists and numbers, which are values and no places.

    It is read-only unless a write is sure to reach the object.
    """
    if isinstance(given, np.ndarray):
        return np.asarray(given)
    if isinstance(given, np.generic):
        return None
    with contextlib.suppress(TypeError):
        return np.asarray(memoryview(given))
    if hasattr(given, "__dlpack__"):
        return _through_dlpack(given)
    if hasattr(given, "__array_interface__") or hasattr(given, "__array__"):
        view = np.asarray(given).view()
        view.flags.writeable = False
        return view
    return None


def _through_dlpack(given: Any) -> Array:
    try:
        view = np.from_dlpack(given)
    except (BufferError, RuntimeError, TypeError) as error:
        raise ValueError(f"numpy cannot see the memory of this {type(given).__name__}: {error}") from None
    if view.flags.writeable or not hasattr(given, "__array__"):
        return view
    # The first version of DLPack cannot say that memory is writable.
    other = np.asarray(given)
    return other if (other.ctypes.data, other.strides) == (view.ctypes.data, view.strides) else view


def changes(before: Array, after: Array) -> Array:
    """For each element, whether any bit of it differs."""
    if after.dtype == object:
        return np.asarray(before != after)
    bits = f"V{after.itemsize}"
    return np.asarray(before.astype(after.dtype, order="C").view(bits) != after.view(bits))


def update(array: Array, after: Array, changed: Array) -> Callable[[], None]:
    """The step that writes the changed elements. Raises ValueError unless the array can hold them exactly."""
    if not array.flags.writeable:
        raise ValueError("it is read-only")
    written = after[changed]
    if written.dtype.kind == "c" and array.dtype.kind not in "cO":
        raise ValueError(f"an array of {array.dtype} cannot hold complex numbers")
    try:
        with np.errstate(all="ignore"):
            held = written.astype(array.dtype)
            is_lost = (held.astype(written.dtype) != written) | (held != written)
    except OverflowError:
        raise ValueError(f"an array of {array.dtype} cannot hold numbers so large") from None
    # NaN differs from itself.
    if (is_lost := is_lost & ((written == written) | (held == held))).any():
        raise ValueError(f"an array of {array.dtype} cannot hold {written[is_lost][0]}")

    def write() -> None:
        array[changed] = held

    return write
