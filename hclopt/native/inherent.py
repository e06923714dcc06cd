"""Asks MLIR's C API what the bindings do not: whether an attribute is one of an op's own."""

import ctypes

from hclopt.native import c_api
from hclopt.native.bindings import ir
from hclopt.native.c_api import StringRef
from hclopt.native.capsules import address_of


def is_inherent(op_name: str, attribute: str) -> bool:
    """Whether the definition of a registered op lists this attribute."""
    has = c_api.function("mlirOperationHasInherentAttributeByName", ctypes.c_bool, ctypes.c_void_p, StringRef)
    op, name = ir.Operation.create(op_name, ip=False).operation, attribute.encode()
    # An op that has no attributes of its own says yes to every name, even the empty one.
    return bool(has(address_of(op), StringRef(name, len(name))) and not has(address_of(op), StringRef(b"", 0)))
