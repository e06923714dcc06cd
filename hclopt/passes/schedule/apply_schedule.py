import importlib
from collections import deque
from dataclasses import dataclass

from hclopt.analysis.integer_sets import TooHard, work_limit
from hclopt.hcl import dialect
from hclopt.ir import ops
from hclopt.ir.context import error_at
from hclopt.ir.inventory import find
from hclopt.native.bindings import ir
from hclopt.passes import Pass
from hclopt.passes.schedule import in_place_calls, loops, races, templates
from hclopt.passes.schedule.step import SCHEDULE_OPS, Schedule, Step
from hclopt.support.diagnostics import Report

# These are for tools further on.
_KEPT = dialect.named("host_xcel_to", "clone")
# These move no code, so they can stand in a loop, next to a buffer that is made there.
_ANYWHERE = dialect.named("partition", "reshape", "reform", "unroll", "pipeline", "parallel", "bind")


@dataclass(frozen=True)
class ApplySchedule(Pass):
    """Apply each function's schedule ops in order, and refuse any that could change the results."""

    def run(self, root: ir.Operation, report: Report) -> None:
        in_place_calls.protect(root, report)
        for function in find(root, ("func.func",)):
            if schedule_ops := ops.walk(function, SCHEDULE_OPS):
                _apply_all(Schedule(function, report), schedule_ops)
        for template in ops.walk(root, templates.DEFINITIONS):
            template.erase()
        if stray := ops.walk(root, SCHEDULE_OPS - _KEPT):
            raise error_at(stray[0], f"cannot apply '{stray[0].name}' outside a func.func")
        loops.drop_unused_handles(root)


def _apply_all(schedule: Schedule, schedule_ops: list[ir.Operation]) -> None:
    nested = [op for op in schedule_ops if op.parent != schedule.function]
    if misplaced := [op for op in nested if op.name not in _ANYWHERE]:
        raise Step(misplaced[0], schedule).refusal("it must stand directly in the function's body")
    direct = [op for op in schedule_ops if op.parent == schedule.function]
    pending = deque((op, 0) for op in (*nested, *sorted(direct, key=templates.comes_last)))
    while pending:
        op, depth = pending.popleft()
        step = Step(op, schedule)
        if op.name in templates.USES:
            pending.extendleft((each, depth + 1) for each in reversed(templates.expand(step, depth)))
            continue
        try:
            with work_limit():
                importlib.import_module(f"{__package__}.primitives.{dialect.short_name(op.name)}").apply(step)
        except TooHard:
            raise step.refusal("its indices and conditions are too intricate for the solver") from None
        except ModuleNotFoundError as error:
            raise step.refusal(f"checking it needs the Python package '{error.name}'") from None
        if op.name not in _KEPT:
            op.erase()
    races.warn(schedule)
