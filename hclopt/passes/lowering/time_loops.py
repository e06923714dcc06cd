from collections.abc import Iterator
from dataclasses import dataclass

from hclopt.hcl.dialect import KEEP_SIGNATURE
from hclopt.ir import ops
from hclopt.ir.builder import Builder, integer, quoted
from hclopt.ir.context import position
from hclopt.ir.inventory import find
from hclopt.ir.symbols import Symbols
from hclopt.native.bindings import ir
from hclopt.passes import OPTIMIZED, Pass
from hclopt.support.diagnostics import Report

SITES = "hclopt.timed"
"""The module's list of where each site is, from site 2 on. Site 1 is the rest of the program, and 0 its caller."""
COUNTERS = "hclopt_counters"
"""External 64-bit words: the thread to time, the current site, when it was entered, then each site's cycles."""
FIRST_TOTAL = 3

_LOOPS = ("affine.for", "affine.parallel", "scf.for", "scf.while", "scf.parallel", "scf.forall")
_NOT_ENTERED = ("async.execute", "gpu.launch", "omp.parallel")


@dataclass(frozen=True)
class TimeLoops(Pass):
    """Count the cycles of each loop nest, linalg op and kernel of a graph. This is what --profile runs."""

    def run(self, root: ir.Operation, report: Report) -> None:
        functions, symbols = find(root, ("func.func",)), Symbols()
        calls = ops.walk(root, ("func.call",))
        # Reading the clock would cost as much as a short loop that is called from another.
        hot = {ops.string_attribute(call, "callee") for call in calls if ops.enclosing(call, _LOOPS) is not None}
        sites = [op for each in functions for op in _sites(each, 2 if ops.symbol_name(each) in hot else 1, symbols)]
        root.attributes[SITES] = ir.ArrayAttr.get([op.location.attr for op in sites])
        entries = [each for each in functions if KEEP_SIGNATURE in each.attributes and ops.blocks(each)]
        for number, op in enumerate(sites, 2):
            outer = _change(Builder.before(op), op, number, symbols)
            _change(Builder.after(op), op, outer, symbols)
        for function in entries:
            first = ops.ops_in(ops.body(function))[0]
            outer = _change(Builder.before(first), first, 1, symbols)
            for ending in ops.walk(function, ("func.return",)):
                _change(Builder.before(ending), ending, outer, symbols)


def _change(build: Builder, near: ir.Operation, site: int | ir.Value, symbols: Symbols) -> ir.Value:
    enter = ir.FlatSymbolRefAttr.get(symbols.helper(near, "hclopt_enter", lambda name: _enter(near, name)))
    number = build.constant(site, integer(64)) if isinstance(site, int) else site
    return build.value("func.call", [number], integer(64), callee=enter)


def _sites(parent: ir.Operation, least_depth: int, symbols: Symbols) -> Iterator[ir.Operation]:
    for op in ops.children(parent):
        is_located = position(op.location) is not None
        if op.name == "func.call":
            callee = symbols.lookup(op, ops.string_attribute(op, "callee"))
            if (
                is_located
                and callee is not None
                and OPTIMIZED in callee.attributes
                and "passthrough" in callee.attributes
            ):
                yield op
        elif op.name.startswith("linalg."):
            yield from [op] if is_located and least_depth == 1 else []
        elif op.name in _LOOPS and is_located:
            yield from [op] if _depth(op) >= least_depth else []
            if sum(_depth(child) > 1 for child in ops.children(op)) > 1 and "loop_annotation" not in op.attributes:
                yield from _sites(op, 2, symbols)
        elif op.name not in _NOT_ENTERED:
            yield from _sites(op, least_depth, symbols)


def _depth(op: ir.Operation) -> int:
    return (op.name in _LOOPS) + max(map(_depth, ops.children(op)), default=0)


def _enter(user: ir.Operation, name: str) -> str:
    """Gives the time since the last change to the current site, and returns that."""
    function = ops.enclosing(user, ("func.func",))
    assert function is not None
    build, taken = Builder.before(function), {ops.symbol_name(op) for op in ops.ops_in(function.block)}
    declarations = {
        COUNTERS: f"llvm.mlir.global external @{COUNTERS}() : i64",
        "pthread_self": "llvm.func @pthread_self() -> i64",
    }
    for symbol, text in declarations.items():
        if symbol not in taken:
            build.declare(text)
    return f"""{" ".join(declarations.values())}
    func.func private @{quoted(name)}(%site: i64) -> i64 {{
      %counters = llvm.mlir.addressof @{COUNTERS} : !llvm.ptr
      %wanted = llvm.load %counters : !llvm.ptr -> i64
      %thread = llvm.call @pthread_self() : () -> i64
      %is_timed = arith.cmpi eq, %thread, %wanted : i64
      cf.cond_br %is_timed, ^count, ^leave(%site : i64)
    ^count:
      %now = llvm.call_intrinsic "llvm.readcyclecounter"() : () -> i64
      %current = llvm.getelementptr %counters[1] : (!llvm.ptr) -> !llvm.ptr, i64
      %since = llvm.getelementptr %counters[2] : (!llvm.ptr) -> !llvm.ptr, i64
      %totals = llvm.getelementptr %counters[{FIRST_TOTAL}] : (!llvm.ptr) -> !llvm.ptr, i64
      %outer = llvm.load %current : !llvm.ptr -> i64
      %then = llvm.load %since : !llvm.ptr -> i64
      %total = llvm.getelementptr %totals[%outer] : (!llvm.ptr, i64) -> !llvm.ptr, i64
      %before = llvm.load %total : !llvm.ptr -> i64
      %spent = arith.subi %now, %then : i64
      %after = arith.addi %before, %spent : i64
      llvm.store %after, %total : i64, !llvm.ptr
      llvm.store %site, %current : i64, !llvm.ptr
      llvm.store %now, %since : i64, !llvm.ptr
      cf.br ^leave(%outer : i64)
    ^leave(%result: i64):
      return %result : i64
    }}"""
