"""Rearranges loops among the positions that they hold."""

from hclopt.passes.schedule import nests
from hclopt.passes.schedule.step import Step


def apply(step: Step) -> None:
    given = step.several_loops()
    nest, wanted = nests.spanning(step, given), iter(given)
    nests.permute(step, nest, [next(wanted) if loop in given else loop for loop in nest])
