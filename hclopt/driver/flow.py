"""One piece of IR, from its text to its output."""

import functools
import sys
from collections import Counter
from collections.abc import Callable, Sequence

from hclopt.driver import reading
from hclopt.driver.messages import Messages
from hclopt.driver.steps import Observer, StepRunner
from hclopt.driver.task import Task
from hclopt.engine import plan, tree
from hclopt.engine.native_runner import NativeRunner, RetrySerially
from hclopt.engine.step_range import StepRange
from hclopt.ir.context import open_context
from hclopt.reader import Source
from hclopt.support import files, heap
from hclopt.support.diagnostics import Diagnostic, HcloptError, Report, UsageError, note
from hclopt.support.supervisor import Supervisor
from hclopt.targets.action import Action, Output, target_class
from hclopt.targets.mlir import Text

MakeObservers = Callable[[Report], Sequence[Observer]]
"""The last of them is closest to the pass."""


def attempt(
    source: Source, task: Task, supervisor: Supervisor, make_observers: MakeObservers, sink: Report
) -> tuple[Output, int]:
    """The output and the exit status. All that there is to say has gone to `sink`."""
    said = Counter[Diagnostic]()

    def remember(diagnostic: Diagnostic) -> None:
        said[diagnostic] += 1
        sink(diagnostic)

    def unless_said(diagnostic: Diagnostic) -> None:
        said[diagnostic] -= 1
        if said[diagnostic] < 0:
            sink(diagnostic)

    try:
        return _attempt(source, task, supervisor, make_observers, remember, may_use_threads=True)
    except RetrySerially:
        return _attempt(source.afresh(), task, supervisor, make_observers, unless_said, may_use_threads=False)


def _attempt(
    source: Source,
    task: Task,
    supervisor: Supervisor,
    make_observers: MakeObservers,
    sink: Report,
    may_use_threads: bool,
) -> tuple[Output, int]:
    messages, output, status = Messages(source, task.messages, sink), Output(), 0
    messages.holds_remarks = task.passes.profile and not task.passes.tuning.remarks
    try:
        with open_context(messages.report, task.reading.allow_unregistered_dialect):
            output = _perform(source, task, supervisor, make_observers(messages.report), messages, may_use_threads)
    except HcloptError as error:
        status = error.status
        for diagnostic in error.diagnostics:
            messages.report(diagnostic)
    if (expectations := messages.expectations) and status != UsageError.status:
        expectations.finish()
        status = int(expectations.failed)
    return output, status or int(messages.has_fatal_warnings)


def _perform(
    source: Source,
    task: Task,
    supervisor: Supervisor,
    observers: Sequence[Observer],
    messages: Messages,
    may_use_threads: bool,
) -> Output:
    action = _action(task, messages, supervisor)
    supervisor.announce("reading the input", "reading")
    # If it does crash, the supervisor finds the line. Only a repair, or the other parts of a file, would be lost.
    source.skips_rehearsal = source.is_large and not task.reading.repair and task.reading.split_marker is None
    unit, steps = reading.load(source, task, messages.report, task.compiles)
    if unit.is_large and task.reading.split_marker is None:
        heap.never_free(unit)  # Freeing a large module takes as long as a pass.
    if task.dump_pass_pipeline:
        from hclopt.engine import listing

        print(listing.dump(steps, unit.root.name), end="", file=sys.stderr, flush=True)
    if task.generate_reproducer:
        files.write(task.generate_reproducer, unit.reproducer(steps))

    use_threads = may_use_threads and unit.is_large and not (observers or messages.expectations)
    native = NativeRunner(task.passes.instruments, task.emitting.printing, use_threads)
    step_range = StepRange(task.passes.start_at, task.passes.stop_after)
    may_slice = native.uses_threads and step_range.is_whole and not (task.print_pipeline or task.size_streams)
    shortcut = None
    if may_slice and unit.has_hcl:
        from hclopt.driver import sliced_lowering

        shortcut = functools.partial(sliced_lowering.run, unit, supervisor)
    runner = StepRunner(unit, messages.report, supervisor, native, observers, shortcut)
    if task.print_pipeline:
        return Output(tree.indented_text(_steps_that_would_run(steps, runner, step_range)).encode())

    action.prepare(unit)
    steps = list(plan.instrumented(steps, task.passes, task.run))
    with runner.observed():
        if may_slice and isinstance(action, Text) and action.may_print_in_parts(unit):
            from hclopt.driver import sliced_conversion

            printed = sliced_conversion.run(steps, runner, unit.root, task.passes.instruments, supervisor)
        else:
            printed = None
            runner.run(steps, step_range)
        if task.size_streams:
            from hclopt.driver.sizing import size_streams

            size_streams(unit, task, messages.report, supervisor)
        runner.lower(action.lowering(unit))
    if messages.has_fatal_warnings:
        raise HcloptError([])
    output = action.output(unit, printed) if printed and isinstance(action, Text) else action.finish(unit)
    # A pass in Python may still hold a detached op that uses the module's values, and then MLIR aborts on freeing it.
    is_native = all(isinstance(call, tree.NativePass) for call in tree.calls(runner.steps_taken))
    is_as_written = not (source.maps or task.reading.repair)
    if task.reading.split_marker and is_native and is_as_written and isinstance(action, Text):
        runner.release()
    return output


def _action(task: Task, messages: Messages, supervisor: Supervisor) -> Action:
    if not task.run:
        return target_class(task.emitting)(task.emitting, task.code, task.invocation, messages.report, supervisor)

    if task.running.interpret:
        from hclopt.driver.interpret import Interpret

        return Interpret(task, messages, supervisor)

    from hclopt.driver.run import Run

    return Run(task, messages, supervisor)


def _steps_that_would_run(steps: Sequence[tree.Step], runner: StepRunner, step_range: StepRange) -> Sequence[tree.Step]:
    """A named pipeline picks each stage from what the one before left, so only running it tells."""
    if step_range.is_whole and not any(isinstance(step, tree.NamedPipeline) for step in steps):
        return steps
    try:
        with runner.observed():
            runner.run(steps, step_range)
    except HcloptError as error:
        error.diagnostics.append(note(f"the passes so far: {tree.text(runner.steps_taken)}"))
        raise
    return runner.steps_taken
