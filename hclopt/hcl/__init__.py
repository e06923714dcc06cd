"""The `hcl` dialect of HeteroCL, and `allo`, its successor, on an MLIR that has neither.

Their ops are unregistered ops, and their types have upstream types as stand-ins. Only the reader and the printer know
their syntax.
"""

DIALECTS = ("hcl", "allo")
