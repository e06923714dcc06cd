"""Gives a request the processes that it needs. MLIR is loaded only in supervised children."""
