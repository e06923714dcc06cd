"""Chooses where each of the mechanisms for a large file applies."""

import functools
from collections.abc import Sequence

from hclopt.driver.large import conversion
from hclopt.driver.large.threaded import ThreadedRunner
from hclopt.driver.task import Task
from hclopt.driver.task_runner import TaskRunner
from hclopt.engine.tree import Step
from hclopt.ir import printing
from hclopt.reader.unit import Unit
from hclopt.support.diagnostics import Report
from hclopt.support.supervisor import Supervisor
from hclopt.targets.action import Action, Output
from hclopt.targets.mlir import Text


class LargeRunner(TaskRunner):
    def __init__(self, unit: Unit, task: Task, action: Action, report: Report, supervisor: Supervisor) -> None:
        # Steps that run on slices are not counted among those taken, and no later step sees the last one's result.
        self._may_slice = not (task.passes.has_range or task.print_pipeline or task.size_streams)
        self._printed: bytes | None = None
        shortcut = None
        if self._may_slice and unit.has_hcl:
            from hclopt.driver.large import lowering

            shortcut = functools.partial(lowering.run, unit, supervisor)
        native = ThreadedRunner(task.passes.instruments, task.emitting.printing)
        super().__init__(unit, task, action, report, supervisor, native=native, shortcut=shortcut)

    def run_in_range(self, steps: Sequence[Step]) -> None:
        unit, task = self._unit, self._task
        prints_plainly = isinstance(self._action, Text) and task.emitting.printing == printing.PLAIN
        if self._may_slice and prints_plainly and not unit.has_hcl:
            self._printed = conversion.run(steps, self, unit.root, task.passes.instruments, self._supervisor)
        else:
            super().run_in_range(steps)

    def _output(self) -> Output:
        if self._printed and isinstance(self._action, Text):
            return self._action.output(self._unit, self._printed)
        return super()._output()
