"""Splits two loops, and moves both outer halves outside both inner ones."""

from hclopt.passes.schedule import nests
from hclopt.passes.schedule.primitives.split import split
from hclopt.passes.schedule.step import Step


def apply(step: Step) -> None:
    x, y = nests.directly_nested(step)
    y_tile, y_point = split(step, y, step.factor("y_factor"))
    x_tile, x_point = split(step, x, step.factor("x_factor"))
    nest = [x_tile, x_point, y_tile, y_point]
    names = [loop.attributes["loop_name"] for loop in nest]
    made = nests.permute(step, nest, [x_tile, y_tile, x_point, y_point])
    # As in hcl-opt the names go by position, so that `x.inner` is the loop over the tiles of y.
    for loop, name in zip(made, names, strict=True):
        loop.attributes["loop_name"] = name
    step.give_loops(made)
