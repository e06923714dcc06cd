"""Reads numpy's .npy and .npz files."""

import contextlib
from collections.abc import Iterator

import numpy as np

from hclopt.runtime.elements import Array


def read_array(path: str) -> Array:
    """Raises ValueError, with the reason."""
    with _explained(path, ".npy"), open(path, "rb") as stream:
        array: Array = np.lib.format.read_array(stream, allow_pickle=False)
    return array


def read_archive(path: str) -> dict[str, Array]:
    """Raises ValueError, with the reason."""
    with _explained(path, ".npz"), open(path, "rb") as stream, np.lib.npyio.NpzFile(stream) as archive:
        arrays = {name: archive[name] for name in archive.files}
        for name, array in arrays.items():
            if not isinstance(array, np.ndarray) or array.dtype.kind not in "biufcU":
                raise ValueError(f"'{name}' is no array of numbers")
    return arrays


@contextlib.contextmanager
def _explained(path: str, suffix: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ValueError(f"cannot read {path}: {error.strerror or error}") from None
    # A damaged file raises whatever zipfile, zlib, the tokenizer or the allocator makes of it.
    except Exception as error:
        raise ValueError(f"{path} is not a {suffix} file of numbers: {error or type(error).__name__}") from None
