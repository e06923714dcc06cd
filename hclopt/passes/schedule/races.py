"""Warns of loops that are said to run in parallel, but whose iterations depend on each other."""

from hclopt.ir.context import warning_at
from hclopt.passes.schedule import dependences, loops
from hclopt.passes.schedule.step import Schedule, Step, find_loop, stage_name


def watch(step: Step) -> None:
    """The check waits for the end of the schedule, since later steps change what a loop carries."""
    name = loops.name(step.loop(0))
    warning = warning_at(step.op, f"'{step.op.name}' marks loop '{name}', which", "it is marked all the same")
    step.schedule.concurrent[stage_name(step.stage_of(0)), name] = warning


def warn(schedule: Schedule) -> None:
    stages = {stage_name(stage): stage for stage in schedule.stages()}
    for (stage, name), warning in schedule.concurrent.items():
        loop = find_loop(stages[stage], name) if stage in stages else None
        if loop is not None and (dependence := dependences.carried_by(dependences.program_around(loop), loop)):
            message = (
                f"{warning.message} {'may carry' if dependence.doubt else 'carries'} {dependences.describe(dependence)}"
            )
            schedule.report(warning._replace(message=message, notes=dependences.notes(dependence)))
