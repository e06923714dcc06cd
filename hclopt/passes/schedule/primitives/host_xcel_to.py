"""Says on which device a buffer lives. The op stays, for `data-placement` to read."""

from hclopt.ir import ops
from hclopt.passes.schedule.step import Step


def apply(step: Step) -> None:
    if len(step.op.operands) > 1:
        step.stage_of(1)
    elif ops.defining_op(step.op.operands[0]) is not None:
        raise step.refusal("a buffer that is not an argument needs a loop of the stage that makes it")
