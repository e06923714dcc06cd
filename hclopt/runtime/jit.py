"""Compiles a lowered module in memory and calls one of its functions."""

import ctypes
import os
import threading
import time
import weakref
from collections.abc import Callable, Collection, Sequence

from mlir.execution_engine import ExecutionEngine

from hclopt.ir import ops
from hclopt.ir.builder import Builder, quoted
from hclopt.ir.upstream_passes import run_passes
from hclopt.native import capabilities
from hclopt.native.bindings import ir
from hclopt.runtime import assertions, bf16, large_constants, libraries, link, llvm_target, marshal
from hclopt.runtime.elements import Array
from hclopt.runtime.entry import Entry, find_function
from hclopt.runtime.results import Outcome
from hclopt.support import heap
from hclopt.support.diagnostics import Diagnostic, HcloptError

_THUNK = "hclopt_call"


class Program:
    """Takes over the module. `on_failure` is called from inside the program when an assertion fails.

    If it returns, `call` raises; unless that was on one of the program's own threads, where the process aborts.
    """

    def __init__(
        self,
        module: ir.Module,
        entry: Entry,
        opt_level: int | None,
        target_cpu: str | None,
        shared_libs: Sequence[str],
        on_failure: Callable[[Diagnostic], None],
    ) -> None:
        self._entry, self._on_failure = entry, on_failure
        self._failure: Diagnostic | None = None
        self._caller = 0
        self._on_exit: Callable[[int], object] = os._exit
        self.seconds: list[float] = []
        """Of each call so far."""
        root = module.operation
        function = find_function(root, entry.path)
        link.flatten(root, function)
        _keep_only_what_runs(root, _add_thunk(root, function, entry))
        paths = libraries.needed(root, shared_libs, must_resolve=True)
        # The engine holds the hook where the garbage collector cannot see it.
        program = weakref.proxy(self)
        self._assertion_hook = assertions.redirect(root, lambda failure: program._failed(failure), _THUNK)
        bf16.add_rounding(root)
        llvm_target.prepare_for_host(root, target_cpu)
        libraries.load_compiler_support()
        self._weights = {name: large_constants.aligned(data) for name, data in large_constants.detach(root)}
        level = llvm_target.DEFAULT_OPT_LEVEL if opt_level is None else opt_level
        with llvm_target.code_generation_errors() as fail:
            self._engine = ExecutionEngine(module, opt_level=level, shared_libs=paths)
            for name, data in self._weights.items():
                self._engine.raw_register_runtime(name, ctypes.c_void_p(data.ctypes.data))
            if self._assertion_hook:
                self._engine.raw_register_runtime(assertions.HOOK, ctypes.cast(self._assertion_hook, ctypes.c_void_p))
            # The C library's own would run the bindings' destructors without the GIL, and they abort.
            self._exit_hook = ctypes.CFUNCTYPE(None, ctypes.c_int)(lambda status: program._on_exit(status))
            if any(ops.symbol_name(op) == "exit" and ops.is_declaration(op) for op in ops.children(root)):
                self._engine.raw_register_runtime("exit", ctypes.cast(self._exit_hook, ctypes.c_void_p))
            address = self._engine.raw_lookup(assertions.GUARDED if self._assertion_hook else _THUNK) or fail()
        if any(ops.symbol_name(op).startswith("mlirAsyncRuntime") for op in ops.children(root)):
            # A thread may still be leaving its task, and the pool of threads is one that all engines share.
            heap.never_free(self._engine)
        self._thunk = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(address)

    def catch_exit(self, handle: Callable[[int], object]) -> None:
        """`handle` gets the status of the program's `exit`, and must end the process."""
        self._on_exit = handle

    def _failed(self, failure: Diagnostic) -> bool:
        self._failure = failure
        self._on_failure(failure)
        return threading.get_ident() == self._caller

    def call(self, values: Sequence[Array], read_back: bool = False, borrowed: Collection[int] = ()) -> Outcome:
        """Copies the arguments in, all but the `borrowed`, and the results out. Then frees what it surely owns."""
        self._failure, self._caller = None, threading.get_ident()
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
        table = marshal.place(marshal.words(*inputs, *outputs), allocate)
        libc = ctypes.CDLL(None)
        if not self.seconds and capabilities.RUNS_CONSTRUCTORS_ON_REQUEST:
            self._engine.initialize()
        # The engine's wrapper takes an array of pointers to the arguments.
        packed = marshal.place(marshal.words(marshal.place(marshal.words(table), allocate)), allocate)
        start = time.perf_counter()
        self._thunk(packed)
        self.seconds.append(time.perf_counter() - start)
        libc.fflush(None)
        if self._failure is not None:
            raise HcloptError([self._failure])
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


def _add_thunk(root: ir.Operation, function: ir.Operation, entry: Entry) -> ir.Operation:
    """A function that moves each value through memory of its own, so that Python needs no struct layouts."""
    parameters, results, returned = marshal.signature(entry, function)
    arrow = f" -> {returned}" if results else ""
    lines = []
    for n in range(len(parameters) + len(results)):
        lines.append(f"%entry{n} = llvm.getelementptr %table[{n}] : (!llvm.ptr) -> !llvm.ptr, !llvm.ptr")
        lines.append(f"%at{n} = llvm.load %entry{n} : !llvm.ptr -> !llvm.ptr")
    lines += [f"%in{n} = llvm.load %at{n} : !llvm.ptr -> {type_}" for n, type_ in enumerate(parameters)]
    callee, operands = quoted(ops.symbol_name(function)), ", ".join(f"%in{n}" for n in range(len(parameters)))
    call = f"llvm.call @{callee}({operands}) : ({', '.join(parameters)}){arrow or ' -> ()'}"
    lines.append(f"%out = {call}" if results else call)
    for n, type_ in enumerate(results):
        if len(results) > 1:
            lines.append(f"%out{n} = llvm.extractvalue %out[{n}] : {returned}")
        lines.append(f"llvm.store %out{n if len(results) > 1 else ''}, %at{len(parameters) + n} : {type_}, !llvm.ptr")
    body = "\n".join(lines)
    thunk = Builder.at_end(ops.body(root), function.location).declare(
        f"llvm.func @{callee}({', '.join(parameters)}){arrow}\n"
        f"llvm.func @{_THUNK}(%table: !llvm.ptr) {{\n{body}\nllvm.return\n}}"
    )
    ops.walk(thunk, ("llvm.call",))[0].attributes["CConv"] = function.attributes["CConv"]
    return thunk


def _keep_only_what_runs(root: ir.Operation, thunk: ir.Operation) -> None:
    """Saves compiling the rest, and needing the libraries that it calls."""
    for op in ops.children(root):
        if op != thunk and op.name in ("llvm.func", "llvm.mlir.global"):
            op.attributes["sym_visibility"] = ir.StringAttr.get("private")
            if op.name == "llvm.func" and not ops.is_declaration(op) and "comdat" not in op.attributes:
                link.make_internal(op)
    run_passes(root, "symbol-dce")
    link.localize(root)
