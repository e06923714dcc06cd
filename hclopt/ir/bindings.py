"""Imports the bindings."""

import importlib
import sys
import types

from hclopt.diagnostics import HcloptError
from hclopt.installation import REMEDY

__all__ = ["PassManager", "ir", "skip_op_classes"]


class _LateNumpy(types.ModuleType):
    def __getattr__(self, name: str) -> object:
        if name.startswith("__"):
            raise AttributeError(name)
        return getattr(importlib.import_module("numpy"), name)


# mlir.ir imports numpy for a few attribute builders, which doubles its import time. This one waits until they are used.
_hide_numpy = "numpy" not in sys.modules
if _hide_numpy:
    sys.modules["numpy"] = _LateNumpy("numpy")
try:
    from mlir import ir
    from mlir.passmanager import PassManager
except ImportError as error:
    raise HcloptError(f"cannot load MLIR's Python bindings: {error}", help=REMEDY) from None
finally:
    if _hide_numpy:
        del sys.modules["numpy"]


def skip_op_classes() -> None:
    """Stops the bindings from importing a dialect's generated classes at the first sight of one of its ops."""
    if settings := getattr(ir, "_globals", None):
        settings.dialect_search_modules = []
