"""Writes the ops that get a graph the memory for its temporaries. `arena.mlir` of `embedded` keeps it between calls."""

from hclopt.embedded import linking
from hclopt.ir import ops
from hclopt.kernels.emit.code import Held
from hclopt.kernels.tree import POINTER
from hclopt.native.bindings import ir
from hclopt.passes.graph.memory import ALIGNMENT

START = Held("%arena", POINTER)
DECLARATIONS = f"llvm.func @hclopt.arena.take(i64) -> {POINTER}\nllvm.func @hclopt.arena.leave()"
"""For text that is parsed by itself. `link` has the real ones."""
LEAST_KEPT = 64 << 10
"""The C library keeps less than this at hand by itself."""


def around(size: Held, is_kept: bool) -> tuple[str, str]:
    """The ops that define `START`, and those that give it up. The heap serves where the kept memory cannot."""
    kept = (
        f"llvm.call @hclopt.arena.take({size.name}) : (i64) -> {POINTER}" if is_kept else f"llvm.mlir.zero : {POINTER}"
    )
    before = f"""%kept = {kept}
        %kept.address = llvm.ptrtoint %kept : {POINTER} to i64
        %nothing = arith.constant 0 : i64
        %is_refused = arith.cmpi eq, %kept.address, %nothing : i64
        %spare.bytes = arith.select %is_refused, {size.name}, %nothing : i64
        %spare.size = arith.index_cast %spare.bytes : i64 to index
        %spare = memref.alloc(%spare.size) {{alignment = {ALIGNMENT} : i64}} : memref<?xi8>
        %spare.index = memref.extract_aligned_pointer_as_index %spare : memref<?xi8> -> index
        %spare.address = arith.index_cast %spare.index : index to i64
        %spare.start = llvm.inttoptr %spare.address : i64 to {POINTER}
        {START.name} = llvm.select %is_refused, %spare.start, %kept : i1, {POINTER}"""
    leaving = "llvm.call @hclopt.arena.leave() : () -> ()\n" if is_kept else ""
    return before, f"{leaving}memref.dealloc %spare : memref<?xi8>"


def can_link(module: ir.Operation) -> bool:
    return _is_linked(module) or linking.conflict(module, "arena") is None


def link(module: ir.Operation) -> None:
    if not _is_linked(module):
        linking.link(module, "arena")


def _is_linked(module: ir.Operation) -> bool:
    return "hclopt.arena.take" in map(ops.symbol_name, ops.children(module))
