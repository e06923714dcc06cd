"""Runs steps on a unit, in view of observers and of the supervisor."""

import contextlib
from collections.abc import Iterator, Sequence

from hclopt.engine import resolve, tree
from hclopt.engine.executor import Executor, Shortcut
from hclopt.engine.native_runner import NativeRunner
from hclopt.engine.step_range import StepRange
from hclopt.reader.unit import Unit
from hclopt.support.diagnostics import Report
from hclopt.support.supervisor import Supervisor


class Observer:
    """Looks on while the passes run, which they then do one at a time."""

    def start(self, unit: Unit) -> None:
        """The input has been read."""

    def around(self, step: tree.Step, unit: Unit) -> contextlib.AbstractContextManager[None]:
        return contextlib.nullcontext()

    def finish(self, unit: Unit, succeeded: bool) -> None:
        """The passes are over. Unless they succeeded, the IR may be invalid."""


class StepRunner:
    def __init__(
        self,
        unit: Unit,
        report: Report,
        supervisor: Supervisor,
        native: NativeRunner | None = None,
        observers: Sequence[Observer] = (),
        shortcut: Shortcut | None = None,
    ) -> None:
        self._unit, self._supervisor, self._observers = unit, supervisor, observers
        self._native = native or NativeRunner()
        self._executor = Executor(report, self._around, self._native, bool(observers), shortcut)
        self.steps_taken: list[tree.Step] = []
        """Named pipelines appear as the passes that they chose."""

    @contextlib.contextmanager
    def observed(self) -> Iterator[None]:
        for observer in self._observers:
            observer.start(self._unit)
        succeeded = False
        try:
            with self._native.session():
                yield
            succeeded = True
        finally:
            for observer in reversed(self._observers):
                observer.finish(self._unit, succeeded)

    def run(self, steps: Sequence[tree.Step], step_range: StepRange | None = None) -> None:
        if any(call.name == "transform-interpreter" for call in tree.calls(steps)):
            from hclopt.extensions.bridge import scripts

            scripts.offer_python_passes(self._unit.root, steps)
        self._executor.run(steps, self._unit.root, step_range)

    def lower(self, pipeline: str) -> None:
        if pipeline:
            self.run(resolve.pipeline(pipeline))

    def release(self) -> None:
        """Ends the cycle that holds the unit until the garbage collector runs, so that its memory is reused."""
        del self._executor

    @contextlib.contextmanager
    def _around(self, step: tree.Step) -> Iterator[None]:
        self.steps_taken.append(step)
        with contextlib.ExitStack() as stack:
            for observer in self._observers:
                stack.enter_context(observer.around(step, self._unit))
            if self._unit.has_hcl:
                stack.enter_context(self._hiding_stand_ins(step))
            self._supervisor.announce(f"running {step}", "pass")
            yield

    @contextlib.contextmanager
    def _hiding_stand_ins(self, step: tree.Step) -> Iterator[None]:
        from hclopt.hcl import boundary
        from hclopt.passes.hcl.check_hcl_lowered import CheckHclLowered

        with boundary.guard([call.name for call in tree.calls([step])], self._native.prints_ir):
            yield
        if isinstance(step, tree.PythonPass) and isinstance(step.implementation, CheckHclLowered):
            self._unit.has_hcl = False
