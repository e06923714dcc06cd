"""mlir-opt's debug counters, logs and profiles of actions, and optimisation remarks. They see upstream's passes."""

import contextlib
import ctypes
import os
import tempfile
from collections.abc import Iterator

from hclopt.engine.native_runner import NativeRunner
from hclopt.engine.options import Instruments
from hclopt.extensions import bridge
from hclopt.native.bindings import ir
from hclopt.native.capsules import address_of
from hclopt.native.print_flags import PrintFlags
from hclopt.support import files
from hclopt.support.diagnostics import UsageError


class WatchedRunner(NativeRunner):
    def __init__(self, wanted: Instruments, flags: PrintFlags) -> None:
        super().__init__(wanted, flags)
        self._options = wanted.watching
        self._library = bridge.library("MLIR's debug counters, action logs and remarks")

    def run(self, passes: str, op: ir.Operation) -> None:
        self._library.switchWatching(self._watchers, True)
        try:
            super().run(passes, op)
        finally:
            self._library.switchWatching(self._watchers, False)

    @contextlib.contextmanager
    def session(self) -> Iterator[None]:
        """The files are written after a failure too, when they are most wanted."""
        library, options = self._library, self._options
        library.startWatching.restype = ctypes.c_void_p
        with contextlib.ExitStack() as outputs:
            self._watchers = ctypes.c_void_p(library.startWatching(ctypes.c_void_p(address_of(ir.Context.current))))
            try:
                for tag, (skip, count) in options.counters.items():
                    library.addCounter(self._watchers, tag.encode(), ctypes.c_long(skip), ctypes.c_long(count))
                if options.log_actions_to:
                    library.logActions(self._watchers, outputs.enter_context(_descriptor_for(options.log_actions_to)))
                for file, line, column in options.logged_places:
                    library.logOnlyAt(self._watchers, os.fsencode(file), ctypes.c_long(line), ctypes.c_long(column))
                if path := options.profile_actions_to:
                    library.profileActions(self._watchers, outputs.enter_context(_descriptor_for(path)))
                if any(options.remark_filters):
                    self._enable_remarks(outputs)
                yield
            finally:
                library.stopWatching(self._watchers, options.print_debug_counter)

    def _enable_remarks(self, outputs: contextlib.ExitStack) -> None:
        options, draft = self._options, None
        if path := options.remarks_path:
            draft = os.path.join(outputs.enter_context(tempfile.TemporaryDirectory()), "remarks")
            outputs.callback(lambda: files.write(path, files.read(draft).data))
        filters = (ctypes.c_char_p * 5)(*(each.encode() for each in options.remark_filters))
        how = options.remark_policy == "final", draft and os.fsencode(draft), options.remark_format == "yaml"
        self._library.enableRemarks.restype = ctypes.c_bool
        if not self._library.enableRemarks(self._watchers, filters, *how):
            raise UsageError("MLIR cannot set up its remarks with these flags")


@contextlib.contextmanager
def _descriptor_for(path: str) -> Iterator[int]:
    if path == "-":
        yield 2
        return
    with files.scratch_file() as scratch:
        try:
            yield scratch.fileno()
        finally:
            files.write(path, files.contents(scratch))
