"""What an op of arith, math or index says of itself."""

import functools
from typing import NamedTuple

from hclopt.native.bindings import ir

_FLAG_HOLDERS = {"fastmath": "#arith.fastmath<", "overflowFlags": "#arith.overflow<"}
_FAST = ("reassoc", "nnan", "ninf", "nsz", "arcp", "contract", "afn")
_INHERENT = (*_FLAG_HOLDERS, "isExact", "pred", "predicate", "roundingmode", "value")


class Modifiers(NamedTuple):
    """An op's own attributes. Those that a user has added mean nothing, and are left out."""

    text: str = ""
    """As the generic form spells them."""
    flags: frozenset[str] = frozenset()
    """Such as `reassoc` and `nsw`, and `rounds` for a rounding mode."""
    predicate: int | None = None


def modifiers(op: ir.Operation) -> Modifiers:
    present = {name: op.attributes[name] for name in _INHERENT if name in op.attributes}
    flags = frozenset().union(*(_flags(name, str(present[name])) for name in present.keys() & _FLAG_HOLDERS))
    if op.name == "arith.truncf" and "roundingmode" in present:
        flags |= {"rounds"}
    is_comparison = op.name in ("arith.cmpi", "arith.cmpf")
    predicate = int(present["predicate"].value) if is_comparison else None
    return Modifiers(", ".join(f"{name} = {value}" for name, value in present.items()), flags, predicate)


@functools.cache
def _flags(holder: str, spelling: str) -> frozenset[str]:
    # The bindings give these attributes only as text.
    if not spelling.startswith(_FLAG_HOLDERS[holder]):
        return frozenset()
    names = {name.strip() for name in spelling.removeprefix(_FLAG_HOLDERS[holder]).removesuffix(">").split(",")}
    return frozenset(_FAST if "fast" in names else names - {"none"})
