"""Constant tensors as numpy arrays."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hclopt.ir import weights
from hclopt.native import dense_data
from hclopt.native.bindings import ir

Array = NDArray[Any]
_MOST_INLINE = 4096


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
    return to_resource(values, type_, "folded")


def to_resource(values: Array, type_: ir.RankedTensorType, name: str) -> ir.Attribute:
    return weights.make_resource(
        np.require(values, requirements=["C", "A"]).reshape(-1).view(np.uint8).data, type_, name
    )


def to_numbers(value: ir.DenseElementsAttr) -> list[int | float]:
    """The elements of a constant whose integers, or bf16, numpy cannot hold. An i1 is 0 or 1."""
    element, total = value.type.element_type, math.prod(value.type.shape)
    if element.width == 1:  # Whether these are packed depends on the release of MLIR.
        return [int(value[number]) for number in range(total)]
    size = (element.width + 7) // 8  # Unlike a buffer, an attribute pads only to whole bytes.
    data = dense_data.of_attribute(value, size, total)
    numbers = [_decode(int.from_bytes(data[n : n + size], "little"), element) for n in range(0, len(data), size)]
    return numbers * total if len(numbers) == 1 else numbers


def _decode(bits: int, element: ir.Type) -> int | float:
    if isinstance(element, ir.FloatType):
        return float(ir.Attribute.parse(f"{bits:#x} : {element}").value)
    modulus = 1 << int(element.width)
    bits %= modulus
    return bits - modulus if not element.is_unsigned and 2 * bits >= modulus else bits
