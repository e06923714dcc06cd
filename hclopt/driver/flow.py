"""One piece of IR, from its text to its output."""

import functools
import sys
from collections.abc import Callable, Sequence

from hclopt.driver import large, reading
from hclopt.driver.messages import Messages
from hclopt.driver.steps import Observer
from hclopt.driver.task import Task
from hclopt.driver.task_runner import TaskRunner
from hclopt.engine.tree import DynamicNest, Step
from hclopt.ir.context import open_context
from hclopt.native import exported
from hclopt.reader import Source
from hclopt.reader.unit import Unit
from hclopt.support import files
from hclopt.support.diagnostics import HcloptError, Report, UsageError
from hclopt.support.supervisor import Supervisor
from hclopt.targets.action import Action, Output, target_class

MakeObservers = Callable[[Report], Sequence[Observer]]
"""The last of them is closest to the pass."""


def attempt(
    source: Source, task: Task, supervisor: Supervisor, make_observers: MakeObservers, sink: Report
) -> tuple[Output, int]:
    """The output and the exit status. All that there is to say has gone to `sink`."""
    return large.with_retry(functools.partial(_attempt, task, supervisor, make_observers), source, sink)


def _attempt(
    task: Task,
    supervisor: Supervisor,
    make_observers: MakeObservers,
    source: Source,
    sink: Report,
    may_use_cores: bool,
) -> tuple[Output, int]:
    messages, output, status = Messages(source, task.messages, sink), Output(), 0
    messages.holds_remarks = task.passes.profile and not task.passes.tuning.remarks
    try:
        with open_context(messages.report, task.reading.allow_unregistered_dialect) as context:
            if task.messages.stack_traces:
                exported.show_stack_traces(context)
            output = _perform(source, task, supervisor, make_observers(messages.report), messages, may_use_cores)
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
    may_use_cores: bool,
) -> Output:
    action = _action(task, messages, supervisor)
    unit, steps = _read(source, task, supervisor, messages.report)
    runner = _runner(unit, task, action, messages, supervisor, observers, may_use_cores)
    runner.prepare()
    action.run_passes(steps, runner)
    if messages.has_fatal_warnings:
        raise HcloptError([])
    return runner.finish()


def _runner(
    unit: Unit,
    task: Task,
    action: Action,
    messages: Messages,
    supervisor: Supervisor,
    observers: Sequence[Observer],
    may_use_cores: bool,
) -> TaskRunner:
    if task.lowers and (task.passes.meaning or task.extensions.files or task.reading.irdl_file):
        from hclopt.driver import own_dialects

        if task.passes.meaning or own_dialects.has_own_signatures(unit.root):
            return own_dialects.OwnDialectsRunner(unit, task, action, messages.report, supervisor, observers)
    runner = large.runner_for(unit, task, action, messages, supervisor, observers) if may_use_cores else None
    return runner or TaskRunner(unit, task, action, messages.report, supervisor, observers)


def _read(source: Source, task: Task, supervisor: Supervisor, report: Report) -> tuple[Unit, list[Step]]:
    supervisor.announce("reading the input", "reading")
    large.before_reading(source, task)
    unit, steps = reading.load(source, task, report, task.compiles)
    large.after_reading(unit, task)
    if task.extensions.files and any(isinstance(step, DynamicNest) and len(step.dynamic.op) > 1 for step in steps):
        from hclopt.driver import own_dialects

        steps = own_dialects.reaching_own_functions(steps, unit.root)
    if task.dump_pass_pipeline:
        from hclopt.engine import listing

        print(listing.dump(steps, unit.root.name), end="", file=sys.stderr, flush=True)
    if task.generate_reproducer:
        files.write(task.generate_reproducer, unit.reproducer(steps))
    return unit, steps


def _action(task: Task, messages: Messages, supervisor: Supervisor) -> Action:
    if task.print_pipeline:
        from hclopt.driver.print_pipeline import PrintPipeline

        return PrintPipeline(task.passes)

    if not task.run:
        return target_class(task.emitting)(task.emitting, task.code, task.invocation, messages.report, supervisor)

    if task.running.interpret:
        from hclopt.driver.run.interpreted import Interpret

        return Interpret(task, messages, supervisor)

    from hclopt.driver.run.compiled import Run

    return Run(task, messages, supervisor)
