"""What a child process does for a request. Importing this loads MLIR."""

import functools
import importlib.util
import os

from hclopt import debug
from hclopt.driver import parts
from hclopt.engine import own_names, plan, resolve
from hclopt.ir.context import open_context
from hclopt.process.request import Request
from hclopt.support import files
from hclopt.support.diagnostics import Diagnostic, UsageError
from hclopt.support.printer import Printer
from hclopt.support.supervisor import Supervisor

_notes: list[Diagnostic] = []
"""What `set_up` has to say of the user's own dialects, passes and pipelines."""


def set_up(request: Request) -> None:
    """Loads the user's passes, and raises for what is wrong whatever the input."""
    passes, emitting = request.task.passes, request.task.emitting
    _notes.clear()
    if any(request.task.extensions):
        from hclopt.extensions import loading

        _notes.extend(loading.load(request.task.extensions))
    with open_context(lambda _: None):
        for name in sorted(filter(own_names.is_loaded, request.flags_in_use)):
            help = f"write --pipeline={name}, or rename the pass"
            raise UsageError(f"--{name} was taken for hclopt's flag before your pass of that name was known", help=help)
        if passes.config.pipelines:
            from hclopt.engine import definitions

            definitions.check_names(passes.config)
        if not request.task.reading.no_implicit_module and not request.only_lists:
            _check_passes(request)
        for name in (*passes.instruments.print_before, *passes.instruments.print_after):
            if not resolve.exists(name):
                raise UsageError(f"cannot print the IR around '{name}': there is no such pass")
        _notes.extend(own_names.notes(passes, request.known_flags))
    if emitting.form.is_binary and emitting.output == "-" and not request.is_batch and os.isatty(1):
        raise UsageError(f"--emit={emitting.emit} is binary and standard output is a terminal", help="add -o FILE")
    if request.debugging.prove and importlib.util.find_spec("z3") is None:
        raise UsageError("--prove needs the solver z3", help="in hclopt's folder: pip install '.[prove]'")
    if request.executes:
        from hclopt.runtime import process

        process.prepare()


def show_notes(request: Request, printer: Printer) -> None:
    if not request.task.messages.quiet:
        for note in _notes:
            printer.show(note)


def _check_passes(request: Request) -> None:
    passes, code = request.task.passes, request.task.code
    steps = plan.make(passes, flags=request.known_flags)
    plan.meaning(passes)
    if passes.run_reproducer or plan.is_tuned(steps):
        return
    plan.refuse_unheeded_tuning(steps, passes.tuning)
    for flag, value in (("-O", code.opt_level), ("--target-cpu", code.target_cpu)):
        if value is not None and not request.compiles:
            raise UsageError(f"{flag} needs --run or --emit=llvm, obj or shared")


def drive(given: files.Input, request: Request, supervisor: Supervisor) -> int:
    observers = functools.partial(debug.chosen_observers, request.debugging, request.task, supervisor)
    return parts.drive(given, request.task, supervisor, observers)


def list_what_exists(request: Request, supervisor: Supervisor) -> int:
    from hclopt.engine import listing
    from hclopt.engine.options import PassRequest

    wanted, config, texts = request.listings, request.task.passes.config, []
    with open_context(supervisor.printer.show):
        for name in config.pipelines:
            try:
                resolve.Resolver(config).steps([PassRequest("flag", name)])
            except resolve.UnknownPass as error:
                # It may be a pass that is loaded only when the pipeline is used.
                supervisor.printer.show(error.diagnostics[0]._replace(severity="warning"))
        if wanted.list_pipelines:
            texts.append(listing.pipelines(config))
        if wanted.list_passes is not None:
            texts.append(listing.passes(wanted.list_passes))
        if wanted.show_dialects:
            texts.append(listing.dialects())
        if wanted.completion:
            texts.append(listing.completion(wanted.completion, request.known_flags))
    if wanted.plugin_flags:
        import shlex

        from hclopt.extensions import toolchain

        texts.append(shlex.join(toolchain.plugin_flags()) + "\n")
    files.write(request.task.emitting.output, "".join(texts).encode())
    return 0
