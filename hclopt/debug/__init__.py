"""Finding out what a pipeline does, and which pass goes wrong. This file imports no MLIR."""

import re
from typing import TYPE_CHECKING, NamedTuple

from hclopt.driver.task import Task
from hclopt.support.diagnostics import Report
from hclopt.support.supervisor import Supervisor

if TYPE_CHECKING:
    from hclopt.driver.steps import Observer

SAVED_FILE = re.compile(r"\d{3,}-(before-.*|result)\.mlir")
"""The name of a file of --save-temps."""


class DebugOptions(NamedTuple):
    diff: bool = False
    timing: bool = False
    save_temps: str | None = None
    check_each: bool = False
    prove: bool = False
    only_blames: bool = False
    """Whether `check_each` comes from the environment, and so must not disturb a test that is sound."""
    reduce: bool = False
    crash_reproducer: str | None = None
    timeout: float | None = None


def chosen_observers(options: DebugOptions, task: Task, supervisor: Supervisor, report: Report) -> "list[Observer]":
    chosen: list[Observer] = []
    if options.check_each:
        from hclopt.debug.check_each import CheckEach

        chosen.append(CheckEach(task, options, report, supervisor))
    if options.diff or options.timing or options.save_temps is not None:
        from hclopt.debug.observers import Diff, SaveTemps, Timing

        if options.save_temps is not None:
            chosen.append(SaveTemps(options.save_temps))
        if options.diff:
            chosen.append(Diff(task.emitting.printing, supervisor.printer))
        if options.timing:
            chosen.append(Timing(supervisor.printer))
    return chosen
