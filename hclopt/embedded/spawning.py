"""Hands values of any type to a new thread, and takes its results back."""

import graphlib
import math
from collections import defaultdict
from collections.abc import Sequence

from hclopt.embedded.core import scheduler, stacks
from hclopt.embedded.language.words import WORD
from hclopt.embedded.library import Library, pointer_type
from hclopt.hcl import types
from hclopt.ir import ops, sizes
from hclopt.ir.builder import CAST, Builder, integer, segments
from hclopt.ir.context import error_at
from hclopt.ir.inventory import find
from hclopt.native.bindings import ir


class Frame:
    """Where each of these types lies in a thread's memory, after `start` bytes that are left alone."""

    def __init__(self, user: ir.Operation, held: Sequence[ir.Type], start: int = 0) -> None:
        self._types = list(held)
        self.offsets: list[int] = []
        self.sizes: list[int] = []
        self.size = start
        for type_ in held:
            if (size := _most_bytes(_held_as(type_))) is None:
                raise error_at(user, f"cannot pass a value of type {type_} to a kernel that runs beside others")
            alignment = WORD if ops.is_buffer(_held_as(type_)) else min(size, scheduler.ALIGNMENT)
            self.offsets.append(-(-self.size // alignment) * alignment)
            self.sizes.append(size)
            self.size = self.offsets[-1] + size

    def store(self, build: Builder, memory: ir.Value, number: int, value: ir.Value) -> None:
        if isinstance(value.type, ir.IndexType):
            value = build.value("arith.index_cast", [value], integer(64))
        elif isinstance(value.type, ir.RankedTensorType):
            value = _copied_to_buffer(build, value)
        place = self._place(build, memory, number)
        if _is_llvm_type(value.type):
            build.op("llvm.store", [value, place])
        else:
            build.op("memref.store", [value, _cell(build, place, value.type)])

    def load(self, build: Builder, memory: ir.Value, number: int) -> ir.Value:
        type_, place = self._types[number], self._place(build, memory, number)
        if isinstance(type_, ir.IndexType):
            return build.value("arith.index_cast", [build.value("llvm.load", [place], integer(64))], type_)
        if _is_llvm_type(type_):
            return build.value("llvm.load", [place], type_)
        held = build.value("memref.load", [_cell(build, place, _held_as(type_))], _held_as(type_))
        if held.type == type_:
            return held
        text = f"""%shared = bufferization.to_tensor %held restrict : {held.type} to {type_}
            %own = bufferization.alloc_tensor() copy(%shared) : {type_}"""
        return build.snippet(text, {"held": held}, {"own": type_})[0]

    def release(self, build: Builder, memory: ir.Value, number: int) -> None:
        """Frees what `store` has allocated."""
        if (held := _held_as(self._types[number])) != self._types[number]:
            cell = _cell(build, self._place(build, memory, number), held)
            build.op("memref.dealloc", [build.value("memref.load", [cell], held)])

    def _place(self, build: Builder, memory: ir.Value, number: int) -> ir.Value:
        address = build.arith("addi", memory, build.constant(self.offsets[number], integer(64)))
        return build.value("llvm.inttoptr", [address], pointer_type())


def _held_as(type_: ir.Type) -> ir.Type:
    return ir.MemRefType.get(type_.shape, type_.element_type) if isinstance(type_, ir.RankedTensorType) else type_


def _copied_to_buffer(build: Builder, tensor: ir.Value) -> ir.Value:
    held = _held_as(tensor.type)
    dynamic = [build.index(d) for d in range(held.rank) if held.is_dynamic_dim(d)]
    extents = [build.value("tensor.dim", [tensor, d], ir.IndexType.get()) for d in dynamic]
    buffer = build.value("memref.alloc", extents, held, **segments(len(extents), 0))
    build.op("bufferization.materialize_in_destination", [tensor, buffer], writable=ir.UnitAttr.get())
    return buffer


def add_function(library: Library, stem: str, inputs: Sequence[ir.Type], location: ir.Location) -> ir.Operation:
    """An empty function that only this module can call."""
    function = Builder.at_end(ops.body(library.module), location).op(
        "func.func",
        regions=1,
        sym_name=ir.StringAttr.get(library.fresh_name(stem)),
        sym_visibility=ir.StringAttr.get("private"),
        function_type=ir.TypeAttr.get(ir.FunctionType.get(list(inputs), [])),
        **{"llvm.linkage": ir.Attribute.parse("#llvm.linkage<internal>")},
    )
    function.regions[0].blocks.append(*inputs, arg_locs=[location] * len(inputs))
    return function


def entry_for(library: Library, callee: ir.Operation, frame: Frame) -> ir.Operation:
    """A function for `scheduler.spawn`, which calls `callee`. The frame holds the arguments, and then the results."""
    entry = add_function(library, f"{ops.symbol_name(callee)}.entry", [integer(64)], callee.location)
    build, signature = Builder.at_end(ops.body(entry), callee.location), ops.function_type(callee)
    [memory] = ops.body(entry).arguments
    arguments = [frame.load(build, memory, number) for number in range(len(signature.inputs))]
    call = build.op("func.call", arguments, signature.results, callee=ir.FlatSymbolRefAttr.get(ops.symbol_name(callee)))
    for number, result in enumerate(call.results, len(arguments)):
        frame.store(build, memory, number, result)
    build.op("func.return")
    return entry


def address_of_function(build: Builder, function: ir.Operation) -> ir.Value:
    name = ir.FlatSymbolRefAttr.get(ops.symbol_name(function))
    constant = build.value("func.constant", [], ops.function_type(function), value=name)
    return build.value("llvm.ptrtoint", [build.value(CAST, [constant], pointer_type())], integer(64))


def stack_bytes(module: ir.Operation) -> int:
    """An ordinary thread's stack, with room for the program's own arrays on it. It is a multiple of 1 MB."""
    buffers = [op.result.type for op in find(module, ("memref.alloca",))]
    fixed = [buffer for buffer in buffers if buffer.has_static_shape]
    total = sum(_elements(buffer) * (_most_bytes(buffer.element_type) or WORD) for buffer in fixed)
    is_open_ended = len(fixed) < len(buffers) or _may_recurse(module)
    return (stacks.OPEN_ENDED_BYTES if is_open_ended else stacks.DEFAULT_BYTES) + (total >> 20 << 20)


def _may_recurse(module: ir.Operation) -> bool:
    callees: dict[str, set[str]] = defaultdict(set)
    for call in find(module, ("func.call", "func.call_indirect")):
        if call.name != "func.call":
            return True
        callees[ops.symbol_name(ops.enclosing(call, (*ops.FUNCTIONS, module.name)))].add(
            ops.string_attribute(call, "callee")
        )
    try:
        graphlib.TopologicalSorter(callees).prepare()
    except graphlib.CycleError:
        return True
    return False


def _elements(shaped: ir.Type) -> int:
    return math.prod(shaped.shape)


def _is_llvm_type(type_: ir.Type) -> bool:
    return bool((isinstance(type_, ir.IntegerType) and type_.is_signless) or type_ == pointer_type())


def _cell(build: Builder, place: ir.Value, type_: ir.Type) -> ir.Value:
    """The memory as a memref of rank 0, so that upstream's conversion decides how the value is laid out."""
    descriptor_type = ir.Type.parse("!llvm.struct<(ptr, ptr, i64)>")
    descriptor = build.value("llvm.mlir.zero", [], descriptor_type)
    aligned = ir.DenseI64ArrayAttr.get([1])
    descriptor = build.value("llvm.insertvalue", [descriptor, place], descriptor_type, position=aligned)
    return build.cast(descriptor, ir.MemRefType.get([], type_))


def _most_bytes(type_: ir.Type) -> int | None:
    """No less than a value of the type will take once it is lowered."""
    described = types.described(type_)
    if isinstance(type_, ir.MemRefType):
        # Lowering may turn each result of a layout map into a dimension.
        return sizes.descriptor_bytes(max(type_.rank, len(type_.affine_map.results)))
    if isinstance(type_, ir.UnrankedMemRefType):
        return 2 * WORD
    if isinstance(type_, ir.IndexType | ir.FunctionType) or type_ == pointer_type():
        return WORD
    if isinstance(described, types.Fixed):
        return sizes.padded_bytes(described.width)
    if sizes.is_number(type_):
        return sizes.padded_bytes(sizes.bits(type_))
    if isinstance(type_, ir.VectorType):
        size = _elements(type_) * (_most_bytes(type_.element_type) or WORD) << type_.rank
    elif isinstance(type_, ir.ComplexType):
        size = 2 * (_most_bytes(type_.element_type) or WORD)
    elif isinstance(described, types.Struct):
        size = sum(_most_bytes(field) or WORD for field in described.fields)
    else:
        return None
    return sizes.padded_bytes(8 * size)
