"""What the kinds of vector reduction mean."""

from hclopt.ir import arithmetic
from hclopt.ir.builder import Builder
from hclopt.native.bindings import ir

_BY_TYPE = ("add", "mul", "and", "or", "xor")
_AS_IN_ARITH = ("minsi", "minui", "maxsi", "maxui", "minimumf", "maximumf", "minnumf", "maxnumf")


def combiner(op: ir.Operation, element: ir.Type) -> str:
    """The op of arith that combines two values as `op` does."""
    suffix = "f" if isinstance(element, ir.FloatType) else "i"
    names = {kind: kind + suffix for kind in _BY_TYPE} | {kind: kind for kind in _AS_IN_ARITH}
    return next(name for kind, name in names.items() if has_kind(op, kind))


def has_kind(op: ir.Operation, kind: str) -> bool:
    return bool(op.attributes["kind"] == ir.Attribute.parse(f"#vector.kind<{kind}>"))


def neutral(build: Builder, op: ir.Operation, element: ir.Type) -> ir.Value:
    """The scalar that changes nothing in `op`."""
    value = arithmetic.neutral(f"arith.{combiner(op, element)}", element)
    return build.value("arith.constant", [], element, value=value)


def with_neutral_lanes(build: Builder, op: ir.Operation, vector: ir.Value, mask: ir.Value) -> ir.Value:
    """`vector`, with a value that changes nothing in `op` wherever the mask is off."""
    scalar = neutral(build, op, vector.type.element_type)
    return build.select(mask, vector, build.value("vector.broadcast", [scalar], vector.type))
