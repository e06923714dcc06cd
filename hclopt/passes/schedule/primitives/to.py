"""Would send a buffer to processing elements. hcl-opt does nothing for it either."""

from hclopt.passes.schedule.step import Step


def apply(step: Step) -> None:
    step.loop(1)
    step.warn(f"'{step.op.name}' has no effect, and is dropped")
    step.give_buffer(step.buffer())
