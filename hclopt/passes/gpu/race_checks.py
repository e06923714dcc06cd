"""Tells `embedded.gpu.races` of each access that device code makes."""

from hclopt.analysis.effects import effects_of
from hclopt.embedded.gpu import races
from hclopt.embedded.gpu.races import Kind
from hclopt.embedded.library import Library, site
from hclopt.ir import addresses, affine, effects, ops
from hclopt.ir.builder import Builder
from hclopt.ir.context import warning_at
from hclopt.native.bindings import ir
from hclopt.passes.gpu.device_code import Thread
from hclopt.passes.hcl import packing
from hclopt.support.diagnostics import Report

_ACCESSES = {
    **dict.fromkeys(effects.LOADS, (Kind.READ, 0)),
    **dict.fromkeys(effects.STORES, (Kind.WRITE, 1)),
    "memref.atomic_rmw": (Kind.ATOMIC, 1),
    "memref.generic_atomic_rmw": (Kind.ATOMIC, 0),
}
"""The kind, and the operand that is the buffer."""


def instrument(function: ir.Operation, library: Library, report: Report) -> None:
    for op in ops.walk(function):
        if op.name in effects.ALLOCATIONS:
            forget(Builder.after(op), library, op.result)
        elif op.name == "memref.copy":
            build, indices = Builder.before(op).each_element(op.operands[0])
            for buffer, kind in zip(op.operands, (Kind.READ, Kind.WRITE), strict=True):
                _record(build, library, op, buffer, indices, kind)
        elif op.name in _ACCESSES:
            _instrument_access(op, library)
        elif _is_unseen(op):
            report(warning_at(op, f"--check-races does not see what this '{op.name}' reads or writes"))


def _is_unseen(op: ir.Operation) -> bool:
    is_plain = op.name.startswith(("func.", "cf.", "scf.", "memref.dealloc", "memref.extract_"))
    return not is_plain and effects_of(op) != [] and any(ops.is_buffer(value.type) for value in op.operands)


def _instrument_access(op: ir.Operation, library: Library) -> None:
    build, (kind, slot) = Builder.before(op), _ACCESSES[op.name]
    buffer, *indices = list(op.operands)[slot:]
    if op.name.startswith("affine."):
        indices = affine.expand_map(build, op.attributes["map"].value, indices)
    moved = (op.operands[0] if slot else op.result).type
    lanes = list(moved.shape) if moved != buffer.type.element_type else []
    for dimension, extent in zip(reversed(range(len(indices))), reversed(lanes), strict=False):
        first = indices[dimension]
        build, indices[dimension] = build.loop(first, build.arith("addi", first, build.index(extent)))
    _record(build, library, op, buffer, indices, kind)


def _record(
    build: Builder, library: Library, op: ir.Operation, buffer: ir.Value, indices: list[ir.Value], kind: Kind
) -> None:
    thread = Thread(build.point.ref_operation.operation).number_in_grid
    library.call(build, races.access, _address(build, buffer, indices), _bytes(buffer), kind, thread, site(op))


def forget(build: Builder, library: Library, buffer: ir.Value) -> None:
    size = build.index(_bytes(buffer))
    for dimension in range(buffer.type.rank):
        size = build.arith("muli", size, build.extent(buffer, dimension))
    first = _address(build, buffer, [build.index(0)] * buffer.type.rank)
    library.call(build, races.forget, first, size, _bytes(buffer))


def _bytes(buffer: ir.Value) -> int:
    """Of one element, which LLVM pads to a power of two."""
    return 1 << (((packing.bit_count(buffer.type.element_type) or 64) - 1) // 8).bit_length()


def _address(build: Builder, buffer: ir.Value, indices: list[ir.Value]) -> ir.Value:
    offset = addresses.offset_of(build, addresses.metadata(build, buffer), indices)
    base = build.value("memref.extract_aligned_pointer_as_index", [buffer], ir.IndexType.get())
    return build.arith("addi", base, build.arith("muli", offset, build.index(_bytes(buffer))))
