"""Upstream's pass managers, fitted with what mlir-opt's flags ask for: timing, statistics and printing."""

import contextlib
import os
import re
import sys
from collections.abc import Iterator

from hclopt.engine import tree
from hclopt.engine.options import Instruments
from hclopt.ir import printing
from hclopt.ir.context import verify
from hclopt.ir.upstream_passes import NativePipeline
from hclopt.native import exported
from hclopt.native.bindings import PassManager, ir
from hclopt.native.capture import native_stderr
from hclopt.native.print_flags import PrintFlags
from hclopt.support.diagnostics import HcloptError

_NONE = Instruments()
_DUMP = r"(?m)^(?=// -----// IR Dump )"
_HEADER = r"// -----// IR Dump (Before|After) .*?\(([\w-]+)\)"


class NativeRunner:
    managers_verify = True
    """Whether a pass manager verifies after each of its passes. Otherwise that is all left to `verify`."""

    def __init__(self, wanted: Instruments = _NONE, flags: PrintFlags = printing.PLAIN) -> None:
        self._wanted, self._flags = wanted, flags
        self._cache: dict[tuple[str, str], NativePipeline] = {}
        self.prints_ir, self.reports, self.verifies_each = wanted.prints_ir, wanted.reports, wanted.verify_each

    def session(self) -> contextlib.AbstractContextManager[None]:
        """Is entered around all the passes on one input."""
        return contextlib.nullcontext()

    def run(self, passes: str, op: ir.Operation) -> None:
        pipeline = self._pipeline(passes, op)
        picks = self._wanted.print_before or self._wanted.print_after
        with self._only_chosen_dumps() if picks else contextlib.nullcontext():
            pipeline.run(op)

    def run_on_children(self, nest: str, op: ir.Operation) -> None:
        """Runs a nest, whose ops could be worked on side by side."""
        self.run(nest, op)

    def verify(self, root: ir.Operation) -> None:
        verify(root)

    def finish(self) -> None:
        """Upstream prints its timing report when a manager is destroyed."""
        if self._wanted.mlir_timing:
            for pipeline in self._cache.values():
                del pipeline.manager
            self._cache.clear()

    def _pipeline(self, passes: str, op: ir.Operation) -> NativePipeline:
        if (op.name, passes) not in self._cache:
            self._cache[op.name, passes] = self._create(op.name, passes)
        return self._cache[op.name, passes]

    def _create(self, anchor: str, passes: str) -> NativePipeline:
        wanted = self._wanted
        pipeline = NativePipeline(anchor, passes, self.verifies_each and self.managers_verify)
        if (wanted.timing_display, wanted.timing_format) != (_NONE.timing_display, _NONE.timing_format):
            exported.enable_timing(pipeline.manager, wanted.timing_display, wanted.timing_format)
        elif wanted.mlir_timing:
            pipeline.manager.enable_timing()
        if wanted.statistics:
            from mlir.passmanager import PassDisplayMode

            pipeline.manager.enable_statistics(PassDisplayMode[wanted.statistics_display.upper()])
        if wanted.prints_ir:
            self._enable_printing(pipeline.manager)
        return pipeline

    def _enable_printing(self, manager: PassManager) -> None:
        wanted, flags = self._wanted, self._flags
        when = (
            wanted.print_before_all or bool(wanted.print_before),
            wanted.print_after_all or wanted.print_after_failure or bool(wanted.print_after),
            wanted.print_module_scope,
            wanted.print_after_change,
            wanted.print_after_failure,
        )
        if not flags.are_in_bindings:
            exported.enable_ir_printing(manager, when, flags, os.fsencode(wanted.print_tree_dir or ""))
            return
        names = ("before_all", "after_all", "module_scope", "after_change", "after_failure")
        manager.enable_ir_printing(
            **{f"print_{name}": value for name, value in zip(names, when, strict=True)},
            large_elements_limit=flags.elide_elements,
            large_resource_limit=flags.elide_resources,
            enable_debug_info=flags.debuginfo,
            print_generic_op_form=flags.op_generic,
            tree_printing_dir_path=wanted.print_tree_dir,
        )

    def _is_chosen(self, when: str, name: str) -> bool:
        wanted = self._wanted
        if when == "Before":
            return wanted.print_before_all or name in wanted.print_before
        return wanted.print_after_all or name in wanted.print_after

    @contextlib.contextmanager
    def _only_chosen_dumps(self) -> Iterator[None]:
        """The bindings print around every pass or none."""
        try:
            with native_stderr() as captured:
                yield
        finally:
            for dump in re.split(_DUMP, captured.text):
                header = re.match(_HEADER, dump)
                if not header or self._is_chosen(header[1], header[2]) or " Failed (" in header[0]:
                    _write(dump)

    @contextlib.contextmanager
    def around_python_pass(self, step: tree.Step, root: ir.Operation) -> Iterator[None]:
        """Upstream does not see hclopt's passes, so their dumps are made here."""
        if not self._wanted.prints_ir or not isinstance(step, tree.PythonPass):
            yield
            return
        before = printing.text(root, self._flags)
        if self._is_chosen("Before", step.name):
            _write_dump(f"Before {step.name} ({step.name})", before)
        try:
            yield
        except HcloptError:
            if self._wanted.print_after_failure or self._is_chosen("After", step.name):
                _write_dump(f"After {step.name} Failed ({step.name})", str(root).encode())
            raise
        after = printing.text(root, self._flags)
        is_skipped = self._wanted.print_after_failure or (self._wanted.print_after_change and after == before)
        if self._is_chosen("After", step.name) and not is_skipped:
            _write_dump(f"After {step.name} ({step.name})", after)


def _write_dump(title: str, text: bytes) -> None:
    _write(f"// -----// IR Dump {title} //----- //\n{text.decode(errors='replace')}\n")


def _write(text: str) -> None:
    """Writes to descriptor 2, like upstream's dumps, so that whatever catches those catches these."""
    sys.stderr.flush()
    with open(2, "w", closefd=False) as stream:
        stream.write(text)
