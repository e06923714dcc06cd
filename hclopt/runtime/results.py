"""What a call gave, as text or as a .npz archive."""

import io
import json
from collections.abc import Sequence
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from hclopt.runtime.elements import Array
from hclopt.support.diagnostics import Diagnostic, count, note


class Outcome(NamedTuple):
    results: list[Array]
    arguments: list[Array]
    """Their values after the call; empty unless they were asked for."""

    def named(self) -> dict[str, Array]:
        """The values under the names that they have in the archive."""
        named = {f"result{n}": values for n, values in enumerate(self.results)}
        return named | {f"arg{n}": values for n, values in enumerate(self.arguments)}


def text(outcome: Outcome) -> str:
    return "".join(_json(_printable(values)) + "\n" for values in outcome.results)


def _json(values: Array) -> str:
    if values.dtype != object:
        return json.dumps(values.tolist())
    # json cannot write a Decimal.
    return f"[{', '.join(_json(np.asarray(row, object)) for row in values)}]" if values.ndim else _digits(values.item())


def _digits(number: int | Decimal) -> str:
    return f"{number:f}" if isinstance(number, Decimal) else str(number)


def _printable(values: Array) -> Array:
    if values.dtype.kind == "c":
        values = np.stack([values.real, values.imag], axis=-1)
    # By way of text, an f32 gets the fewest digits that identify it: 0.1, not 0.10000000149011612.
    return values.astype(str).astype("f8") if values.dtype == "f4" else values


def timing(name: str, compiling: float, runs: Sequence[float]) -> Diagnostic:
    ordered = sorted(1000 * seconds for seconds in runs)
    median = (ordered[len(ordered) // 2] + ordered[(len(ordered) - 1) // 2]) / 2
    return note(
        f"@{name} ran in {median:.3f} ms (median of {count(len(runs), 'run')}, from {ordered[0]:.3f} to "
        f"{ordered[-1]:.3f}); compiling took {1000 * compiling:.0f} ms"
    )


def archive(outcome: Outcome) -> bytes:
    import zipfile

    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as bundle:
        for name, values in outcome.named().items():
            # A bare ZipInfo has a fixed date, so equal results give equal files.
            with bundle.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as member:
                np.save(member, _portable(values))
    return stream.getvalue()


def _portable(values: Array) -> Array:
    """Numbers that no numpy type holds go as decimal text, since numpy would have to pickle them."""
    if values.dtype != object:
        return values
    return np.array([_digits(item) for item in values.flat], str).reshape(values.shape)
