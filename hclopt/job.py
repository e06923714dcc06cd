"""One piece of IR: read it, run the pipeline, then emit or execute the result."""

from __future__ import annotations

import contextlib
import os
import re
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING

from hclopt.engine import resolve, tree, tuning
from hclopt.engine.executor import Executor
from hclopt.engine.managers import Managers
from hclopt.engine.reach import missed_function_warnings
from hclopt.engine.window import Window
from hclopt.hcl import may_have_marks
from hclopt.ir import ops, printing
from hclopt.ir.context import native_errors
from hclopt.ir.inventory import Inventory
from hclopt.messages import Messages
from hclopt.native.bindings import ir
from hclopt.native.print_flags import PrintFlags
from hclopt.options import Options, PipelineRequest
from hclopt.reader import Source, read, resources
from hclopt.support import files
from hclopt.support.diagnostics import Diagnostic, HcloptError, note

if TYPE_CHECKING:
    from hclopt.runtime.elements import Array
    from hclopt.runtime.entry import Entry
    from hclopt.runtime.results import Outcome


class Watcher:
    """Looks on while a job runs its passes, which it then takes one at a time."""

    def start(self, job: Job) -> None:
        """The input has been read."""

    def around(self, job: Job, step: tree.Step) -> contextlib.AbstractContextManager[None]:
        return contextlib.nullcontext()

    def finish(self, job: Job) -> None:
        """The passes are over, whether or not they succeeded."""


