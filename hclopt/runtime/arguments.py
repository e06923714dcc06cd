"""Turns the text of each `--arg` into an array of the argument's type."""

import json
import math
import re
from collections.abc import Sequence
from decimal import Decimal

import numpy as np

from hclopt.runtime.array_files import read_archive, read_array
from hclopt.runtime.elements import Array
from hclopt.runtime.slots import Entry, Slot
from hclopt.support.diagnostics import count

_FORMS = "an argument is a number, a JSON list such as [[1, 2], [3, 4]], a .npy file, 'random' or 'zeros'"
_STEMS = ("arg", "in", "input", "arr_")
_LARGEST_EXPONENT = 20_000
_REAL = re.compile(r"[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|inf|infinity|nan)", re.IGNORECASE)


def read(texts: Sequence[str], entry: Entry) -> list[Array]:
    given: Sequence[str | Array] = texts
    if len(texts) == 1 and texts[0].strip().endswith(".npz"):
        given = _from_archive(texts[0].strip(), entry)
    if len(given) != len(entry.arguments):
        raise entry.refusal(
            f"@{entry.name} takes {count(len(entry.arguments), 'argument')}, but got {len(texts)}",
            help=f"give one --arg for each; {_FORMS}" if entry.arguments else "",
        )
    values = []
    for number, (text, slot) in enumerate(zip(given, entry.arguments, strict=True)):
        try:
            if not isinstance(text, str):
                values.append(fit(text, slot))
            else:
                values.append(_made(text, slot, number) if text in ("random", "zeros") else fit(_parse(text), slot))
        except ValueError as error:
            raise entry.refusal(f"argument {number} ({slot.text}): {error}") from None
    return values


def _from_archive(path: str, entry: Entry) -> list[Array]:
    """Takes the arrays by their numbered names or else, if there are no others, in the order of saving."""
    try:
        arrays = read_archive(path)
    except ValueError as error:
        raise entry.refusal(str(error)) from None
    wanted = len(entry.arguments)
    stem = next((stem for stem in _STEMS if f"{stem}0" in arrays), None)
    names = [f"{stem}{n}" for n in range(len(arrays)) if f"{stem}{n}" in arrays] if stem else list(arrays)
    if len(names) != wanted or (stem and names[-1] != f"{stem}{wanted - 1}"):
        problem = f"@{entry.name} takes {count(wanted, 'argument')}, but {path} holds {', '.join(arrays) or 'nothing'}"
        raise entry.refusal(problem, help="name the arrays arg0, arg1 and so on")
    return [arrays[name] for name in names]


def _made(word: str, slot: Slot, number: int) -> Array:
    if slot.shape is None or None in slot.shape:
        raise ValueError(f"'{word}' needs a static shape; give a list or a .npy file")
    shape = tuple(extent or 0 for extent in slot.shape)
    if word == "zeros":
        return slot.element.decode(bytes(slot.element.size * math.prod(shape))).reshape(shape).copy()
    return slot.element.random(np.random.default_rng(number), shape)


def _parse(text: str) -> Array:
    text = text.strip()
    if text.endswith(".npy"):
        return read_array(text)
    if re.fullmatch(r"[-+]?(\d+|0x[\da-fA-F]+)", text):
        return np.array(int(text, 16 if "x" in text else 10), object)
    if _REAL.fullmatch(text):
        return np.array(_real(text), object)
    try:
        array = np.array(json.loads(text, parse_float=_real), object)
    except json.JSONDecodeError as error:
        raise ValueError(f"{error.msg.lower()} at character {error.pos + 1}; {_FORMS}") from None
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
    if any(isinstance(item, list) for item in array.reshape(-1)):
        raise ValueError("its rows differ in length")
    return array


def _real(text: str) -> Decimal | float:
    """Decimal keeps every digit, which wide fixed point needs."""
    try:
        value = Decimal(text)
    except ArithmeticError:
        raise ValueError(f"{text} is out of range") from None
    if not value.is_finite():
        return float(value)
    if abs(value.adjusted()) > _LARGEST_EXPONENT:
        raise ValueError(f"{text} is out of range")
    return value


def fit(given: Array, slot: Slot, convert: bool = True) -> Array:
    """Raises ValueError unless it has the slot's shape and range."""
    values = slot.element.accept(given) if convert else given
    if slot.shape is None:
        return values
    if values.size == 0 and values.ndim < len(slot.shape):  # [] cannot show the extents that follow.
        values = values.reshape(*values.shape, *(extent or 0 for extent in slot.shape[values.ndim :]))
    if values.ndim != len(slot.shape) or any(a not in (None, b) for a, b in zip(slot.shape, values.shape, strict=True)):
        raise ValueError(f"expected {_describe(slot.shape)}, but got {_describe(values.shape)}")
    return values


def _describe(shape: Sequence[int | None]) -> str:
    return "shape " + "x".join("?" if extent is None else str(extent) for extent in shape) if shape else "one number"
