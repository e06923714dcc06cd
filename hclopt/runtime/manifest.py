"""What a shared library says of its functions, for `hclopt.load`. Nothing here imports MLIR.

It is JSON in the symbol `SYMBOL`. Function number n is called through the thunk `thunk_name(n)`.
"""

import dataclasses
import json
from collections.abc import Sequence
from typing import Any, NamedTuple

from hclopt.runtime.elements import Complex, Element, FixedPoint, Integer, Real
from hclopt.runtime.slots import Entry, Slot
from hclopt.support.diagnostics import Position

SYMBOL = "hclopt_manifest"
_FORMAT = 1


class Manifest(NamedTuple):
    functions: Sequence[Entry]
    assertions: Sequence[Position | None]


def thunk_name(number: int) -> str:
    return f"hclopt_call_{number}"


def encode(manifest: Manifest) -> bytes:
    functions = [
        each._asdict() | {side: list(map(dataclasses.asdict, getattr(each, side))) for side in ("arguments", "results")}
        for each in manifest.functions
    ]
    return json.dumps({"format": _FORMAT, "functions": functions, "assertions": manifest.assertions}).encode()


def decode(data: bytes) -> Manifest | None:
    """None if a later hclopt wrote it."""
    if (held := json.loads(data))["format"] > _FORMAT:
        return None
    functions = [
        Entry(**each | {side: tuple(map(_slot, each[side])) for side in ("arguments", "results")})._replace(
            position=each["position"] and Position(*each["position"])
        )
        for each in held["functions"]
    ]
    return Manifest(functions, [each and Position(*each) for each in held["assertions"]])


def _slot(fields: dict[str, Any]) -> Slot:
    shape = None if fields["shape"] is None else tuple(fields["shape"])
    return dataclasses.replace(Slot(**fields), element=_element(fields["element"]), shape=shape)


def _element(fields: dict[str, Any]) -> Element:
    if "raw" in fields:
        return FixedPoint(Integer(**fields["raw"]), fields["fraction"])
    if "part" in fields:
        return Complex(Real(**fields["part"]))
    return Real(**fields) if "name" in fields else Integer(**fields)
