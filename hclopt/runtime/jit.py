"""Compiles a lowered module in memory and calls one of its functions."""

import ctypes
import os
import weakref
from collections.abc import Callable, Mapping, Sequence

import numpy as np
from mlir.execution_engine import ExecutionEngine

from hclopt.ir import ops
from hclopt.ir.inventory import Inventory
from hclopt.ir.upstream_passes import run_passes
from hclopt.native import capabilities
from hclopt.native.bindings import ir
from hclopt.runtime import (
    assertions,
    bf16,
    destructors,
    heap_log,
    heap_tracking,
    large_constants,
    libraries,
    link,
    llvm_target,
    perf_map,
    thunks,
)
from hclopt.runtime.calls import Compiled
from hclopt.runtime.elements import Array
from hclopt.runtime.entry import find_function
from hclopt.runtime.slots import Entry
from hclopt.support import heap
from hclopt.support.diagnostics import Diagnostic

_THUNK, _RELEASE_ARENA = "hclopt_call", "hclopt.arena.release"


class Program(Compiled):
    """Takes over the module."""

    def __init__(
        self,
        module: ir.Module,
        entry: Entry,
        opt_level: int | None,
        target_cpu: str | None,
        shared_libs: Sequence[str],
        on_failure: Callable[[Diagnostic], None],
        symbols: Mapping[str, Array] | None = None,
        names_functions: bool = False,
        is_guest: bool = False,
    ) -> None:
        """`symbols` give the program memory by name. `names_functions` writes perf's map of them.

        A guest runs in someone else's process, which must outlive its failures and get its memory back.
        """
        self._on_exit: Callable[[int], object] = os._exit
        root = module.operation
        function = find_function(root, entry.path)
        link.flatten(root, function)
        thunk = thunks.add(root, function, entry, _THUNK)
        sites, symbols, log = assertions.redirect(root, is_guest), dict(symbols or {}), None
        if is_guest and heap_tracking.add(root, defines_log=False):
            symbols[heap_log.SYMBOL] = np.zeros(ctypes.sizeof(heap_log.Record) // 8, "u8")
            log = heap_log.HeapLog(heap_log.Record.from_buffer(symbols[heap_log.SYMBOL].data))
        super().__init__(entry, sites, on_failure, log)
        # A guest's destructors run when its engine is freed.
        destructor = None if is_guest else destructors.gather(root)
        entries = [assertions.guard(thunk)]
        if destructor is not None:
            entries.append(destructor)
        arenas = [op for op in ops.children(root) if ops.symbol_name(op).startswith(_RELEASE_ARENA)]
        for op in arenas:
            op.attributes["linkage"] = ir.Attribute.parse("#llvm.linkage<external>")
        _keep_only_what_runs(root, [*entries, *arenas])
        if uses_openmp := Inventory(root).has("omp"):
            from hclopt.runtime import openmp

            shared_libs = openmp.provide(root, shared_libs)
        paths = libraries.needed(root, shared_libs, must_resolve=True, provided=symbols)
        # The engine holds the hook where the garbage collector cannot see it.
        program = weakref.proxy(self)
        bf16.add_rounding(root)
        llvm_target.prepare_for_host(root, target_cpu)
        libraries.load_compiler_support()
        self._memory = {name: large_constants.aligned(data) for name, data in large_constants.detach(root)}
        self._memory |= symbols
        functions = perf_map.prepare(root) if names_functions else []
        level = llvm_target.DEFAULT_OPT_LEVEL if opt_level is None else opt_level
        with llvm_target.code_generation_errors() as fail:
            self._engine = ExecutionEngine(module, opt_level=level, shared_libs=list(map(libraries.loaded_from, paths)))
            for name, data in self._memory.items():
                self._engine.raw_register_runtime(name, ctypes.c_void_p(data.ctypes.data))
            # The C library's own would run the bindings' destructors without the GIL, and they abort.
            self._exit_hook = ctypes.CFUNCTYPE(None, ctypes.c_int)(lambda status: program._on_exit(status))
            if any(ops.symbol_name(op) == "exit" and ops.is_declaration(op) for op in ops.children(root)):
                self._engine.raw_register_runtime("exit", ctypes.cast(self._exit_hook, ctypes.c_void_p))
            address = self._engine.raw_lookup(_THUNK) or fail()
            self._destructor = None if destructor is None else self._engine.raw_lookup(destructors.FUNCTION)
        releases = [self._engine.raw_lookup(ops.symbol_name(op)) for op in arenas]
        weakref.finalize(self, _call_each, releases, self._engine if releases else None).atexit = False
        if functions:
            perf_map.write(functions, self._engine.raw_lookup(perf_map.LISTER))
        names = list(map(ops.symbol_name, ops.children(root)))
        self._has_exit_handlers = not {"atexit", "__cxa_atexit"}.isdisjoint(names)
        if uses_openmp or any(name.startswith(("mlirAsyncRuntime", "hclopt.pool.")) for name in names):
            # A thread may still be leaving its task, or waiting for the next.
            heap.never_free(self._engine)
        self._thunk = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(address)

    def catch_exit(self, handle: Callable[[int], object]) -> None:
        """`handle` gets the status of the program's `exit`, and must end the process."""
        self._on_exit = handle

    def destroy(self, has_returned: bool) -> None:
        """Does what the end of a C program would. No call may follow."""
        destructor, self._destructor = self._destructor, None
        if destructor:
            ctypes.CFUNCTYPE(None, ctypes.c_void_p)(destructor)(None)
        if self._has_exit_handlers and has_returned:
            del self._engine

    def _enter(self, table: int) -> None:
        if not self.seconds and capabilities.RUNS_CONSTRUCTORS_ON_REQUEST:
            self._engine.initialize()
        # The engine's wrapper takes an array of pointers to the arguments.
        self._thunk(ctypes.byref(ctypes.pointer(ctypes.c_void_p(table))))


def _call_each(addresses: Sequence[int], engine: object) -> None:
    """The `engine` holds their code."""
    for address in addresses:
        ctypes.CFUNCTYPE(None, ctypes.c_void_p)(address)(None)


def _keep_only_what_runs(root: ir.Operation, entries: Sequence[ir.Operation]) -> None:
    """Saves compiling the rest, and needing the libraries that it calls."""
    for op in ops.children(root):
        if op not in entries and op.name in ("llvm.func", "llvm.mlir.global"):
            op.attributes["sym_visibility"] = ir.StringAttr.get("private")
            if op.name == "llvm.func" and not ops.is_declaration(op) and "comdat" not in op.attributes:
                link.make_internal(op)
    run_passes(root, "symbol-dce")
    link.localize(root)
