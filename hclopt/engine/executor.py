"""Runs a pipeline tree."""

import contextlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from hclopt.engine import resolve, tree, upstream
from hclopt.engine.native_runner import NativeRunner
from hclopt.engine.step_range import StepRange
from hclopt.engine.tree import DynamicNest, NamedPipeline, NativePass, Nest, PythonPass, Step
from hclopt.ir import narrow_buffers, ops
from hclopt.ir.inventory import CONTAINERS, Inventory, find
from hclopt.native.bindings import ir
from hclopt.passes import Check
from hclopt.pipelines import Stage
from hclopt.support.diagnostics import HcloptError, Report, note

AroundStep = Callable[[Step], contextlib.AbstractContextManager[None]]
"""Is entered around each top-level step."""
Shortcut = Callable[[Sequence[Step], Inventory], bool]
"""Is offered each stage of a named pipeline, and says whether it has run it in a way of its own."""

# The IR is at its largest after the first, and the second can hide no fault, so one check may serve both.
# Other passes can: lower-affine turns some invalid loops into valid, wrong ones.
_CONVERSION, _TIDYING = "convert-to-llvm", "reconcile-unrealized-casts"


class Executor:
    """Gives each top-level step a pass manager of its own, so that a failure or a crash has a name."""

    def __init__(
        self,
        report: Report,
        around: AroundStep = lambda _: contextlib.nullcontext(),
        native: NativeRunner | None = None,
        one_pass_at_a_time: bool = False,
        shortcut: Shortcut | None = None,
    ) -> None:
        self._shortcut = shortcut
        self._report = report
        self._around = around
        self._native = native or NativeRunner()
        self._one_pass_at_a_time = one_pass_at_a_time
        self._inventory: Inventory | None = None
        """That of the named pipeline whose check is about to run."""

    def run(self, steps: Sequence[Step], root: ir.Operation, step_range: StepRange | None = None) -> None:
        """Leaves `root` valid, or raises."""
        step_range, self._inventory = step_range or StepRange(), None
        load_dialects(steps)
        if self._native.reports and not self._one_pass_at_a_time and step_range.is_whole:
            steps = _as_one_step(steps, root)
        native, is_unverified = self._native, False
        for step in self._expand(steps, root, step_range):
            if is_unverified and not _is_named(step, _TIDYING):
                native.verify(root)
            try:
                with self._around(step), native.around_python_pass(step, root):
                    self._run_step(step, root)
                    is_unverified = not native.managers_verify and _is_named(step, _CONVERSION)
                    is_due = native.verifies_each and (not native.managers_verify or _may_be_unverified(step))
                    if is_due and not is_unverified and not _only_checks(step):
                        native.verify(root)
            except HcloptError as error:
                if not isinstance(step, PythonPass):
                    error.diagnostics.append(note(f"while running {step}"))
                raise
            finally:
                native.finish()
        step_range.check_both_ends_were_met()
        if is_unverified or not native.verifies_each:
            native.verify(root)

    def _expand(self, steps: Iterable[Step], op: ir.Operation, step_range: StepRange) -> Iterator[Step]:
        """Replaces named pipelines by their stages, lazily, since each stage depends on the one before."""
        if self._one_pass_at_a_time or not step_range.is_whole:
            steps = tree.single_passes(steps)
        for step in steps:
            names = [call.name for call in tree.calls([step])]
            step_range.enter(*names)
            if step_range.is_closed:
                return
            if isinstance(step, NamedPipeline):
                yield from self._stages(step, op, step_range)
            elif step_range.is_open:
                yield step
            step_range.leave(*names)

    def _stages(self, pipeline: NamedPipeline, op: ir.Operation, step_range: StepRange) -> Iterator[Step]:
        inventory, stage = Inventory(op), ""
        for text in pipeline.implementation.stages(inventory):
            if isinstance(text, Stage):
                step_range.leave(stage)
                step_range.enter(stage := text)
                continue
            inner = resolve.pipeline(text)
            self._inventory = inventory if all(map(_only_checks, inner)) else None
            if not (self._shortcut and self._shortcut(inner, inventory)):
                yield from self._expand(inner, op, step_range)
            self._inventory = None
            if step_range.is_closed:
                return
            if not all(map(_only_checks, inner)):
                inventory.forget()
        step_range.leave(stage)

    def run_nested(self, steps: Sequence[Step], op: ir.Operation) -> None:
        """Runs the inside of a nest on one op, as part of the top-level step that is under way."""
        if _is_native(steps):
            self._native.run(tree.text(steps), op)
        else:
            for step in self._expand(steps, op, StepRange()):
                self._run_step(step, op)

    def _run_step(self, step: Step, op: ir.Operation) -> None:
        if isinstance(step, PythonPass) and isinstance(step.implementation, Check) and self._inventory:
            step.implementation.check(self._inventory if self._inventory.root == op else Inventory(op))
        elif isinstance(step, PythonPass):
            step.implementation.run(op, self._report)
        elif isinstance(step, DynamicNest):
            step.dynamic.run(op, _Body(step.steps, self, self._native))
        elif isinstance(step, Nest) and not _is_native([step]):
            for child in ops.children(op):
                if _nest_enters(step, child):
                    self.run_nested(step.steps, child)
        elif isinstance(step, Nest) and op.parent is None:
            self._native.run_on_children(str(step), op)
        else:
            disguised = isinstance(step, NativePass) and narrow_buffers.affects(step.name)
            with narrow_buffers.as_bytes(op) if disguised else contextlib.nullcontext():
                self._native.run(str(step), op)


