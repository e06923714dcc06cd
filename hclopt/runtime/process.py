"""Settings for a process that exists to run one program. The Python API leaves its host's process alone."""

import ctypes
import importlib
import os

_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3
_BLAS_THREADS = "OPENBLAS_NUM_THREADS"


def prepare() -> None:
    # numpy's OpenBLAS would start threads that spin on the cores that the program needs.
    if _BLAS_THREADS not in os.environ:
        os.environ[_BLAS_THREADS] = "1"
        importlib.import_module("numpy")
        del os.environ[_BLAS_THREADS]
    # Memory that glibc gives back to the system costs a page fault for every 4 KB when it is next used.
    if tune := getattr(ctypes.CDLL(None), "mallopt", None):
        tune(_MMAP_THRESHOLD, 32 << 20)
        tune(_TRIM_THRESHOLD, 256 << 20)
