"""Functions of MLIR's C API that the bindings do not offer."""

import ctypes
import functools
from typing import Any

from hclopt.native.installation import library_path


class StringRef(ctypes.Structure):
    _fields_ = (("data", ctypes.c_char_p), ("length", ctypes.c_size_t))


@functools.cache
def function(name: str, result: Any, *parameters: Any) -> Any:
    return ctypes.PYFUNCTYPE(result, *parameters)((name, ctypes.PyDLL(library_path("MLIRPythonCAPI") or "")))
