"""Loads the bindings in half the usual time, by means that are only fit for a process of hclopt's own."""

import importlib
import sys
import types


class _LateNumpy(types.ModuleType):
    """Stands in for numpy in mlir.ir, which imports it for a few attribute builders that are seldom used."""

    def __getattr__(self, name: str) -> object:
        if name.startswith("__"):
            raise AttributeError(name)
        return getattr(importlib.import_module("numpy"), name)


def load_bindings() -> None:
    if "hclopt.native.bindings" in sys.modules:
        return
    stand_in = _LateNumpy("numpy")
    sys.modules.setdefault("numpy", stand_in)
    try:
        from hclopt.native import bindings
    finally:
        if sys.modules["numpy"] is stand_in:
            del sys.modules["numpy"]
    bindings.skip_op_classes()
