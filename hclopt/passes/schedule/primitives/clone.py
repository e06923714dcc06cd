"""Would give each call a copy of its function. hcl-opt does nothing for it either, and leaves the op."""

from hclopt.passes.schedule.step import Step


def apply(step: Step) -> None:
    step.warn(f"'{step.op.name}' has no effect")
