"""Queues that grow. An array of them is a memref of i64, four words to a queue and all zero when empty."""

from collections.abc import Sequence

from hclopt.ir.builder import Builder, integer
from hclopt.ir.symbols import Symbols
from hclopt.native.bindings import ir
from hclopt.passes.hcl import packing
from hclopt.passes.hcl.integers import Integers

WORDS = 4

# Words 0 to 3: the address of the items, the bytes allocated, and the offsets of the head and the tail.
_PRELUDE = """
  %c0 = arith.constant 0 : i64
  %words = arith.constant 4 : index
  %one = arith.constant 1 : index
  %w0 = arith.muli %which, %words : index
  %w1 = arith.addi %w0, %one : index
  %w2 = arith.addi %w1, %one : index
  %w3 = arith.addi %w2, %one : index
  %address = memref.load %queues[%w0] : memref<?xi64>
  %data = llvm.inttoptr %address : i64 to !llvm.ptr
  %room = memref.load %queues[%w1] : memref<?xi64>
  %head = memref.load %queues[%w2] : memref<?xi64>
  %tail = memref.load %queues[%w3] : memref<?xi64>
"""
_PUSH = """
  %end = arith.addi %tail, %bytes : i64
  %full = arith.cmpi ugt, %end, %room : i64
  %roomy = scf.if %full -> !llvm.ptr {
    %larger = arith.addi %end, %end : i64
    %moved = llvm.call @realloc(%data, %larger) : (!llvm.ptr, i64) -> !llvm.ptr
    %moved_address = llvm.ptrtoint %moved : !llvm.ptr to i64
    memref.store %moved_address, %queues[%w0] : memref<?xi64>
    memref.store %larger, %queues[%w1] : memref<?xi64>
    scf.yield %moved : !llvm.ptr
  } else {
    scf.yield %data : !llvm.ptr
  }
  memref.store %end, %queues[%w3] : memref<?xi64>
  %item = llvm.getelementptr %roomy[%tail] : (!llvm.ptr, i64) -> !llvm.ptr, i8
  return %item : !llvm.ptr
"""
# Gives null for an empty queue. One that has just become empty starts again from its first byte.
_POP = """
  %empty = arith.cmpi eq, %head, %tail : i64
  %next = arith.addi %head, %bytes : i64
  %drained = arith.cmpi uge, %next, %tail : i64
  %new_head = arith.select %drained, %c0, %next : i64
  %new_tail = arith.select %drained, %c0, %tail : i64
  memref.store %new_head, %queues[%w2] : memref<?xi64>
  memref.store %new_tail, %queues[%w3] : memref<?xi64>
  %item = llvm.getelementptr %data[%head] : (!llvm.ptr, i64) -> !llvm.ptr, i8
  %null = llvm.mlir.zero : !llvm.ptr
  %found = llvm.select %empty, %null, %item : i1, !llvm.ptr
  return %found : !llvm.ptr
"""
_REALLOC = "llvm.func @realloc(!llvm.ptr, i64) -> !llvm.ptr"


def array_type() -> ir.Type:
    return ir.MemRefType.get([ir.ShapedType.get_dynamic_size()], integer(64))


def create(build: Builder, count: int) -> ir.Value:
    [queues] = build.snippet(
        f"""%size = arith.constant {WORDS * count} : index
        %queues = memref.alloc(%size) : memref<?xi64>""",
        {},
        {"queues": array_type()},
    )
    inner, indices = build.each_element(queues)
    inner.op("memref.store", [inner.constant(0, integer(64)), queues, *indices])
    return queues


def flat_index(build: Builder, indices: Sequence[ir.Value], shape: Sequence[int]) -> ir.Value:
    flat = build.index(0)
    for index, extent in zip(indices, shape, strict=True):
        flat = build.arith("addi", build.arith("muli", flat, build.index(extent)), index)
    return flat


class Queue:
    def __init__(self, symbols: Symbols, queues: ir.Value, which: ir.Value) -> None:
        self._symbols, self._queues, self._which = symbols, queues, which

    def push(self, build: Integers, value: ir.Value) -> None:
        bits = packing.pack(build, value)
        self._symbols.external(build.lowered, "realloc", _REALLOC)
        build.op("llvm.store", [bits, self._item(build, "push", _PUSH, bits.type)], alignment=_unaligned())

    def pop(self, build: Integers, type_: ir.Type, complaint: str) -> ir.Value:
        bits_type = integer(packing.bit_count(type_) or 0)
        item = self._item(build, "pop", _POP, bits_type)
        address = build.value("llvm.ptrtoint", [item], integer(64))
        build.op("cf.assert", [build.compare("ne", address, build.like(address, 0))], msg=ir.StringAttr.get(complaint))
        return packing.unpack(build, build.value("llvm.load", [item], bits_type, alignment=_unaligned()), type_)

    def _item(self, build: Integers, verb: str, body: str, bits_type: ir.Type) -> ir.Value:
        def define(name: str) -> str:
            parameters = "%queues: memref<?xi64>, %which: index, %bytes: i64"
            return f"{_REALLOC}\nfunc.func private @{name}({parameters}) -> !llvm.ptr {{{_PRELUDE}{body}}}"

        callee = ir.FlatSymbolRefAttr.get(self._symbols.helper(build.lowered, f"hcl_queue_{verb}", define))
        size = build.constant((bits_type.width + 7) // 8, integer(64))
        return build.value("func.call", [self._queues, self._which, size], ir.Type.parse("!llvm.ptr"), callee=callee)


def _unaligned() -> ir.Attribute:
    return ir.IntegerAttr.get(integer(64), 1)
