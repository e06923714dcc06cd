"""Asks HLS to start an iteration every so many cycles."""

from hclopt.passes.schedule import loops
from hclopt.passes.schedule.step import Step


def apply(step: Step) -> None:
    step.loop(0).attributes["pipeline_ii"] = loops.i32(step.number("ii", 1))
    step.give_loops([step.loop(0)])
