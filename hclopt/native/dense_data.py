"""The bytes of a dense constant. The bindings give them only for the types that numpy has."""

import ctypes
import functools
from typing import Any

from hclopt.native.bindings import ir
from hclopt.native.capsules import address_of
from hclopt.native.inherent import StringRef
from hclopt.native.installation import library_path


@functools.cache
def _function(name: str, result: Any, *parameters: Any) -> Any:
    return ctypes.PYFUNCTYPE(result, *parameters)((name, ctypes.PyDLL(library_path("MLIRPythonCAPI") or "")))


def of_attribute(attribute: ir.Attribute, element_size: int, count: int) -> bytes:
    """Those of one element, if all are alike."""
    return _read(address_of(attribute), element_size, count)


def of_op(op: ir.Operation, name: str, element_size: int, count: int) -> bytes:
    """For a constant of complex numbers, which the bindings cannot hand out at all."""
    find = _function("mlirOperationGetAttributeByName", ctypes.c_void_p, ctypes.c_void_p, StringRef)
    return _read(find(address_of(op), StringRef(name.encode(), len(name))), element_size, count)


def _read(handle: int, element_size: int, count: int) -> bytes:
    is_splat = _function("mlirDenseElementsAttrIsSplat", ctypes.c_bool, ctypes.c_void_p)(handle)
    start = _function("mlirDenseElementsAttrGetRawData", ctypes.c_void_p, ctypes.c_void_p)(handle)
    return ctypes.string_at(start, element_size * (min(count, 1) if is_splat else count)) if count else b""
