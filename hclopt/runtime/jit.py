"""Compiles a lowered module in memory and calls one of its functions."""

import ctypes
import sys
import time
from collections.abc import Callable, Sequence

from mlir.execution_engine import ExecutionEngine

from hclopt.diagnostics import Diagnostic
from hclopt.ir import llvm_target, ops
from hclopt.ir.bindings import ir
from hclopt.ir.builder import Builder, quoted
from hclopt.ir.native import run_passes
from hclopt.runtime import assertions, libraries, link, marshal
from hclopt.runtime.elements import Array
from hclopt.runtime.entry import Entry, find_function
from hclopt.runtime.results import Outcome

DEFAULT_OPT_LEVEL = 2

_THUNK = "hclopt_call"
_LINE_BUFFERED = 1


class Program:
    """Takes over the module. `on_failure` is called from inside the program when an assertion fails."""

    def __init__(
        self,
        module: ir.Module,
        entry: Entry,
        opt_level: int | None,
        target_cpu: str | None,
        shared_libs: Sequence[str],
        on_failure: Callable[[Diagnostic], None],
    ) -> None:
        self._entry = entry
        self.seconds: list[float] = []
        """Of each call so far."""
        root = module.operation
        function = find_function(root, entry.path)
        link.flatten(root, function)
        _keep_only_what_runs(root, _add_thunk(root, function, entry))
        paths = libraries.needed(root, shared_libs, must_resolve=True)
        self._assertion_hook = assertions.redirect(root, on_failure)
        llvm_target.prepare(root, target_cpu)
        libraries.load_compiler_support()
        level = DEFAULT_OPT_LEVEL if opt_level is None else opt_level
        with llvm_target.code_generation_errors() as fail:
            self._engine = ExecutionEngine(module, opt_level=level, shared_libs=paths)
            if self._assertion_hook:
                self._engine.raw_register_runtime(assertions.HOOK, ctypes.cast(self._assertion_hook, ctypes.c_void_p))
            address = self._engine.raw_lookup(_THUNK) or fail()
        self._thunk = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(address)

    def call(self, values: Sequence[Array], read_back: bool = False) -> Outcome:
        """Copies the arguments in and the results out. Afterwards it frees what it is sure to own."""
        owned: set[int] = set()

        def allocate(size: int) -> int:
            owned.add(address := marshal.allocate(size))
            return address

        outcome = self._call(values, read_back, allocate, owned.add)
        for address in () if self._entry.manages_memory else owned:
            marshal.release(address)
        return outcome

    def _call(
        self, values: Sequence[Array], read_back: bool, allocate: Callable[[int], int], adopt: Callable[[int], None]
    ) -> Outcome:
        entry = self._entry
        passed = [
            marshal.pass_argument(slot, value, allocate) for slot, value in zip(entry.arguments, values, strict=True)
        ]
        inputs = [marshal.place(data, allocate) for parameters, _ in passed for data in parameters]
        outputs = [allocate(marshal.result_size(slot)) for slot in entry.results]
        table = marshal.place(marshal.words(*inputs, *outputs), allocate)
        libc = ctypes.CDLL(None)
        # So that what a program printed is not lost when it crashes.
        stdout = ctypes.c_void_p.in_dll(libc, "__stdoutp" if sys.platform == "darwin" else "stdout")
        libc.setvbuf(stdout, None, _LINE_BUFFERED, ctypes.c_size_t(0))
        if not self.seconds:
            self._engine.initialize()
        # The engine's wrapper takes an array of pointers to the arguments.
        packed = marshal.place(marshal.words(marshal.place(marshal.words(table), allocate)), allocate)
        start = time.perf_counter()
        self._thunk(packed)
        self.seconds.append(time.perf_counter() - start)
        libc.fflush(None)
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
            marshal.read_view(slot, view) if view and slot.form == "memref" else value
            for slot, value, (_, view) in zip(entry.arguments, values, passed, strict=True)
        ]
        return Outcome(results, after)


def _add_thunk(root: ir.Operation, function: ir.Operation, entry: Entry) -> ir.Operation:
    """A function that moves each value through memory of its own, so that Python needs no struct layouts."""
    parameters = [type_ for slot in entry.arguments for type_ in marshal.parameter_types(slot)]
    results = [marshal.result_type(slot) for slot in entry.results]
    returned = results[0] if len(results) == 1 else f"!llvm.struct<({', '.join(results)})>"
    arrow = f" -> {returned}" if results else ""
    expected = ir.Type.parse(f"!llvm.func<{returned if results else 'void'} ({', '.join(parameters)})>")
    if ops.function_type(function) != expected:
        raise entry.refusal(
            f"the passes changed how @{entry.name} is called: it is now {ops.function_type(function)}",
            help="print the result of the passes that change signatures, and --run that",
        )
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
                op.attributes["linkage"] = ir.Attribute.parse("#llvm.linkage<internal>")
    run_passes(root, "symbol-dce")