class _Body(NamedTuple):
    """The inside of a dynamic nest."""

    steps: Sequence[Step]
    executor: Executor
    native: NativeRunner

    @property
    def pass_names(self) -> list[str]:
        return [call.name for call in tree.calls(self.steps)]

    @property
    def is_native(self) -> bool:
        return _is_native(self.steps)

    def run_on(self, op: ir.Operation) -> None:
        self.executor.run_nested(self.steps, op)

    def run_on_children(self, container: ir.Operation, name: str) -> None:
        self.native.run_on_children(str(Nest(name, tuple(self.steps))), container)


def load_dialects(steps: Sequence[Step]) -> None:
    """Those of the later steps, which mlir-opt has loaded before it runs the first."""
    upstream.load_dialects_of(call for call in tree.calls(steps[1:]) if isinstance(call, NativePass))


def _as_one_step(steps: Sequence[Step], root: ir.Operation) -> Sequence[Step]:
    """mlir-opt's reports cover one pass manager. That is the same pipeline as ours where no function is nested."""
    targets = {name for step in steps if isinstance(step, DynamicNest) for name in step.dynamic.op}
    nests = [
        Nest(step.dynamic.op[0] if len(step.dynamic.op) == 1 else "any", step.steps)
        if isinstance(step, DynamicNest)
        else step
        for step in steps
    ]
    if not (steps and _is_upstream(nests) and targets <= set(ops.FUNCTIONS)):
        return steps
    if targets and any(op != root and op.parent != root for op in find(root, ops.FUNCTIONS)):
        return steps
    return steps if narrow_buffers.present(root) else [NativePass(tree.text(nests), "")]


def _is_named(step: Step, name: str) -> bool:
    return isinstance(step, NativePass) and step.name == name


def _is_upstream(steps: Iterable[Step]) -> bool:
    return all(_is_upstream(step.steps) if isinstance(step, Nest) else isinstance(step, NativePass) for step in steps)


def _is_native(steps: Sequence[Step]) -> bool:
    """Whether upstream's pass manager can run these steps unaided."""
    return _is_upstream(steps) and not any(narrow_buffers.affects(call.name) for call in tree.calls(steps))


def _may_be_unverified(step: Step) -> bool:
    """Upstream's pass manager verifies the op that it ran on, but not the calls into that op."""
    return not (isinstance(step, NativePass) or _is_native([step]))


def _only_checks(step: Step) -> bool:
    return isinstance(step, PythonPass) and step.implementation.only_checks


def _nest_enters(nest: Nest, op: ir.Operation) -> bool:
    if nest.anchor != "any":
        return bool(op.name == nest.anchor)
    # As upstream: `any` takes the isolated ops on which all of its passes can run.
    wanted = [upstream.anchors(step.name) for step in nest.steps if isinstance(step, NativePass)]
    wanted += [(step.implementation.anchor,) for step in nest.steps if isinstance(step, PythonPass | NamedPipeline)]
    suits = all(names in ((), ("any",)) or op.name in names for names in wanted)
    return suits and op.name in (*CONTAINERS, *ops.FUNCTIONS)
