"""Random programs over every dialect that the interpreter knows. It is their oracle."""

from whole_programs import arithmetic, buffers, control, tensors, vectors
from whole_programs.program import ARGUMENTS, Program

__all__ = ["ARGUMENTS", "text"]

GROUPS = (arithmetic, control, buffers, tensors, vectors)


def text(seed, for_hardware=False):
    """`for_hardware` leaves out what has no form in HLS."""
    return Program(seed, [each for group in GROUPS for each in group.STATEMENTS], for_hardware).text()
