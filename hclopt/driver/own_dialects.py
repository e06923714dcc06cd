"""Runs or compiles a program in a user's dialect, which `--meaning` or the user's passes lower on the way."""

import re
from collections.abc import Sequence

from hclopt.driver.task_runner import TaskRunner
from hclopt.engine import plan, tree
from hclopt.ir import ops
from hclopt.ir.inventory import CONTAINERS, find
from hclopt.native.bindings import ir
from hclopt.support.diagnostics import HcloptError

_KNOWN_FUNCTIONS = (*ops.FUNCTIONS, "async.func", "ml_program.func", "ml_program.subgraph", "transform.named_sequence")
_USERS_TYPE = re.compile(r"!(?!(?:async|gpu|llvm|ptr|transform)\.)")


class OwnDialectsRunner(TaskRunner):
    """The action reads the signatures before any pass, as usual, unless they are in the user's dialect too."""

    def prepare(self) -> None:
        self._is_prepared = not has_own_signatures(self._unit.root)
        if self._is_prepared:
            super().prepare()

    def _run_instrumented(self, steps: Sequence[tree.Step]) -> None:
        passes = self._task.passes
        if passes.has_range:
            # The meaning is no step that a range could leave out.
            super()._run_instrumented(steps)
            early, late = plan.split_at_lowering(plan.meaning(passes))
        else:
            early, late = plan.split_at_lowering(steps)
            steps = [*early, *plan.meaning(passes), *late]
            early, late = plan.split_at_lowering(plan.instrumented(steps, passes, self._task.run))
        self.run(early)
        if not self._is_prepared:
            self._prepare_late()
        self.run(late)

    def _prepare_late(self) -> None:
        try:
            super().prepare()
        except HcloptError as error:
            if not self._task.passes.meaning and has_own_signatures(self._unit.root):
                help = "lower your dialect with a pass, or name that pass with --meaning"
                error.diagnostics[0] = error.diagnostics[0]._replace(help=help)
            raise


def has_own_signatures(root: ir.Operation) -> bool:
    for op in (child for container in find(root, CONTAINERS) for child in ops.children(container)):
        is_function = "function_type" in op.attributes
        if op.name in _KNOWN_FUNCTIONS:
            if _USERS_TYPE.search(str(op.attributes["function_type"])):
                return True
        elif is_function or (len(op.regions) and op.name not in CONTAINERS and not op.name.startswith("llvm.")):
            return True
    return False
