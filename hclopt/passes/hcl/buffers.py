"""Buffers that lowering an op makes."""

from collections.abc import Callable

from hclopt.ir import accesses, ops
from hclopt.ir.builder import Builder, segments
from hclopt.native.bindings import ir
from hclopt.passes.hcl.integers import Integers

_BRIEF_USES = ("affine.load", "memref.load", "memref.copy", "memref.dim", "hcl.print_memref", "allo.print_memref")


def allocate(build: Builder, type_: ir.Type, like: ir.Value | None = None) -> ir.Value:
    """A fresh buffer, whose dynamic extents are those of `like`."""
    extents = [build.extent(like, d) for d in range(type_.rank) if type_.is_dynamic_dim(d)]
    return build.value("memref.alloc", extents, type_, **segments(len(extents), 0))


def converted_copy(
    build: Builder, source: ir.Value, type_: ir.Type, convert: Callable[[Integers, ir.Value], ir.Value]
) -> ir.Value:
    copy = allocate(build, type_, source)
    convert_into(build, source, copy, convert)
    return copy


def convert_into(
    build: Builder, source: ir.Value, copy: ir.Value, convert: Callable[[Integers, ir.Value], ir.Value]
) -> None:
    inner, indices = build.each_element(source)
    element = inner.value("memref.load", [source, *indices], source.type.element_type)
    store = inner.op("memref.store", [element, copy, *indices])
    store.operands[0] = convert(Integers(store), element)


def free_if_local(buffer: ir.Value) -> None:
    """Frees a fresh buffer at the end of its block, if nothing can keep it."""
    block = buffer.owner.operation.block
    is_brief = (
        user.name in _BRIEF_USES or (user.name in accesses.ELEMENTWISE and number == accesses.BUFFER_OPERAND[user.name])
        for user, number in ops.uses(buffer)
    )
    if all(is_brief) and len(block.region.blocks) == 1 and block.owner.operation.name != "builtin.module":
        Builder.before(ops.terminator(block)).op("memref.dealloc", [buffer])
