"""Gives a program with omp ops an OpenMP runtime: the system's, or else one that has a single thread."""

import ctypes
import functools
import os
from collections.abc import Sequence

from hclopt.embedded import linking
from hclopt.native.bindings import ir
from hclopt.runtime import libraries

_NAMES = ("libomp.so", "libomp.so.5", "libiomp5.so", "libomp.dylib")
_PROOF = "__kmpc_fork_call"


@functools.cache
def find_library(given: tuple[str, ...]) -> str | None:
    for name in (*(os.path.abspath(path) if os.path.exists(path) else path for path in given), *_NAMES):
        try:
            if hasattr(ctypes.CDLL(name), _PROOF):
                return name
        except OSError:
            continue
    return None


def provide(root: ir.Operation, shared_libs: Sequence[str]) -> list[str]:
    """Returns the libraries that the program now needs."""
    if library := find_library(tuple(shared_libs)):
        return list(dict.fromkeys([*shared_libs, libraries.loaded_from(library)]))
    linking.link(root, "openmp")
    return list(shared_libs)
