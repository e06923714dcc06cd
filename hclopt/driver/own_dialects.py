"""What differs for a program in a user's dialect: its functions, and how it gets to be run or compiled."""

import re
from collections.abc import Sequence

from hclopt.driver.task_runner import TaskRunner
from hclopt.dynamic import Dynamic
from hclopt.engine import plan, tree, upstream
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


def reaching_own_functions(steps: Sequence[tree.Step], root: ir.Operation) -> list[tree.Step]:
    """A pass that wants any kind of function, and was named without a nest, also gets those of the user's dialects."""
    nests = [step for step in steps if isinstance(step, tree.DynamicNest) and step.dynamic.op == ops.FUNCTIONS]
    members = (op for container in (find(root, CONTAINERS) if nests else ()) for op in ops.children(container))
    names = sorted({op.name for op in members if "function_type" in op.attributes} - set(_KNOWN_FUNCTIONS))

    def widened(nest: tree.DynamicNest) -> tree.Step:
        passes = [call.name for call in tree.calls([nest])]
        suited = [name for name in names if all(upstream.can_run_on(each, name) for each in passes)]
        return nest._replace(dynamic=Dynamic((*ops.FUNCTIONS, *suited)))

    return [widened(step) if isinstance(step, tree.DynamicNest) and step in nests else step for step in steps]
