"""The bytes of a dense constant. The bindings give them only for the types that numpy has."""

import ctypes

from hclopt.native import c_api
from hclopt.native.bindings import ir
from hclopt.native.c_api import StringRef
from hclopt.native.capsules import address_of


def of_attribute(attribute: ir.Attribute, element_size: int, count: int) -> bytes:
    """The bytes of all elements, or of one if all are alike."""
    return _read(address_of(attribute), element_size, count)


def of_op(op: ir.Operation, name: str, element_size: int, count: int) -> bytes:
    """Reads a constant of complex numbers, which the bindings cannot hand out at all."""
    find = c_api.function("mlirOperationGetAttributeByName", ctypes.c_void_p, ctypes.c_void_p, StringRef)
    return _read(find(address_of(op), StringRef(name.encode(), len(name))), element_size, count)


def _read(handle: int, element_size: int, count: int) -> bytes:
    is_splat = c_api.function("mlirDenseElementsAttrIsSplat", ctypes.c_bool, ctypes.c_void_p)(handle)
    start = c_api.function("mlirDenseElementsAttrGetRawData", ctypes.c_void_p, ctypes.c_void_p)(handle)
    return ctypes.string_at(start, element_size * (min(count, 1) if is_splat else count)) if count else b""