class Job:
    def __init__(
        self, source: Source, options: Options, announce: Callable[[str], None], watchers: Sequence[Watcher] = ()
    ) -> None:
        self.source, self.options, self.announce = source, options, announce
        self.messages = Messages(source, options)
        self.report = self.messages.report
        self.steps: list[tree.Step] = []
        self.steps_taken: list[tree.Step] = []
        self.header = ""
        self._watchers = watchers
        self._resources = resources.read(source.data)
        self._hcl_is_lowered = False
        is_watched = bool(watchers or options.verify_diagnostics)
        self.may_hurry = len(source.data) >= files.LARGE_BYTES and not is_watched
        self._started = time.perf_counter()

    def perform(self) -> bytes:
        """Returns what goes to the output."""
        options = self.options
        self.read()
        if options.dump_pass_pipeline:
            from hclopt.engine import listing

            sys.stderr.write(listing.dump(self.steps, self.root.name))
            sys.stderr.flush()
        if options.generate_reproducer:
            files.write(options.generate_reproducer, self.reproducer(self.steps))
        if options.print_pipeline:
            return self._pipeline_text()
        if options.run:
            return self._run()
        if options.header:
            from hclopt.runtime import header

            exported = header.export(self.root, self.report)
        self.run_passes(lower=options.emit not in ("mlir", "bytecode"))
        if options.header:
            self.header = header.text(self.root, exported)
        return self._emit()

    def read(self) -> None:
        options, requests = self.options, self.options.requests
        self.announce("reading the input")
        if options.run_reproducer and (stored := resources.pipeline_of(self._resources)) is not None:
            # As upstream, the file's pipeline takes the place of the command line's.
            requests = (PipelineRequest("pass-pipeline", stored),)
            del self._resources[resources.REPRODUCER]
        if options.irdl_file:
            _load_irdl(options.irdl_file)
        if options.no_implicit_module:
            with native_errors("the input is not valid MLIR"):
                self.root = ir.Operation.parse(
                    self.source.data.decode(errors="replace"), source_name=self.source.name
                ).operation
            self.steps = resolve.requests(requests, options.config, root=self.root.name)
        else:
            self.steps = resolve.requests(requests, options.config)
            self.module = self._read_module({call.name for call in tree.calls(self.steps)})
            self.root = self.module.operation
        self.steps = tuning.apply(self.steps, options)
        if options.printing.debuginfo or options.emit == "bytecode":
            self.source.name_locations(self.root)
        if options.verify_roundtrip:
            printing.check_roundtrip(self.root)
        for warning in missed_function_warnings(self.steps, self.root):
            self.report(warning)

    def _read_module(self, pass_names: set[str]) -> ir.Module:
        def mend(root: ir.Operation) -> bool:
            from hclopt.passes.repair import mending

            return mending.mend_invalid(root, self.options.repair, pass_names, self.report)

        self.source.is_verbatim = bool(self.options.verify_diagnostics) and not self.options.repair
        module = read(self.source, self.report, None if self.source.is_verbatim else mend)
        if self.options.repair:
            from hclopt.passes.repair import mending

            mending.mend_valid(module.operation, pass_names, self.report)
        elif not self.source.is_verbatim and may_have_marks(self.source.data):
            from hclopt.passes.repair import contradictions

            contradictions.warn(module.operation, pass_names, self.report)
        return module

    def continued(self, options: Options) -> Job:
        """A job that applies other options to a copy of the IR as it now stands."""
        job = Job(self.source, options, self.announce)
        job.module = ops.clone_module(self.module)
        job.root, job._hcl_is_lowered = job.module.operation, self._hcl_is_lowered
        job.steps = resolve.requests(options.requests, options.config)
        return job

    @property
    def _has_hcl(self) -> bool:
        return self.source.has_hcl and not self._hcl_is_lowered

    def text(self, flags: PrintFlags = printing.PLAIN) -> bytes:
        """The IR as it now stands."""
        if not self._has_hcl:
            return printing.text(self.root, flags)

        from hclopt.hcl import boundary

        return boundary.text(self.root, flags)

    def _text_in_parallel(self) -> bytes | None:
        is_plain = self.options.printing == printing.PLAIN and not self._has_hcl
        if len(self.source.data) < files.LARGE_BYTES or not is_plain or self.options.instruments.on_one_core:
            return None

        from hclopt.ir import parallel_printing

        return parallel_printing.text(self.root)

    def reproducer(self, steps: Sequence[tree.Step]) -> bytes:
        return resources.reproducer(self.text(), f"{self.root.name}({tree.text(steps)})")

    def run_passes(self, lower: bool) -> None:
        options = self.options
        managers = Managers(options.instruments, options.printing, self.may_hurry)
        executor = Executor(self.report, self._observe, managers, one_pass_at_a_time=bool(self._watchers))
        for watcher in self._watchers:
            watcher.start(self)
        try:
            executor.run(self._with_bounds_checks(), self.root, Window(options.start_at, options.stop_after))
            if lower:
                self.lower(executor)
        finally:
            for watcher in self._watchers:
                watcher.finish(self)
        if self.messages.has_fatal_warnings:
            raise HcloptError([])

    def _with_bounds_checks(self) -> list[tree.Step]:
        """As late as can be, so that the checks hinder no transformation, but before anything relies on the bounds."""
        steps = self.steps
        if not self.options.check_bounds:
            return steps
        end = next((number for number, step in enumerate(steps) if re.search("llvm|optimize", str(step))), len(steps))
        return [*steps[:end], *resolve.pipeline("schedule,check-accesses"), *steps[end:]]

    def lower(self, executor: Executor) -> None:
        if self.options.emit == "ptx":
            executor.run(resolve.pipeline("lower-nvvm"), self.root)
        elif not Inventory(self.root).is_lowered():
            executor.run(resolve.pipeline(self.options.lowering), self.root)

    @contextlib.contextmanager
    def _observe(self, step: tree.Step) -> Iterator[None]:
        self.steps_taken.append(step)
        with contextlib.ExitStack() as stack:
            for watcher in self._watchers:
                stack.enter_context(watcher.around(self, step))
            if self._has_hcl:
                from hclopt.hcl import boundary

                names = [call.name for call in tree.calls([step])]
                stack.enter_context(boundary.guard(names, self.options.instruments.prints_ir))
            self.announce(f"running {step}")
            yield
            self._hcl_is_lowered |= str(step) == "check-hcl-lowered"

    def _pipeline_text(self) -> bytes:
        # A named pipeline picks each stage from what the one before left, so only running it tells.
        is_whole = self.options.start_at is None and self.options.stop_after is None
        if is_whole and not any(isinstance(step, tree.Named) for step in self.steps):
            return tree.indented_text(self.steps).encode()
        try:
            self.run_passes(lower=False)
        except HcloptError as error:
            error.diagnostics.append(note(f"the passes so far: {tree.text(self.steps_taken)}"))
            raise
        return tree.indented_text(self.steps_taken).encode()

    def _emit(self) -> bytes:
        options = self.options
        if options.emit == "mlir":
            self.announce("printing the result")
            kept = {} if options.printing.local_scope else self._resources
            kept = resources.without_longer(kept, options.printing.elide_resources)
            return resources.attach(self._text_in_parallel() or self.text(options.printing), kept) + b"\n"
        if options.emit == "bytecode":
            self.announce("writing bytecode")
            if not self._has_hcl:
                return printing.bytecode(self.root, options.bytecode_version)

            from hclopt.hcl import boundary

            return boundary.bytecode(self.root, options.bytecode_version)

        self.announce("generating code")
        if options.emit == "ptx":
            from hclopt.runtime import ptx

            return ptx.text(self.root)

        from hclopt.runtime import emit

        return emit.compile_to(options.emit, self.module, options.opt_level, options.target_cpu, options.shared_libs)

    def entry_and_arguments(self) -> tuple[Entry, list[Array]]:
        """To be asked before any pass runs, because lowering erases shapes and signedness."""
        from hclopt.runtime import arguments, entry

        self.announce("reading the arguments")
        function, texts = entry.select(self.root, self.options.entry), self.options.arguments
        if self.options.check_each and not texts:
            texts = ("random",) * len(function.arguments)
        return function, arguments.read(texts, function)

    def execute(self, function: Entry, values: Sequence[Array], read_back: bool) -> Outcome:
        """Uses up the module, which must have been lowered."""
        from hclopt.runtime import jit, results

        options = self.options
        self.announce("compiling the program")
        program = jit.Program(
            self.module, function, options.opt_level, options.target_cpu, options.shared_libs, self._fail
        )
        self.announce(f"running @{function.name}")
        compiled = time.perf_counter()
        outcome = program.call(values, read_back)
        if options.repeat:
            for _ in range(options.repeat - 1):
                program.call(values)
            self.report(results.timing(function.name, compiled - self._started, program.seconds))
        return outcome

    def _run(self) -> bytes:
        from hclopt.runtime import comparison, results

        options = self.options
        paused = time.perf_counter()
        function, values = self.entry_and_arguments()
        reference = None if options.expect is None else comparison.load(options.expect)
        self._started += time.perf_counter() - paused
        self.run_passes(lower=True)
        outcome = self.execute(function, values, read_back=options.results is not None or reference is not None)
        self.announce("writing the results")
        if reference is not None:
            differences = comparison.differences(outcome.named(), reference, options.rtol, options.atol)
            if errors := [Diagnostic(f"against {options.expect}, {each}", function.position) for each in differences]:
                raise HcloptError(errors)
        if options.results is None:
            return results.text(outcome).encode()
        files.write(options.results, results.archive(outcome))
        return b""

    def _fail(self, failure: Diagnostic) -> None:
        """Compiled code cannot be unwound, so a failed assertion ends the process."""
        self.report(failure)
        self.announce("")
        os._exit(1)


def _load_irdl(path: str) -> None:
    from mlir.dialects import irdl

    files.read(path)  # For the message, if it cannot be.
    with native_errors(f"cannot load the dialects of {path}"):
        try:
            irdl.load_dialects(ir.Module.parseFile(path))
        except RuntimeError as error:
            raise ValueError from error
