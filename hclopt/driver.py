"""One input: read it, run the pipeline, then emit or execute the result."""

import contextlib
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from hclopt import output
from hclopt.diagnostics import Diagnostic, HcloptError, UsageError, show
from hclopt.ir import printing
from hclopt.ir.bindings import ir, skip_op_classes
from hclopt.ir.context import open_context
from hclopt.ir.inventory import Inventory
from hclopt.options import Options
from hclopt.pipelines import resolve, tree
from hclopt.pipelines.executor import Executor
from hclopt.pipelines.reach import missed_function_warnings
from hclopt.reader import Source, read


def drive(options: Options, announce: Callable[[str], None], other_flags: Sequence[str] = ()) -> int:
    """Does what the options ask and returns the exit status. `other_flags` are offered for a misspelt pass flag."""
    skip_op_classes()
    job = _Job(options, announce)
    try:
        with open_context(job.report, allow_unregistered=options.allow_unregistered_dialect):
            job.perform(other_flags)
    except HcloptError as error:
        for diagnostic in error.diagnostics:
            job.report(diagnostic)
        return error.status
    return 0


class _Job:
    def __init__(self, options: Options, announce: Callable[[str], None]) -> None:
        self.options = options
        self.announce = announce
        self.source: Source | None = None
        self.steps_taken: list[tree.Step] = []
        self._hcl_is_lowered = False
        self.executor = Executor(self.report, self._observe)

    def report(self, diagnostic: Diagnostic) -> None:
        if self.source is None:
            show(diagnostic)
            return
        if self.source.has_hcl:
            from hclopt.hcl import boundary

            diagnostic = boundary.restore_message(diagnostic)
        show(self.source.locate(diagnostic), self.source.line_at)

    @property
    def _has_hcl(self) -> bool:
        return self.source is not None and self.source.has_hcl and not self._hcl_is_lowered

    @contextlib.contextmanager
    def _observe(self, step: tree.Step) -> Iterator[None]:
        self.steps_taken.append(step)
        self.announce(f"running {step}")
        if not self._has_hcl:
            yield
            return

        from hclopt.hcl import boundary

        with boundary.guard(call.name for call in tree.calls([step])):
            yield
        self._hcl_is_lowered = str(step) == "check-hcl-lowered"

    def perform(self, other_flags: Sequence[str]) -> None:
        options = self.options
        if options.list_pipelines or options.list_passes is not None:
            self._list()
            return
        self.announce("reading the pipeline")
        steps = resolve.requests(options.requests, other_flags)
        if options.emit in ("bytecode", "obj", "shared") and options.output == "-" and sys.stdout.isatty():
            raise UsageError(f"--emit={options.emit} is binary and standard output is a terminal", help="add -o FILE")
        self.announce("reading the input")
        self.source = Source.load(options.input)
        # Held until the process ends: freeing a large module takes as long as a pass.
        self.module = self._read(self.source, steps)
        for warning in missed_function_warnings(steps, self.module.operation):
            self.report(warning)
        if options.print_pipeline:
            self._print_pipeline(steps)
        elif options.run:
            self._run(steps)
        else:
            self.executor.run(steps, self.module.operation)
            output.write(options.output, self._emit())

    def _read(self, source: Source, steps: Sequence[tree.Step]) -> ir.Module:
        named = {call.name for call in tree.calls(steps)}

        def mend(root: ir.Operation) -> bool:
            from hclopt.pipelines import repair

            return repair.mend_invalid(root, self.options.repair, named, self.report)

        module = read(source, self.report, mend)
        if self.options.repair:
            from hclopt.pipelines import repair

            repair.mend_valid(module.operation, named, self.report)
        return module

    def _list(self) -> None:
        from hclopt.pipelines import listing

        text = listing.pipelines() if self.options.list_pipelines else ""
        if self.options.list_passes is not None:
            text += listing.passes(self.options.list_passes)
        output.write(self.options.output, text.encode())

    def _print_pipeline(self, steps: Sequence[tree.Step]) -> None:
        # A named pipeline picks each stage from what the one before left, so only running it tells.
        if any(isinstance(step, tree.Named) for step in steps):
            try:
                self.executor.run(steps, self.module.operation)
            except HcloptError:
                self.report(Diagnostic(f"the passes so far: {tree.text(self.steps_taken)}", severity="note"))
                raise
            steps = self.steps_taken
        output.write(self.options.output, tree.indented_text(steps).encode())

    def _lower_if_needed(self, root: ir.Operation) -> None:
        if not Inventory(root).is_lowered():
            self.executor.run(resolve.pipeline(self.options.lowering), root)

    def _emit(self) -> bytes:
        options, root = self.options, self.module.operation
        if options.emit in ("mlir", "bytecode"):
            self.announce("printing the result")
            printer: Any = printing
            if self._has_hcl:
                from hclopt.hcl import boundary

                printer = boundary
            if options.emit == "bytecode":
                return bytes(printer.bytecode(root))
            return bytes(printer.text(root, options.mlir_print_op_generic)) + b"\n"

        from hclopt.runtime import emit

        self._lower_if_needed(root)
        self.announce("generating code")
        return emit.compile_to(options.emit, self.module, options.opt_level, options.target_cpu, options.shared_libs)

    def _run(self, steps: Sequence[tree.Step]) -> None:
        from hclopt.runtime import arguments, entry, jit, results

        options, root = self.options, self.module.operation
        self.announce("reading the arguments")
        # Read before any pass runs, because lowering erases shapes and signedness.
        function = entry.select(root, options.entry)
        values = arguments.read(options.arguments, function)
        self.executor.run(steps, root)
        self._lower_if_needed(root)
        self.announce("compiling the program")
        program = jit.Program(
            self.module, function, options.opt_level, options.target_cpu, options.shared_libs, self._end_program
        )
        self.announce(f"running @{function.name}")
        outcome = program.call(values, read_back=options.results is not None)
        self.announce("writing the results")
        if options.results is None:
            output.write("-", results.text(outcome).encode())
        else:
            output.write(options.results, results.archive(outcome))

    def _end_program(self, failure: Diagnostic) -> None:
        """Compiled code cannot be unwound, so a failed assertion ends the process."""
        self.report(failure)
        self.announce("")
        os._exit(1)
