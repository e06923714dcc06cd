"""Calls compiled code through its thunk. Nothing here imports MLIR."""

import contextlib
import ctypes
import os
import re
import threading
import time
import warnings
import weakref
from collections.abc import Callable, Collection, Mapping, MutableSequence, Sequence

from hclopt.runtime import direct_calls, marshal, notices
from hclopt.runtime.direct_calls import DirectFrame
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
        self.seconds: MutableSequence[float] = []
        """How long each call so far took."""
        self.on_warning: Report = lambda warning: warnings.warn(str(warning), RuntimeWarning, stacklevel=1)
        self.watch: Callable[[int], None] = lambda _: None
        """Is given the address of the `Watch` of a program with streams, before each call."""
        self.returns_on_failure = False
        """Whether `on_failure` is passed over wherever `call` can raise."""
        self._caller, self._process, self._failures = 0, 0, list[Diagnostic]()
        # A callback must not keep this alive.
        program = weakref.proxy(self)
        self._listener = notices.Listener(lambda warning: program.on_warning(warning))
        self._hook = _HOOK(lambda subject, request: program._answer(subject, request))
        self._direct = DirectFrame(entry, notices.address_of(self._hook)) if direct_calls.suits(entry) else None

    def _enter(self, table: int) -> None:
        """Calls the thunk."""
        raise NotImplementedError

    def _answer(self, subject: int, request: int) -> bool:
        """The hook."""
        if os.getpid() != self._process:
            os._exit(0)  # A trial of deeper streams has failed.
        is_caller, listener = threading.get_ident() == self._caller, self._listener
        if request in (Request.ATTACH_HOST, Request.ATTACH_WATCH):
            (listener.attach if request == Request.ATTACH_HOST else self.watch)(subject)
            return False
        if request == Request.LEAVE:
            return is_caller
        libc.flush_streams()
        self._failures.append(listener.take_error() if request == Request.STOP else self._assertion(subject, request))
        listener.flush()
        if not self.returns_on_failure or not is_caller:
            self._on_failure(self._failures[-1])
        return is_caller

    def _run(self, table: int) -> None:
        self._caller, self._process, self._failures = threading.get_ident(), os.getpid(), []
        start = time.perf_counter()
        self._enter(table)
        self.seconds.append(time.perf_counter() - start)
        libc.flush_streams()
        self._listener.flush()
        if self._failures:
            raise HcloptError(self._failures)

    def call_directly(self, arguments: Sequence[object]) -> list[Array] | None:
        """None unless the arguments and the results are tensors that need no copy."""
        if self._direct is None or self._heap is None or not self._direct.takes(arguments):
            return None
        allocated = set[int]()
        try:
            self._heap.begin(())
            try:
                self._run(self._direct.table)
            finally:
                self._heap.end(set(), allocated)
            return self._direct.results(allocated)
        finally:
            for block in allocated:
                marshal.release(block)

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
            words, sizes = [data for each, _ in passed for data in each], list(map(marshal.result_size, entry.results))
            frame = marshal.Frame(notices.address_of(self._hook), words, sizes)
            with contextlib.ExitStack() as ending:
                if self._heap:
                    self._heap.begin(copies)
                    ending.callback(self._heap.end, copies, allocated)
                self._run(frame.table)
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
