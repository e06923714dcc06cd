"""The `hcl` dialect of HeteroCL, and `allo`, its successor, on an MLIR that has neither.

Their ops are unregistered ops, and their types have upstream types as stand-ins. Only the reader and the printer know
their syntax.
"""

DIALECTS = ("hcl", "allo")


def may_have_marks(source: bytes) -> bool:
    """Whether a front end may have marked this input in a way that an op can contradict. It only rules out."""
    return any(mark in source for mark in (b"unsigned", b"itypes", b"otypes", b"get_slice", b"softmax_"))
