"""Asks MLIR's C API what the bindings do not: whether an attribute is one of an op's own."""

import ctypes

from hclopt.native.bindings import ir
from hclopt.native.capsules import address_of
from hclopt.native.installation import library_path


class StringRef(ctypes.Structure):
    _fields_ = (("data", ctypes.c_char_p), ("length", ctypes.c_size_t))


def is_inherent(op_name: str, attribute: str) -> bool:
    """Whether the definition of a registered op lists this attribute."""
    prototype = ctypes.PYFUNCTYPE(ctypes.c_bool, ctypes.c_void_p, StringRef)
    has = prototype(("mlirOperationHasInherentAttributeByName", ctypes.PyDLL(library_path("MLIRPythonCAPI") or "")))
    op, name = ir.Operation.create(op_name, ip=False).operation, attribute.encode()
    # An op that has no attributes of its own says yes to every name, even the empty one.
    return bool(has(address_of(op), StringRef(name, len(name))) and not has(address_of(op), StringRef(b"", 0)))
