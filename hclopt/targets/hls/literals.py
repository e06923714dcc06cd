"""Constants as C++ initializers."""

import math
import textwrap
from collections.abc import Sequence

from hclopt.ir import constants, ops, weights
from hclopt.native.bindings import ir
from hclopt.targets.hls import expressions as cpp
from hclopt.targets.hls import scalars
from hclopt.targets.hls.buffers import Array
from hclopt.targets.hls.cpp_types import Real, Type, Unsupported


def initializer(op: ir.Operation, array: Array) -> str:
    """The initial value of a global."""
    if (value := ops.attribute(op, "initial_value")) is None:
        raise Unsupported(f"@{ops.symbol_name(op)} is defined elsewhere")
    if isinstance(value, ir.UnitAttr):
        return "{}"
    return braces([literal(number, array.element) for number in _numbers(value)], array)


def _numbers(value: ir.Attribute) -> list[int | float]:
    if weights.is_resource(value) and not weights.blob(value):
        raise Unsupported("the data of its constant is elided")
    if (array := constants.to_array(value)) is not None:
        is_bits = isinstance(value.type.element_type, ir.BF16Type)
        return list(((array.astype("u4") << 16).view("f4") if is_bits else array).ravel().tolist())
    if weights.is_resource(value) and str(value.type.element_type) == "i1":
        return [byte & 1 for byte in bytes(weights.blob(value))]
    if not isinstance(value, ir.DenseElementsAttr):
        raise Unsupported("its constant cannot be read")
    return constants.to_numbers(value)


def literal(number: int | float, type_: Type) -> str:
    """For fixed point, the number is the raw integer."""
    if isinstance(type_, Real):
        return str(cpp.real(float(number), type_))
    return str(scalars.from_bits(cpp.assignable(cpp.integer(int(number)), type_), type_))


def braces(literals: Sequence[str], array: Array) -> str:
    def nested(items: Sequence[str], shape: Sequence[int]) -> str:
        if not shape:
            return items[0]
        size = math.prod(shape[1:])
        return "{" + ", ".join(nested(items[n : n + size], shape[1:]) for n in range(0, len(items), size)) + "}"

    if array.shape and set(literals) <= {"0", "0.0", "0.0f"} and not getattr(array.element, "is_ap", False):
        return "{}"
    text = nested(literals, array.shape)
    lines = textwrap.wrap(text, 116, break_long_words=False, break_on_hyphens=False)
    return text if len(text) < 60 else "\n    ".join(["", *lines])
