"""Calls compiled code through its thunk. Nothing here imports MLIR."""

import ctypes
import os
import re
import threading
import time
import warnings
from collections.abc import Callable, Collection, Sequence

from hclopt.runtime import marshal, notices
from hclopt.runtime.elements import Array
from hclopt.runtime.notices import Request
from hclopt.runtime.results import Outcome
from hclopt.runtime.slots import Entry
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
        self, entry: Entry, sites: Sequence[Position | None], on_failure: Callable[[Diagnostic], None]
    ) -> None:
        self._entry, self._sites, self._on_failure = entry, sites, on_failure
        self.seconds: list[float] = []
        """Of each call so far."""
        self.on_warning: Report = lambda warning: warnings.warn(str(warning), RuntimeWarning, stacklevel=1)
        self.watch: Callable[[int], None] = lambda _: None
        """Is given the address of the `Watch` of a program with streams, before each call."""
        self.returns_on_failure = False
        """Whether `on_failure` is passed over wherever `call` can raise."""

    def _enter(self, table: int) -> None:
        """Calls the thunk."""
        raise NotImplementedError

    def _run(self, table: Sequence[int], allocate: Callable[[int], int]) -> None:
        caller, process, failures = threading.get_ident(), os.getpid(), []
        listener = notices.Listener(self.on_warning)

        def answer(subject: int, request: int) -> bool:
            if os.getpid() != process:
                os._exit(0)  # A trial of deeper streams has failed.
            if request in (Request.ATTACH_HOST, Request.ATTACH_WATCH):
                (listener.attach if request == Request.ATTACH_HOST else self.watch)(subject)
                return False
            libc.flush_streams()
            failures.append(listener.take_error() if request == Request.STOP else self._assertion(subject, request))
            listener.flush()
            if not self.returns_on_failure or threading.get_ident() != caller:
                self._on_failure(failures[-1])
            return threading.get_ident() == caller

        hook = _HOOK(answer)
        address = marshal.place(marshal.words(notices.address_of(hook), *table), allocate)
        start = time.perf_counter()
        self._enter(address)
        self.seconds.append(time.perf_counter() - start)
        libc.flush_streams()
        listener.flush()
        if failures:
            raise HcloptError(failures)

    def _assertion(self, message: int, site: int) -> Diagnostic:
        check = _RUNTIME_CHECK.match(text := notices.text_at(message).rstrip())
        return Diagnostic(check[1] if check else f"assertion failed: {text}", self._sites[site])

    def call(self, values: Sequence[Array], read_back: bool = False, borrowed: Collection[int] = ()) -> Outcome:
        """Copies the arguments in, all but the `borrowed`, and the results out. Then frees what it surely owns."""
        owned: set[int] = set()

        def allocate(size: int) -> int:
            owned.add(address := marshal.allocate(size))
            return address

        outcome = self._call(values, read_back, borrowed, allocate, owned.add)
        for address in () if self._entry.manages_memory else owned:
            marshal.release(address)
        return outcome

    def _call(
        self,
        values: Sequence[Array],
        read_back: bool,
        borrowed: Collection[int],
        allocate: Callable[[int], int],
        adopt: Callable[[int], None],
    ) -> Outcome:
        entry = self._entry
        passed = [
            marshal.lend(value) if number in borrowed else marshal.pass_argument(slot, value, allocate)
            for number, (slot, value) in enumerate(zip(entry.arguments, values, strict=True))
        ]
        inputs = [marshal.place(data, allocate) for parameters, _ in passed for data in parameters]
        outputs = [allocate(marshal.result_size(slot)) for slot in entry.results]
        self._run([*inputs, *outputs], allocate)
        results = [marshal.read_result(slot, address) for slot, address in zip(entry.results, outputs, strict=True)]
        given = {view.address for _, view in passed if view}
        for slot, descriptor in zip(entry.results, outputs, strict=True):
            is_new = slot.form == "tensor" and slot.shape is not None
            if is_new and (address := marshal.allocation_of(descriptor)) and address not in given:
                adopt(address)
        if not read_back:
            return Outcome(results, [])
        # A tensor is a value: the function may have reused its buffer, but cannot have changed it.
        after = [
            marshal.read_view(slot, view) if view and slot.form == "memref" and number not in borrowed else value
            for number, (slot, value, (_, view)) in enumerate(zip(entry.arguments, values, passed, strict=True))
        ]
        return Outcome(results, after)
