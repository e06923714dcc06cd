"""Marks a loop's iterations as independent."""

from hclopt.passes.schedule import loops, races
from hclopt.passes.schedule.step import Step


def apply(step: Step) -> None:
    step.loop(0).attributes["parallel"] = loops.i32(1)
    races.watch(step)
