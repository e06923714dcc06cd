"""Shares the work on a large file among the cores. The output and the messages stay those of the ordinary way.

The rest of the driver uses only what is in this file, which loads the mechanisms once they are needed.
"""

from collections.abc import Sequence

from hclopt.driver.large.retry import with_retry
from hclopt.driver.messages import Messages
from hclopt.driver.steps import Observer
from hclopt.driver.task import Task
from hclopt.driver.task_runner import TaskRunner
from hclopt.reader import Source
from hclopt.reader.unit import Unit
from hclopt.support import heap
from hclopt.support.supervisor import Supervisor
from hclopt.targets.action import Action

__all__ = ["after_reading", "before_reading", "runner_for", "with_retry"]


def before_reading(source: Source, task: Task) -> None:
    # If it does crash, the supervisor finds the line. Only a repair, or the other parts of a file, would be lost.
    source.skips_rehearsal = source.is_large and not task.reading.repair and task.reading.split_marker is None


def after_reading(unit: Unit, task: Task) -> None:
    if unit.is_large and task.reading.split_marker is None:
        heap.never_free(unit)  # Freeing a large module takes as long as a pass.


def runner_for(
    unit: Unit, task: Task, action: Action, messages: Messages, supervisor: Supervisor, observers: Sequence[Observer]
) -> TaskRunner | None:
    """None where the ordinary runner has to serve."""
    instruments = task.passes.instruments
    is_watched = observers or messages.expectations or instruments.reports
    # MLIR's threads cannot call a pass in Python.
    is_watched = (
        is_watched or b"apply_registered_pass" in unit.source.data or "transform-preload" in str(task.passes.requests)
    )
    if not unit.is_large or is_watched or instruments.on_one_core:
        return None

    from hclopt.driver.large.runner import LargeRunner
    from hclopt.native import threads

    return LargeRunner(unit, task, action, messages.report, supervisor) if threads.available() else None
