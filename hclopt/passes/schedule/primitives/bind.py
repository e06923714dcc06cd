"""Marks a loop as an axis of a GPU's grid."""

from hclopt.passes.schedule import loops, races
from hclopt.passes.schedule.step import Step


def apply(step: Step) -> None:
    step.loop(0).attributes["thread_axis"] = loops.i32(step.number("dim"))
    races.watch(step)
