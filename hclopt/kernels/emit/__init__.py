"""Writes a tree as MLIR functions."""
