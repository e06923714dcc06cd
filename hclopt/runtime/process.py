"""Settings for a process that exists to run one program. The Python API leaves its host's process alone."""

import ctypes
import importlib
import os
import sys

from hclopt.support import heap

_LINE_BUFFERED = 1
_BLAS_THREADS = "OPENBLAS_NUM_THREADS"


def prepare() -> None:
    # numpy's OpenBLAS would start threads that spin on the cores that the program needs.
    if _BLAS_THREADS not in os.environ:
        os.environ[_BLAS_THREADS] = "1"
        importlib.import_module("numpy")
        del os.environ[_BLAS_THREADS]
    libc = ctypes.CDLL(None)
    # So that what a program printed is not lost when it crashes.
    stdout = ctypes.c_void_p.in_dll(libc, "__stdoutp" if sys.platform == "darwin" else "stdout")
    libc.setvbuf(stdout, None, _LINE_BUFFERED, ctypes.c_size_t(0))
    heap.keep_freed_memory()
