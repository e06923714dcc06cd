"""What the kinds of vector reduction mean."""

from hclopt.ir import sizes
from hclopt.ir.builder import Builder
from hclopt.native.bindings import ir

_BY_TYPE = ("add", "mul", "and", "or", "xor")
_AS_IN_ARITH = ("minsi", "minui", "maxsi", "maxui", "minimumf", "maximumf", "minnumf", "maxnumf")
_NEUTRAL_REALS = {
    "addf": "-0.0",
    "mulf": "1",
    "minimumf": "inf",
    "maximumf": "-inf",
    "minnumf": "nan",
    "maxnumf": "nan",
}


def combiner(op: ir.Operation, element: ir.Type) -> str:
    """The op of arith that combines two values as `op` does."""
    suffix = "f" if isinstance(element, ir.FloatType) else "i"
    names = {kind: kind + suffix for kind in _BY_TYPE} | {kind: kind for kind in _AS_IN_ARITH}
    return next(name for kind, name in names.items() if has_kind(op, kind))


def has_kind(op: ir.Operation, kind: str) -> bool:
    return bool(op.attributes["kind"] == ir.Attribute.parse(f"#vector.kind<{kind}>"))


def with_neutral_lanes(build: Builder, op: ir.Operation, vector: ir.Value, mask: ir.Value) -> ir.Value:
    """`vector`, with a value that changes nothing in `op` wherever the mask is off."""
    element = vector.type.element_type
    name = combiner(op, element)
    if name in _NEUTRAL_REALS:
        real = ir.FloatAttr.get(element, float(_NEUTRAL_REALS[name]))
        neutral = build.op("arith.constant", [], [element], value=real).result
    else:
        lowest = -(1 << sizes.bits(element) - 1)
        integers = {"muli": 1, "andi": -1, "minui": -1, "minsi": -lowest - 1, "maxsi": lowest}
        neutral = build.constant(integers.get(name, 0), element)
    return build.select(mask, vector, build.value("vector.broadcast", [neutral], vector.type))
