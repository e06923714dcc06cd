"""A little C++ of hclopt's own, which is compiled at its first use and cached as a user's dialect is."""

import ctypes
import functools
import os
from pathlib import Path

from hclopt.extensions import cache
from hclopt.native import plugins
from hclopt.support.diagnostics import HcloptError, note

_LIBRARY = "bridge.so"


def library(purpose: str) -> ctypes.PyDLL:
    try:
        return _loaded()
    except HcloptError as error:
        raise HcloptError([*error.diagnostics, note(f"hclopt has to compile a helper for {purpose}")]) from None


@functools.cache
def _loaded() -> ctypes.PyDLL:
    code = Path(__file__).with_name("bridge.cpp").read_text()

    def build(folder: str) -> None:
        from hclopt.extensions import small_library

        small_library.build(code, folder, _LIBRARY)

    entry = cache.entry([code.encode(), *cache.compiler_stamps()], build)
    return plugins.open_library(os.path.join(entry, _LIBRARY), ctypes.RTLD_LOCAL)
