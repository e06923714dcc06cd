"""Lets MLIR use its threads, by calling its C API without the GIL.

The bindings hold the GIL throughout a run, so a diagnostic from another thread would wait for it for ever. Here a
diagnostic only marks the run as one to repeat in the ordinary way.
"""

import ctypes

from hclopt.native import c_api
from hclopt.native.bindings import PassManager, ir
from hclopt.native.capsules import address_of

_Handler = ctypes.CFUNCTYPE(ctypes.c_int8, ctypes.c_void_p, ctypes.c_void_p)


def available() -> bool:
    return c_api.library(holds_gil=False) is not None


def run_silently(manager: PassManager, op: ir.Operation) -> bool:
    """Whether the passes succeeded with nothing to say. If not, the IR is of no further use."""
    return _call(op.context, "mlirPassManagerRunOnOp", manager, op)


def verify_silently(op: ir.Operation) -> bool:
    return _call(op.context, "mlirOperationVerify", op)


def _call(context: ir.Context, name: str, *arguments: object) -> bool:
    library, heard = c_api.library(holds_gil=False), []

    def hear(*_: object) -> int:
        heard.append(True)
        return 1

    handle, handler = ctypes.c_void_p(address_of(context)), _Handler(hear)
    library.mlirContextAttachDiagnosticHandler.restype = ctypes.c_uint64
    number = library.mlirContextAttachDiagnosticHandler(handle, handler, None, None)
    function = library[name]
    function.restype = ctypes.c_int8
    context.enable_multithreading(True)
    try:
        return bool(function(*(ctypes.c_void_p(address_of(each)) for each in arguments))) and not heard
    finally:
        context.enable_multithreading(False)
        library.mlirContextDetachDiagnosticHandler(handle, ctypes.c_uint64(number))
