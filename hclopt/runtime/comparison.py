"""Compares results with a reference: integers exactly, reals within a tolerance."""

import math
from collections.abc import Iterator, Mapping
from decimal import Decimal
from fractions import Fraction

import numpy as np

from hclopt.runtime.array_files import read_archive
from hclopt.runtime.elements import Array
from hclopt.support.diagnostics import HcloptError, Position

DEFAULT_RTOL = 1e-5
DEFAULT_ATOL = 1e-8


def load(path: str) -> dict[str, Array]:
    try:
        reference = {name: _numbers(name, array) for name, array in read_archive(path).items()}
    except ValueError as error:
        raise HcloptError(f"cannot read the reference: {error}", Position(path)) from None
    if not reference:
        raise HcloptError("the reference holds no arrays, so nothing would be checked", Position(path))
    return reference


def _numbers(name: str, array: Array) -> Array:
    """`--results` saves what no numpy type holds as decimal text."""
    if array.dtype.kind != "U":
        return array
    try:
        return np.array([Decimal(text) for text in array.flat], object).reshape(array.shape)
    except ArithmeticError:
        raise ValueError(f"'{name}' is no array of numbers") from None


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
    are_integers = got.dtype.kind in "biu" or all(isinstance(item, int) for item in got.flat)
    if are_integers or (got.dtype == object and wanted.dtype.kind in "biuO"):
        pairs = zip(got.ravel().tolist(), wanted.ravel().tolist(), strict=True)
        return np.array([0 if a == b else _gap(a, b) for a, b in pairs], "f8").reshape(got.shape)
    precise = "c16" if "c" in (got.dtype.kind, wanted.dtype.kind) else "f8"
    a, b = got.astype(precise), wanted.astype(precise)
    with np.errstate(all="ignore"):
        close = np.isclose(a, b, DEFAULT_RTOL if rtol is None else rtol, DEFAULT_ATOL if atol is None else atol, True)
        return np.where(close, 0, np.nan_to_num(np.abs(a - b), nan=np.inf))


def _gap(got: int | Decimal, wanted: float | Decimal) -> float:
    """The distance between two numbers that differ. It is never zero, however close they are."""
    try:
        return max(float(abs(Fraction(got) - Fraction(wanted))), math.ulp(0))
    except (OverflowError, TypeError, ValueError):
        return math.inf
