"""Asks HLS for one processing element for each iteration, which is to unroll the loop."""

from hclopt.passes.schedule import loops
from hclopt.passes.schedule.step import Step


def apply(step: Step) -> None:
    step.loop(0).attributes["unroll"] = loops.i32(step.number("factor"))
    step.give_loops([step.loop(0)])
