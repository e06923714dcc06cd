"""Compiles a lowered module in memory and calls one of its functions."""

import ctypes
import os
import weakref
from collections.abc import Callable, Mapping, Sequence

from mlir.execution_engine import ExecutionEngine

from hclopt.ir import ops
from hclopt.ir.inventory import Inventory
from hclopt.ir.upstream_passes import run_passes
from hclopt.native import capabilities
from hclopt.native.bindings import ir
from hclopt.runtime import assertions, bf16, large_constants, libraries, link, llvm_target, perf_map, thunks
from hclopt.runtime.calls import Compiled
from hclopt.runtime.elements import Array
from hclopt.runtime.entry import find_function
from hclopt.runtime.slots import Entry
from hclopt.support import heap
from hclopt.support.diagnostics import Diagnostic

_THUNK = "hclopt_call"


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
    ) -> None:
        """`symbols` give the program memory by name. `names_functions` writes perf's map of them."""
        self._on_exit: Callable[[int], object] = os._exit
        root = module.operation
        function = find_function(root, entry.path)
        link.flatten(root, function)
        thunk = thunks.add(root, function, entry, _THUNK)
        super().__init__(entry, assertions.redirect(root), on_failure)
        _keep_only_what_runs(root, assertions.guard(thunk))
        if uses_openmp := Inventory(root).has("omp"):
            from hclopt.runtime import openmp

            shared_libs = openmp.provide(root, shared_libs)
        paths = libraries.needed(root, shared_libs, must_resolve=True, provided=symbols or ())
        # The engine holds the hook where the garbage collector cannot see it.
        program = weakref.proxy(self)
        bf16.add_rounding(root)
        llvm_target.prepare_for_host(root, target_cpu)
        libraries.load_compiler_support()
        self._memory = {name: large_constants.aligned(data) for name, data in large_constants.detach(root)}
        self._memory |= symbols or {}
        functions = perf_map.prepare(root) if names_functions else []
        level = llvm_target.DEFAULT_OPT_LEVEL if opt_level is None else opt_level
        with llvm_target.code_generation_errors() as fail:
            self._engine = ExecutionEngine(module, opt_level=level, shared_libs=paths)
            for name, data in self._memory.items():
                self._engine.raw_register_runtime(name, ctypes.c_void_p(data.ctypes.data))
            # The C library's own would run the bindings' destructors without the GIL, and they abort.
            self._exit_hook = ctypes.CFUNCTYPE(None, ctypes.c_int)(lambda status: program._on_exit(status))
            if any(ops.symbol_name(op) == "exit" and ops.is_declaration(op) for op in ops.children(root)):
                self._engine.raw_register_runtime("exit", ctypes.cast(self._exit_hook, ctypes.c_void_p))
            address = self._engine.raw_lookup(_THUNK) or fail()
        if functions:
            perf_map.write(functions, self._engine.raw_lookup(perf_map.LISTER))
        if uses_openmp or any(ops.symbol_name(op).startswith("mlirAsyncRuntime") for op in ops.children(root)):
            # A thread may still be leaving its task, and the pool of threads is one that all engines share.
            heap.never_free(self._engine)
        self._thunk = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(address)

    def catch_exit(self, handle: Callable[[int], object]) -> None:
        """`handle` gets the status of the program's `exit`, and must end the process."""
        self._on_exit = handle

    def _enter(self, table: int) -> None:
        if not self.seconds and capabilities.RUNS_CONSTRUCTORS_ON_REQUEST:
            self._engine.initialize()
        # The engine's wrapper takes an array of pointers to the arguments.
        self._thunk(ctypes.byref(ctypes.pointer(ctypes.c_void_p(table))))


def _keep_only_what_runs(root: ir.Operation, thunk: ir.Operation) -> None:
    """Saves compiling the rest, and needing the libraries that it calls."""
    for op in ops.children(root):
        if op != thunk and op.name in ("llvm.func", "llvm.mlir.global"):
            op.attributes["sym_visibility"] = ir.StringAttr.get("private")
            if op.name == "llvm.func" and not ops.is_declaration(op) and "comdat" not in op.attributes:
                link.make_internal(op)
    run_passes(root, "symbol-dce")
    link.localize(root)
