"""What a shared library says of its functions, for `hclopt.load`. Nothing here imports MLIR.

It is JSON in the symbol `SYMBOL`. Function number n is called through the thunk `thunk_name(n)`.
"""

import dataclasses
import json
from collections.abc import Sequence
from typing import Any, NamedTuple

from hclopt.runtime.elements import Complex, Element, FixedPoint, Integer, Real
from hclopt.runtime.slots import Entry, Kept, Slot
from hclopt.support.diagnostics import Position

SYMBOL = "hclopt_manifest"
_FORMAT = 2


class Manifest(NamedTuple):
    functions: Sequence[Entry]
    assertions: Sequence[Position | None]
    cpu_features: Sequence[str] = ()


def thunk_name(number: int) -> str:
    return f"hclopt_call_{number}"


def encode(manifest: Manifest) -> bytes:
    functions = [
        each._asdict() | {side: list(map(dataclasses.asdict, getattr(each, side))) for side in ("arguments", "results")}
        for each in manifest.functions
    ]
    return json.dumps({"format": _FORMAT, **manifest._asdict(), "functions": functions}).encode()


def decode(data: bytes) -> Manifest | None:
    """None if a later hclopt wrote it."""
    if (held := json.loads(data))["format"] > _FORMAT:
        return None
    if held["format"] == 1:
        held["cpu_features"] = []
        for function in held["functions"]:
            function |= {"frees_arguments": function["manages_memory"], "keeps": Kept.ANYTHING}
    assertions = [each and Position(*each) for each in held["assertions"]]
    return Manifest(list(map(_entry, held["functions"])), assertions, held["cpu_features"])


def _entry(fields: dict[str, Any]) -> Entry:
    return Entry(**fields)._replace(
        position=fields["position"] and Position(*fields["position"]),
        arguments=tuple(map(_slot, fields["arguments"])),
        results=tuple(map(_slot, fields["results"])),
        keeps=Kept(fields["keeps"]),
    )


def _slot(fields: dict[str, Any]) -> Slot:
    shape = None if fields["shape"] is None else tuple(fields["shape"])
    return dataclasses.replace(Slot(**fields), element=_element(fields["element"]), shape=shape)


def _element(fields: dict[str, Any]) -> Element:
    if "raw" in fields:
        return FixedPoint(Integer(**fields["raw"]), fields["fraction"])
    if "part" in fields:
        return Complex(Real(**fields["part"]))
    return Real(**fields) if "name" in fields else Integer(**fields)
