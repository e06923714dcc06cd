"""Cuts a loop into strips of several iterations."""

from dataclasses import replace

from hclopt.kernels.transforms.decision import require
from hclopt.kernels.tree import Loop


def can_be_cut(loop: Loop) -> bool:
    return len(loop.lower) == len(loop.upper) == loop.step == 1


def require_cuttable(*loops: Loop) -> None:
    require(all(map(can_be_cut, loops)), "its bounds are a minimum or a maximum")


def whole_strips(loop: Loop, width: int) -> tuple[Loop, Loop]:
    """The iterations that fill strips of `width`, with that step, and the rest."""
    (start,), (end,) = loop.lower, loop.upper
    middle = start + ((end - start) // width) * width
    # Where the loop is empty, `middle` lies before its start.
    rest = replace(loop, lower=(middle,) if loop.trips else (middle, start), threads=1, is_final=True)
    return replace(loop, upper=(middle,), step=width), rest


def present(*loops: Loop) -> tuple[Loop, ...]:
    return tuple(loop for loop in loops if loop.trips != 0)
