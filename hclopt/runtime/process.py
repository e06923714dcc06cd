"""Settings for a process that exists to run one program. The Python API leaves its host's process alone."""

import ctypes
import importlib
import os
import sys

from hclopt.support import heap
from hclopt.support.diagnostics import HcloptError, Position

_LINE_BUFFERED = 1
_BLAS_THREADS = "OPENBLAS_NUM_THREADS"


def load_numpy() -> None:
    # numpy's OpenBLAS would start threads that spin on the cores that the program needs.
    if _BLAS_THREADS not in os.environ:
        os.environ[_BLAS_THREADS] = "1"
        importlib.import_module("numpy")
        del os.environ[_BLAS_THREADS]


def prepare() -> None:
    load_numpy()
    # So that what a program printed is not lost when it crashes.
    ctypes.CDLL(None).setvbuf(_stdout(), None, _LINE_BUFFERED, ctypes.c_size_t(0))
    heap.keep_freed_memory()


def check_printed() -> None:
    """Programs never look at what printf returns."""
    libc = ctypes.CDLL(None)
    if libc.fflush(_stdout()) or libc.ferror(_stdout()):
        raise HcloptError("cannot write all that the program printed; is the disk full?", Position("<stdout>"))


def _stdout() -> ctypes.c_void_p:
    return ctypes.c_void_p.in_dll(ctypes.CDLL(None), "__stdoutp" if sys.platform == "darwin" else "stdout")
