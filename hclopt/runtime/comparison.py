"""Compares results with a reference: integers exactly, reals within a tolerance."""

import zipfile
from collections.abc import Iterator, Mapping
from fractions import Fraction

import numpy as np

from hclopt.runtime.elements import Array
from hclopt.support.diagnostics import HcloptError, Position

DEFAULT_RTOL = 1e-5
DEFAULT_ATOL = 1e-8


def load(path: str) -> dict[str, Array]:
    try:
        with np.lib.npyio.NpzFile(open(path, "rb"), own_fid=True) as archive:
            reference = {name: archive[name] for name in archive.files}
    except (OSError, ValueError, zipfile.BadZipFile) as error:
        raise HcloptError(f"cannot read the reference: {error}", Position(path)) from None
    if not reference:
        raise HcloptError("the reference holds no arrays, so nothing would be checked", Position(path))
    return reference


def differences(
    got: Mapping[str, Array], reference: Mapping[str, Array], rtol: float | None, atol: float | None
) -> Iterator[str]:
    """One sentence for each array of the reference that `got` does not match."""
    for name, wanted in reference.items():
        if name not in got:
            yield f"there is no {name}; the program gives {', '.join(got) or 'nothing'}"
        elif got[name].shape != wanted.shape:
            yield f"{name} has shape {list(got[name].shape)} instead of {list(wanted.shape)}"
        elif (excess := _excess(got[name], wanted, rtol, atol)).any():
            worst = np.unravel_index(np.argmax(excess), excess.shape)
            place = f"[{', '.join(map(str, worst))}]" if worst else ""
            share = (
                f" ({np.count_nonzero(excess)} of {excess.size} elements differ; this is the worst)" if worst else ""
            )
            yield f"{name}{place} is {got[name][worst]} instead of {wanted[worst]}{share}"


def _excess(got: Array, wanted: Array, rtol: float | None, atol: float | None) -> Array:
    """For each element, zero if it matches and otherwise how far off it is."""
    if got.dtype.kind in "biuO" and wanted.dtype.kind in "biuOU":
        gaps = [
            abs(Fraction(a) - Fraction(b)) for a, b in zip(got.ravel().tolist(), wanted.ravel().tolist(), strict=True)
        ]
        return np.array([float(min(gap, Fraction(10**300))) or float(gap != 0) for gap in gaps]).reshape(got.shape)
    precise = "c16" if "c" in (got.dtype.kind, wanted.dtype.kind) else "f8"
    a, b = got.astype(precise), wanted.astype(precise)
    with np.errstate(all="ignore"):
        close = np.isclose(a, b, DEFAULT_RTOL if rtol is None else rtol, DEFAULT_ATOL if atol is None else atol, True)
        return np.where(close, 0, np.nan_to_num(np.abs(a - b), nan=np.inf))
