"""Helpers on MLIR's public Python bindings."""
