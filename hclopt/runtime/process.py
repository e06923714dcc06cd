"""Settings for a process that exists to run one program. The Python API leaves its host's process alone."""

import importlib
import os

from hclopt.support import heap, libc
from hclopt.support.diagnostics import HcloptError, Position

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
    libc.buffer_stdout_by_line()
    heap.keep_freed_memory()


def check_printed() -> None:
    """Programs never look at what printf returns."""
    if libc.stdout_has_failed():
        raise HcloptError("cannot write all that the program printed; is the disk full?", Position("<stdout>"))
