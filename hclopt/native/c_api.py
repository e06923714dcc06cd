"""Functions of MLIR's C API that the bindings do not offer."""

import ctypes
import functools
from typing import Any

from hclopt.native.installation import library_path


class StringRef(ctypes.Structure):
    _fields_ = (("data", ctypes.c_char_p), ("length", ctypes.c_size_t))


@functools.cache
def library(holds_gil: bool = True) -> Any:
    """The shared library that the bindings link to, or None if it cannot be found.

    A call that may come back into Python, as a diagnostic does, has to hold the GIL.
    """
    if (path := library_path("MLIRPythonCAPI")) is None:
        return None
    return ctypes.PyDLL(path) if holds_gil else ctypes.CDLL(path)


@functools.cache
def function(name: str, result: Any, *parameters: Any) -> Any:
    return ctypes.PYFUNCTYPE(result, *parameters)((name, library() or ctypes.pythonapi))
