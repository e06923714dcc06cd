"""Finds the handle that MLIR's C API has for an object of the bindings."""

import ctypes
from typing import Any

_unwrap = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)
_name_of = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(("PyCapsule_GetName", ctypes.pythonapi))


def address_of(wrapper: Any) -> int:
    capsule = wrapper._CAPIPtr
    return int(_unwrap(capsule, _name_of(capsule)))


def of_operation(address: int) -> object:
    """What `Operation._CAPICreate` takes."""
    new = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.c_char_p, ctypes.c_void_p)
    return new(("PyCapsule_New", ctypes.pythonapi))(address, b"mlir.ir.Operation._CAPIPtr", None)
