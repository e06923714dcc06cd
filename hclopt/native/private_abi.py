"""The uses of MLIR's private C++ ABI: printing without a call into Python for every few bytes, and reading blobs.

They are speed-ups only, for exactly the builds that they were tested on.
"""

import ctypes
import os
import sys

from hclopt.native import c_api, exported
from hclopt.native.bindings import ir
from hclopt.native.capsules import address_of
from hclopt.native.installation import wheel_version
from hclopt.native.print_flags import PrintFlags
from hclopt.support.files import contents, scratch_file

_TESTED = {("22.1.8.4", "linux", "x86_64")}
_OPEN_STREAM = "_ZN4llvm14raw_fd_ostreamC1EibbNS_11raw_ostream11OStreamKindE"
_CLOSE_STREAM = "_ZN4llvm14raw_fd_ostreamD1Ev"
_PRINT = "_ZN4mlir9Operation5printERN4llvm11raw_ostreamERKNS_15OpPrintingFlagsE"
_RESOURCE_DATA = "_ZN4mlir25DenseResourceElementsAttr7getDataEv"


class _ArrayRef(ctypes.Structure):
    _fields_ = (("address", ctypes.c_void_p), ("size", ctypes.c_size_t))


def available() -> bool:
    return (wheel_version(), sys.platform, os.uname().machine) in _TESTED


def print_verified(op: ir.Operation, wanted: PrintFlags) -> bytes:
    library = c_api.library()
    stream = (ctypes.c_void_p * 64)()  # Ample room for an llvm::raw_fd_ostream.
    with scratch_file() as file, exported.printing_flags(wanted) as flags:
        library.mlirOpPrintingFlagsAssumeVerified(flags)
        getattr(library, _OPEN_STREAM)(stream, file.fileno(), False, False, 0)
        getattr(library, _PRINT)(ctypes.c_void_p(address_of(op)), stream, flags)
        getattr(library, _CLOSE_STREAM)(stream)
        return contents(file)


def resource_data(resource: ir.Attribute) -> memoryview:
    """The memory of a dense_resource attribute, which lasts as long as its context."""
    function = c_api.function(_RESOURCE_DATA, _ArrayRef, ctypes.c_void_p)
    data = function(ctypes.byref(ctypes.c_void_p(address_of(resource))))
    return memoryview((ctypes.c_char * data.size).from_address(data.address) if data.size else b"").cast("B")
