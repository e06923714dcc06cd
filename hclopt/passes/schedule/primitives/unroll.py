"""Asks HLS to unroll a loop; a factor of 0 means fully."""

from hclopt.passes.schedule import loops
from hclopt.passes.schedule.step import Step


def apply(step: Step) -> None:
    step.loop(0).attributes["unroll"] = loops.i32(step.number("factor"))
