"""Runs the passes of a task, as its flags have them, and then its action."""

from collections.abc import Sequence

from hclopt.driver.steps import Observer, StepRunner
from hclopt.driver.task import Task
from hclopt.engine import plan, tree
from hclopt.engine.executor import Shortcut
from hclopt.engine.native_runner import NativeRunner
from hclopt.engine.step_range import StepRange
from hclopt.reader.unit import Unit
from hclopt.support.diagnostics import Report
from hclopt.support.supervisor import Supervisor
from hclopt.targets.action import Action, Output
from hclopt.targets.mlir import Text


def _native_runner(task: Task) -> NativeRunner:
    if not task.passes.instruments.watches:
        return NativeRunner(task.passes.instruments, task.emitting.printing)

    from hclopt.extensions.bridge.watching import WatchedRunner

    return WatchedRunner(task.passes.instruments, task.emitting.printing)


class TaskRunner(StepRunner):
    def __init__(
        self,
        unit: Unit,
        task: Task,
        action: Action,
        report: Report,
        supervisor: Supervisor,
        observers: Sequence[Observer] = (),
        native: NativeRunner | None = None,
        shortcut: Shortcut | None = None,
    ) -> None:
        native = native or _native_runner(task)
        super().__init__(unit, report, supervisor, native, observers, shortcut)
        self._task, self._action, self._report = task, action, report

    def prepare(self) -> None:
        self._action.prepare(self._unit)

    def run_all(self, steps: Sequence[tree.Step]) -> None:
        with self.observed():
            self._run_instrumented(steps)
            if self._task.size_streams:
                self._size_streams()
            self.lower(self._action.lowering(self._unit))

    def _run_instrumented(self, steps: Sequence[tree.Step]) -> None:
        self.run_in_range(plan.instrumented(steps, self._task.passes, self._task.run))

    def run_only(self, steps: Sequence[tree.Step]) -> None:
        with self.observed():
            self.run_in_range(steps)

    def run_in_range(self, steps: Sequence[tree.Step]) -> None:
        self.run(steps, StepRange(self._task.passes.start_at, self._task.passes.stop_after))

    def finish(self) -> Output:
        output = self._output()
        if self._task.reading.split_marker and self._may_free_unit():
            self.release()
        return output

    def _size_streams(self) -> None:
        from hclopt.driver.run import sizing

        # No observer sees this step, which changes signatures and cures deadlocks on purpose.
        step = sizing.step(self._unit, self._task, self._supervisor)
        StepRunner(self._unit, self._report, self._supervisor).run([step])

    def _output(self) -> Output:
        return self._action.finish(self._unit)

    def _may_free_unit(self) -> bool:
        """Python code may still hold a detached op that uses the module's values. MLIR then aborts on freeing it."""
        is_native = all(isinstance(call, tree.NativePass) for call in tree.calls(self.steps_taken))
        is_as_written = not (self._unit.source.maps or self._task.reading.repair)
        return is_native and is_as_written and isinstance(self._action, Text)
