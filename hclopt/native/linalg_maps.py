"""The indexing maps of a linalg op, which a named one does not spell out."""

import importlib

from hclopt.native.bindings import ir


def of(op: ir.Operation) -> list[ir.AffineMap] | None:
    """None unless it is a structured op. MLIR caches the answer in an attribute of the op."""
    # The module `mlir.dialects.linalg` would take longer to import than most runs take.
    ask = getattr(importlib.import_module("mlir._mlir_libs._mlirDialectsLinalg"), "get_indexing_maps", None)
    maps = ask(op) if ask else op.attributes.get("indexing_maps")
    return None if maps is None else [each.value for each in maps]
