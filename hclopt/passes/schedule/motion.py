"""What it takes to move a stage further down its function."""

from collections.abc import Sequence

from hclopt.ir import ops
from hclopt.native.bindings import ir
from hclopt.passes.schedule import dependences
from hclopt.passes.schedule.step import Step, stage_name


def check_can_reach(step: Step, stage: ir.Operation, target: ir.Operation, along: Sequence[ir.Operation] = ()) -> None:
    """Refuses unless the stage can pass all that stands between it and `target`, but for what moves `along`."""
    if stage.block != target.block or not stage.is_before_in_block(target):
        raise step.refusal(f"stage '{stage_name(stage)}' must come before '{stage_name(target)}', in the same block")
    if len(stage.results):
        raise step.refusal(f"stage '{stage_name(stage)}' has iter_args")
    block = ops.ops_in(stage.block)
    between = [op for op in block[block.index(stage) + 1 : block.index(target)] if op not in along]
    program = dependences.program_around(stage)
    broken = dependences.find(program.accesses([stage]), program.accesses(between))
    dependences.forbid(step, broken, f"stage '{stage_name(stage)}' cannot move past the second of these")
