"""Calls compiled code through its thunk. Nothing here imports MLIR."""

import contextlib
import ctypes
import os
import re
import threading
import time
import warnings
from collections.abc import Callable, Collection, Mapping, Sequence

from hclopt.runtime import marshal, notices
from hclopt.runtime.elements import Array
from hclopt.runtime.heap_log import HeapLog
from hclopt.runtime.notices import Request
from hclopt.runtime.results import Outcome
from hclopt.runtime.slots import Entry, Kept, Slot
from hclopt.support import libc
from hclopt.support.diagnostics import Diagnostic, HcloptError, Position, Report

# generate-runtime-verification wraps its message in the op and its location, which the diagnostic shows anyway.
_RUNTIME_CHECK = re.compile(r"ERROR: Runtime op verification failed.*?^\^ ([^\n]*)", re.DOTALL | re.MULTILINE)
_HOOK = ctypes.CFUNCTYPE(ctypes.c_int32, ctypes.c_void_p, ctypes.c_int64)


class Compiled:
    """`on_failure` is called from inside the program when one of its assertions, at `sites`, fails.

    If it returns, `call` raises; unless that was on one of the program's own threads, where the process aborts.
    """

    def __init__(
        self,
        entry: Entry,
        sites: Sequence[Position | None],
        on_failure: Callable[[Diagnostic], None],
        heap: HeapLog | None,
    ) -> None:
        self._entry, self._sites, self._on_failure, self._heap = entry, sites, on_failure, heap
        self.seconds: list[float] = []
        """How long each call so far took."""
        self.on_warning: Report = lambda warning: warnings.warn(str(warning), RuntimeWarning, stacklevel=1)
        self.watch: Callable[[int], None] = lambda _: None
        """Is given the address of the `Watch` of a program with streams, before each call."""
        self.returns_on_failure = False
        """Whether `on_failure` is passed over wherever `call` can raise."""

    def _enter(self, table: int) -> None:
        """Calls the thunk."""
        raise NotImplementedError

    def _run(self, parameters: Sequence[bytes]) -> marshal.Frame:
        caller, process, failures = threading.get_ident(), os.getpid(), []
        listener = notices.Listener(self.on_warning)

        def answer(subject: int, request: int) -> bool:
            if os.getpid() != process:
                os._exit(0)  # A trial of deeper streams has failed.
            if request in (Request.ATTACH_HOST, Request.ATTACH_WATCH):
                (listener.attach if request == Request.ATTACH_HOST else self.watch)(subject)
                return False
            if request == Request.LEAVE:
                return threading.get_ident() == caller
            libc.flush_streams()
            failures.append(listener.take_error() if request == Request.STOP else self._assertion(subject, request))
            listener.flush()
            if not self.returns_on_failure or threading.get_ident() != caller:
                self._on_failure(failures[-1])
            return threading.get_ident() == caller

        hook = _HOOK(answer)
        frame = marshal.Frame(notices.address_of(hook), parameters, list(map(marshal.result_size, self._entry.results)))
        start = time.perf_counter()
        self._enter(frame.table)
        self.seconds.append(time.perf_counter() - start)
        libc.flush_streams()
        listener.flush()
        if failures:
            raise HcloptError(failures)
        return frame

    def _assertion(self, message: int, site: int) -> Diagnostic:
        check = _RUNTIME_CHECK.match(text := notices.text_at(message).rstrip())
        said = check[1] if check else text if text == notices.DIVISION else f"assertion failed: {text}"
        return Diagnostic(said, self._sites[site])

    def call(self, values: Sequence[Array], read_back: bool = False, borrowed: Collection[int] = ()) -> Outcome:
        """Copies the arguments in, all but the `borrowed`, and the results out. Then frees all that it may."""
        entry, copies, allocated = self._entry, set[int](), set[int]()
        returned: dict[int, Slot] | None = None

        def allocate(size: int, alignment: int) -> int:
            copies.add(address := marshal.allocate(size, alignment))
            return address

        try:
            passed = [
                marshal.lend(value) if number in borrowed else marshal.pass_argument(slot, value, allocate)
                for number, (slot, value) in enumerate(zip(entry.arguments, values, strict=True))
            ]
            with self._heap.updating(copies, allocated) if self._heap else contextlib.nullcontext():
                frame = self._run([data for parameters, _ in passed for data in parameters])
            places = list(zip(entry.results, frame.results, strict=True))
            buffers = [(slot, place) for slot, place in places if slot.form in ("memref", "tensor")]
            returned = {block: slot for slot, place in buffers for block in marshal.blocks_of(slot, place)}
            for _, view in (passed[number] for number in borrowed):
                returned.pop(view.address if view else 0, None)
            results = [marshal.read_result(slot, place) for slot, place in places]
            # A tensor is a value: the function may have reused its buffer, but cannot have changed it.
            after = [
                marshal.read_view(slot, view) if view and slot.form == "memref" and view.block in copies else value
                for slot, value, (_, view) in zip(entry.arguments, values, passed, strict=True)
                if read_back
            ]
            return Outcome(results, after)
        finally:
            for block in self._garbage(copies, allocated, returned):
                marshal.release(block)

    def _garbage(self, copies: set[int], allocated: set[int], returned: Mapping[int, Slot] | None) -> set[int]:
        """`returned` is None after a failure."""
        keeps = self._entry.keeps
        tensors = {block for block, slot in (returned or {}).items() if slot.form == "tensor"}
        if self._heap is None:
            return set() if self._entry.manages_memory else copies | tensors
        if keeps == Kept.NOTHING:
            return copies | allocated
        if keeps == Kept.IN_TASKS and returned is None:
            return set()
        return copies | allocated.intersection(tensors if keeps == Kept.ANYTHING else returned or ())
