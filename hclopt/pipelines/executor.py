"""Runs a pipeline tree."""

import contextlib
from collections.abc import Callable, Iterable, Sequence

from hclopt import dynamic
from hclopt.diagnostics import HcloptError, Report, note
from hclopt.ir import narrow_buffers, ops
from hclopt.ir.bindings import ir
from hclopt.ir.context import verify
from hclopt.ir.inventory import CONTAINERS, Inventory
from hclopt.ir.native import NativePipeline
from hclopt.pipelines import resolve, tree, upstream
from hclopt.pipelines.tree import Dynamic, Named, Native, Nest, Own, Step

Observer = Callable[[Step], contextlib.AbstractContextManager[None]]
"""Is entered around each top-level step."""


class Executor:
    """Gives each top-level step a pass manager of its own, so that a failure or a crash has a name."""

    def __init__(self, report: Report, observe: Observer = lambda _: contextlib.nullcontext()) -> None:
        self._report = report
        self._observe = observe
        self._managers: dict[tuple[str, str], NativePipeline] = {}

    def run(self, steps: Sequence[Step], root: ir.Operation) -> None:
        """Leaves `root` valid, or raises."""
        for step in self._expand(steps, root):
            try:
                with self._observe(step):
                    self._run_step(step, root)
                    if _may_be_unverified(step):
                        verify(root)
            except HcloptError as error:
                if not isinstance(step, Own):
                    error.diagnostics.append(note(f"while running {step}"))
                raise

    def _expand(self, steps: Iterable[Step], op: ir.Operation) -> Iterable[Step]:
        """Replaces named pipelines by their stages, lazily, since each stage depends on the one before."""
        for step in steps:
            if not isinstance(step, Named):
                yield step
                continue
            found = Inventory(op)
            for stage in step.implementation.stages(found):
                inner = resolve.pipeline(stage)
                yield from self._expand(inner, op)
                if not all(map(_only_checks, inner)):
                    found.forget()

    def _run_all(self, steps: Sequence[Step], op: ir.Operation) -> None:
        if _is_native(steps):
            self._run_native(tree.text(steps), op)
        else:
            for step in self._expand(steps, op):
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
                self._run_native(str(step), op)

    def _run_dynamic(self, step: Dynamic, root: ir.Operation) -> None:
        def run_on_children(container: ir.Operation, name: str) -> None:
            self._run_native(str(Nest(name, step.steps)), container)

        dynamic.run_on_all(
            root,
            step.anchors,
            lambda op: self._run_all(step.steps, op),
            run_on_children if _is_native(step.steps) else None,
            with_declarations=any(call.name in upstream.ON_DECLARATIONS_TOO for call in tree.calls(step.steps)),
        )

    def _run_native(self, passes: str, op: ir.Operation) -> None:
        if (op.name, passes) not in self._managers:
            self._managers[op.name, passes] = NativePipeline(op.name, passes)
        self._managers[op.name, passes].run(op)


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
    return not (_only_checks(step) or isinstance(step, Native) or _is_native([step]))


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
