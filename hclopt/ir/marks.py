"""The attributes of a function's arguments (`arg_attrs`) and results (`res_attrs`)."""

from collections.abc import Mapping, Sequence

from hclopt.ir import ops
from hclopt.native.bindings import ir

ENCODING = "iree.abi.encoding"
"""The type that an argument or result had before a front end's tool made it signless."""


def of(function: ir.Operation, side: str, count: int) -> list[dict[str, ir.Attribute]]:
    given = ops.attribute(function, side) or [()] * count
    return [{each.name: each.attr for each in marks} for marks in given]


def add(function: ir.Operation, side: str, more: Sequence[Mapping[str, ir.Attribute]]) -> None:
    if any(more):
        pairs = zip(of(function, side, len(more)), more, strict=True)
        function.attributes[side] = ir.ArrayAttr.get([ir.DictAttr.get({**old, **new}) for old, new in pairs])


def was_unsigned(marks: Mapping[str, ir.Attribute]) -> bool:
    encoding = marks.get(ENCODING)
    former = encoding.value if isinstance(encoding, ir.TypeAttr) else None
    return bool(getattr(getattr(former, "element_type", former), "is_unsigned", False))
