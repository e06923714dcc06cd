"""`--print-pipeline`: prints the passes that would run on this input."""

from collections.abc import Sequence

from hclopt.engine import tree
from hclopt.engine.options import PassOptions
from hclopt.reader.unit import Unit
from hclopt.support.diagnostics import HcloptError, note
from hclopt.targets.action import Action, Output, PassRunner


class PrintPipeline(Action):
    def __init__(self, options: PassOptions) -> None:
        self._has_range = options.has_range
        self._steps: Sequence[tree.Step] = ()

    def run_passes(self, steps: Sequence[tree.Step], runner: PassRunner) -> None:
        self._steps = steps
        # A named pipeline picks each stage from what the one before left, so only running it tells.
        if self._has_range or any(isinstance(step, tree.NamedPipeline) for step in steps):
            try:
                runner.run_only(steps)
            except HcloptError as error:
                error.diagnostics.append(note(f"the passes so far: {tree.text(runner.steps_taken)}"))
                raise
            self._steps = runner.steps_taken

    def finish(self, unit: Unit) -> Output:
        return Output(tree.indented_text(self._steps).encode())
