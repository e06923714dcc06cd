"""Runs a pipeline tree."""

import contextlib
from collections.abc import Callable, Iterable, Iterator, Sequence

from hclopt import dynamic
from hclopt.engine import resolve, tree, upstream
from hclopt.engine.managers import Managers
from hclopt.engine.tree import Dynamic, Named, Native, Nest, Own, Step
from hclopt.engine.window import Window
from hclopt.ir import narrow_buffers, ops
from hclopt.ir.inventory import CONTAINERS, Inventory, find
from hclopt.native.bindings import ir
from hclopt.pipelines import Stage
from hclopt.support.diagnostics import HcloptError, Report, note

Observer = Callable[[Step], contextlib.AbstractContextManager[None]]
"""Is entered around each top-level step."""

# The IR is at its largest after the first, and the second can hide no fault, so a hurried run verifies once for both.
# Other passes can: lower-affine turns some invalid loops into valid, wrong ones.
_CONVERSION, _TIDYING = "convert-to-llvm", "reconcile-unrealized-casts"


class Executor:
    """Gives each top-level step a pass manager of its own, so that a failure or a crash has a name."""

    def __init__(
        self,
        report: Report,
        observe: Observer = lambda _: contextlib.nullcontext(),
        managers: Managers | None = None,
        one_pass_at_a_time: bool = False,
    ) -> None:
        self._report = report
        self._observe = observe
        self._managers = managers or Managers()
        self._one_pass_at_a_time = one_pass_at_a_time

    def run(self, steps: Sequence[Step], root: ir.Operation, window: Window | None = None) -> None:
        """Leaves `root` valid, or raises."""
        window = window or Window()
        if self._managers.reports and not self._one_pass_at_a_time and window.is_whole:
            steps = _as_one_step(steps, root)
        managers, is_unverified = self._managers, False
        for step in self._expand(steps, root, window):
            if is_unverified and str(step) != _TIDYING:
                managers.verify(root)
            try:
                with self._observe(step), managers.around_own_passes(step, root):
                    self._run_step(step, root)
                    is_unverified = managers.hurries and str(step) == _CONVERSION
                    is_due = managers.verifies_each and (managers.hurries or _may_be_unverified(step))
                    if is_due and not is_unverified and not _only_checks(step):
                        managers.verify(root)
            except HcloptError as error:
                if not isinstance(step, Own):
                    error.diagnostics.append(note(f"while running {step}"))
                raise
            finally:
                managers.finish()
        window.check_both_ends_were_met()
        if is_unverified or not managers.verifies_each:
            managers.verify(root)

    def _expand(self, steps: Iterable[Step], op: ir.Operation, window: Window) -> Iterator[Step]:
        """Replaces named pipelines by their stages, lazily, since each stage depends on the one before."""
        for step in tree.single_passes(steps) if self._one_pass_at_a_time or not window.is_whole else steps:
            names = [call.name for call in tree.calls([step])]
            window.enter(*names)
            if window.is_closed:
                return
            if isinstance(step, Named):
                yield from self._stages(step, op, window)
            elif window.is_open:
                yield step
            window.leave(*names)

    def _stages(self, pipeline: Named, op: ir.Operation, window: Window) -> Iterator[Step]:
        found, stage = Inventory(op), ""
        for text in pipeline.implementation.stages(found):
            if isinstance(text, Stage):
                window.leave(stage)
                window.enter(stage := text)
                continue
            inner = resolve.pipeline(text)
            yield from self._expand(inner, op, window)
            if window.is_closed:
                return
            if not all(map(_only_checks, inner)):
                found.forget()
        window.leave(stage)

    def _run_all(self, steps: Sequence[Step], op: ir.Operation) -> None:
        if _is_native(steps):
            self._managers.run(tree.text(steps), op)
        else:
            for step in self._expand(steps, op, Window()):
                self._run_step(step, op)

    def _run_step(self, step: Step, op: ir.Operation) -> None:
        if isinstance(step, Own):
            step.implementation.run(op, self._report)
        elif isinstance(step, Dynamic):
            self._run_dynamic(step, op)
        elif isinstance(step, Nest) and not _is_native([step]):
            for child in ops.children(op):
                if _nest_enters(step, child):
                    self._run_all(step.steps, child)
        else:
            disguised = isinstance(step, Native) and narrow_buffers.affects(step.name)
            with narrow_buffers.as_bytes(op) if disguised else contextlib.nullcontext():
                self._managers.run(str(step), op, may_use_threads=isinstance(step, Nest) and op.parent is None)

    def _run_dynamic(self, step: Dynamic, root: ir.Operation) -> None:
        def run_on_children(container: ir.Operation, name: str) -> None:
            self._managers.run(str(Nest(name, step.steps)), container, may_use_threads=True)

        dynamic.run_on_all(
            root,
            step.anchors,
            lambda op: self._run_all(step.steps, op),
            run_on_children if _is_native(step.steps) else None,
            with_declarations=any(call.name in upstream.ON_DECLARATIONS_TOO for call in tree.calls(step.steps)),
        )


def _as_one_step(steps: Sequence[Step], root: ir.Operation) -> Sequence[Step]:
    """mlir-opt's reports cover one pass manager. That is the same pipeline as ours where nothing is nested."""
    nests = [
        Nest(s.anchors[0] if len(s.anchors) == 1 else "any", s.steps) if isinstance(s, Dynamic) else s for s in steps
    ]
    is_flat = nests == list(steps) or all(op.parent == root for op in find(root, ops.FUNCTIONS) if op != root)
    targets = {anchor for step in steps if isinstance(step, Dynamic) for anchor in step.anchors}
    is_upstream = all(isinstance(call, Native) for call in tree.calls(nests)) and "dynamic" not in tree.text(nests)
    if not (steps and is_flat and is_upstream and targets <= set(ops.FUNCTIONS)):
        return steps
    return steps if narrow_buffers.present(root) else [Native(tree.text(nests), "")]


def _is_native(steps: Iterable[Step]) -> bool:
    """Whether upstream's pass manager can run these steps unaided."""
    return all(
        _is_native(step.steps)
        if isinstance(step, Nest)
        else isinstance(step, Native) and not narrow_buffers.affects(step.name)
        for step in steps
    )


def _may_be_unverified(step: Step) -> bool:
    """Upstream's pass manager verifies the op that it ran on, but not the calls into that op."""
    return not (isinstance(step, Native) or _is_native([step]))


def _only_checks(step: Step) -> bool:
    return isinstance(step, Own) and step.implementation.only_checks


def _nest_enters(nest: Nest, op: ir.Operation) -> bool:
    if nest.anchor != "any":
        return bool(op.name == nest.anchor)
    # As upstream: `any` takes the isolated ops on which all of its passes can run.
    wanted = [upstream.anchors(step.name) for step in nest.steps if isinstance(step, Native)]
    wanted += [(step.implementation.anchor,) for step in nest.steps if isinstance(step, Own | Named)]
    suits = all(names in ((), ("any",)) or op.name in names for names in wanted)
    return suits and op.name in (*CONTAINERS, *ops.FUNCTIONS)
