"""Lowers the ops that put, get and ask."""

import functools
import math
from typing import NamedTuple

from hclopt.embedded.library import Library, pointer_type, site
from hclopt.embedded.streams import fifos
from hclopt.embedded.streams.records import State
from hclopt.hcl import streams
from hclopt.ir import ops
from hclopt.ir.builder import Builder, integer
from hclopt.ir.context import error_at
from hclopt.native.bindings import ir
from hclopt.passes.hcl import buffers, packing
from hclopt.passes.hcl.integers import Integers


def item_bytes(op: ir.Operation, item: ir.Type) -> int:
    is_block = isinstance(item, ir.MemRefType)
    bits = packing.bit_count(item.element_type if is_block else item)
    if not bits or (is_block and not item.has_static_shape):
        raise error_at(op, f"cannot lower a stream of {item}", "its items need a fixed size")
    return int((bits + 7) // 8 * (math.prod(item.shape) if is_block else 1))


class Access(NamedTuple):
    op: ir.Operation
    library: Library
    stream: ir.Value
    depth: int
    """The declared depth, which answers an op that asks whether a stream that grows is full."""
    may_spin: bool

    def lower(self) -> None:
        op, build, direction = self.op, Integers(self.op), streams.DIRECTIONS[self.op.name]
        is_put = direction == "put" or op.name == "allo.stream_full"
        if direction == "test":
            self._poll(build, is_put, self._is_stuck(build, is_put))
            ops.replace(op, [self._is_stuck(build, is_put)])
            return
        moved, move = streams.moved_value(op), fifos.put if is_put else fifos.get
        if op.name in streams.NON_BLOCKING:
            results = self._try(build, is_put, moved)
        else:
            address = self.library.call(build, move, self.stream, site(op))
            results = _send(build, address, moved) if is_put else [_receive(build, address, moved.type)]
        ops.replace(op, results)
        if not is_put and isinstance(results[0].type, ir.MemRefType):
            buffers.free_if_local(results[0])

    def _try(self, build: Integers, is_put: bool, moved: ir.Value) -> list[ir.Value]:
        fails, word = self._is_stuck(build, is_put), integer(64)
        # A get that fails gives zeros.
        zeros = self.library.word(build, "\0" * item_bytes(self.op, _element(moved.type)))
        branch = build.op("scf.if", [fails], [word], regions=2)
        failing, moving = (
            Integers(Builder.at_end(region.blocks.append(), build.location).op("scf.yield", [zeros]))
            for region in branch.regions
        )
        self._poll(failing, is_put, fails)
        address = self.library.call(moving, fifos.put if is_put else fifos.get, self.stream, site(self.op))
        moving.lowered.operands[0] = address
        succeeds = build.arith("xori", fails, build.constant(1, integer(1)))
        if is_put:
            return [*_send(moving, address, moved), succeeds]
        return [_receive(build, branch.result, moved.type, succeeds), succeeds]

    def _is_stuck(self, build: Builder, is_put: bool) -> ir.Value:
        ask = functools.partial(self.library.call, build)
        answer = ask(fifos.is_full, self.stream, self.depth) if is_put else ask(fifos.is_empty, self.stream)
        return build.value("arith.trunci", [answer], integer(1))

    def _poll(self, build: Builder, is_put: bool, has_failed: ir.Value) -> None:
        state = State.PUTTING if is_put else State.GETTING
        self.library.call(build, fifos.poll, self.stream, site(self.op), state, has_failed, self.may_spin)


def _element(item: ir.Type) -> ir.Type:
    return item.element_type if isinstance(item, ir.MemRefType) else item


def _send(build: Integers, address: ir.Value, item: ir.Value) -> list[ir.Value]:
    if isinstance(item.type, ir.MemRefType):
        build, indices, address = _each_element(build, item, address)
        item = build.value("memref.load", [item, *indices], item.type.element_type)
    build.op("llvm.store", [packing.pack(build, item), _pointer(build, address)], alignment=_unaligned())
    return []


def _receive(build: Integers, address: ir.Value, type_: ir.Type, is_whole: ir.Value | None = None) -> ir.Value:
    """Unless `is_whole`, there is one element at the address, which stands for all."""
    if not isinstance(type_, ir.MemRefType):
        bits = integer(packing.bit_count(type_) or 0)
        loaded = build.value("llvm.load", [_pointer(build, address)], bits, alignment=_unaligned())
        return packing.unpack(build, loaded, type_)
    block = buffers.allocate(build, type_)
    inner, indices, element = _each_element(build, block, address)
    element = element if is_whole is None else inner.select(is_whole, element, address)
    inner.op("memref.store", [_receive(inner, element, type_.element_type), block, *indices])
    return block


def _each_element(build: Integers, block: ir.Value, address: ir.Value) -> tuple[Integers, list[ir.Value], ir.Value]:
    body, indices = build.each_element(block)
    inner = Integers.at(body)
    size = item_bytes(build.lowered, block.type.element_type)
    return inner, indices, element_address(inner, address, indices, block.type.shape, size)


def element_address(build: Builder, first: ir.Value, indices: list[ir.Value], shape: list[int], size: int) -> ir.Value:
    flat = build.index(0)
    for index, extent in zip(indices, shape, strict=True):
        flat = build.arith("addi", build.arith("muli", flat, build.index(extent)), index)
    offset = build.value("arith.index_cast", [build.arith("muli", flat, build.index(size))], integer(64))
    return build.arith("addi", first, offset)


def _pointer(build: Builder, address: ir.Value) -> ir.Value:
    return build.value("llvm.inttoptr", [address], pointer_type())


def _unaligned() -> ir.Attribute:
    return ir.IntegerAttr.get(integer(64), 1)
