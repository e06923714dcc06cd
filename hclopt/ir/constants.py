"""Constant tensors as numpy arrays."""

import math
import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hclopt.ir import weights
from hclopt.native.bindings import ir

Array = NDArray[Any]
_MOST_INLINE = 4096
_TRUTHS = {"false": "0", "true": "1"}


def dtype_of(element: ir.Type) -> np.dtype[np.generic] | None:
    """None for a type that numpy would store in another way."""
    if isinstance(element, ir.F16Type | ir.F32Type | ir.F64Type):
        return np.dtype(f"f{element.width // 8}")
    if isinstance(element, ir.IndexType):
        return np.dtype("i8")
    if isinstance(element, ir.IntegerType) and element.width in (8, 16, 32, 64):
        return np.dtype(f"{'u' if element.is_unsigned else 'i'}{element.width // 8}")
    return None


def to_array(value: ir.Attribute) -> Array | None:
    """A read-only view of a dense attribute or a resource, which lives as long as the context.

    A resource of bf16 gives its bits.
    """
    is_resource = weights.is_resource(value)
    if not (is_resource or isinstance(value, ir.DenseElementsAttr)):
        return None
    element = value.type.element_type
    if (dtype := np.dtype("u2") if is_resource and isinstance(element, ir.BF16Type) else dtype_of(element)) is None:
        return None
    if not is_resource:
        return np.asarray(value).view(dtype).reshape(value.type.shape)
    data = np.frombuffer(weights.blob(value), np.uint8)
    is_whole = data.size == dtype.itemsize * np.prod(value.type.shape)
    return data.view(dtype).reshape(value.type.shape) if is_whole else None


def from_array(values: Array, element: ir.Type) -> ir.Attribute:
    return ir.DenseElementsAttr.get(np.ascontiguousarray(values), type=element, shape=list(values.shape))


def to_attribute(values: Array, type_: ir.RankedTensorType) -> ir.Attribute:
    """Large ones become resources, which MLIR neither copies nor hashes."""
    if values.dtype == bool:
        return ir.Attribute.parse(f"dense<{str(values.tolist()).lower()}> : {type_}")
    if values.size <= _MOST_INLINE:
        return from_array(values, type_.element_type)
    return weights.make_resource(np.ascontiguousarray(values).data, type_, "folded")


def to_numbers(value: ir.DenseElementsAttr) -> list[int | float]:
    """For integers and bf16 that numpy cannot hold. The bindings give no access to them but the printed form."""
    type_, body = value.type, str(value).partition("<")[2].rpartition("> :")[0]
    element, total = type_.element_type, math.prod(type_.shape)
    if not body.startswith('"0x'):
        words = re.findall(r"[^\[\], ]+", body)
        numbers = [
            ir.Attribute.parse(f"{w} : {element}").value
            if isinstance(element, ir.FloatType)
            else int(_TRUTHS.get(w, w))
            for w in words
        ]
        return numbers * (total // len(numbers))
    data = bytes.fromhex(body[3:-1])
    if element.width == 1:  # Eight to a byte.
        return [data[n // 8] >> n % 8 & 1 for n in range(total)]
    size = len(data) // total
    raws = [int.from_bytes(data[n : n + size], "little") for n in range(0, len(data), size)]
    return [ir.Attribute.parse(f"{n:#x} : {element}").value if isinstance(element, ir.FloatType) else n for n in raws]
