"""Tells `embedded.gpu.races` of each access that device code makes."""

from hclopt.analysis.effects import effects_of
from hclopt.embedded.gpu import races
from hclopt.embedded.gpu.races import Kind
from hclopt.embedded.library import Library, site
from hclopt.ir import addresses, effects, ops, sizes
from hclopt.ir.accesses import access_of
from hclopt.ir.builder import Builder
from hclopt.ir.context import warning_at
from hclopt.native.bindings import ir
from hclopt.passes.gpu.device_code import Thread
from hclopt.passes.hcl import packing
from hclopt.support.diagnostics import Report

_KINDS = {
    **dict.fromkeys(effects.LOADS, Kind.READ),
    **dict.fromkeys(effects.STORES, Kind.WRITE),
    **dict.fromkeys(("memref.atomic_rmw", "memref.generic_atomic_rmw"), Kind.ATOMIC),
}


def instrument(function: ir.Operation, library: Library, report: Report) -> None:
    for op in ops.walk(function):
        if op.name in effects.ALLOCATIONS:
            forget(Builder.after(op), library, op.result)
        elif op.name == "memref.copy":
            build, indices = Builder.before(op).each_element(op.operands[0])
            for buffer, kind in zip(op.operands, (Kind.READ, Kind.WRITE), strict=True):
                _record(build, library, op, buffer, indices, kind)
        elif op.name in _KINDS:
            _instrument_access(op, library)
        elif _is_unseen(op):
            report(warning_at(op, f"--check-races does not see what this '{op.name}' reads or writes"))


def _is_unseen(op: ir.Operation) -> bool:
    is_plain = op.name.startswith(("func.", "cf.", "scf.", "memref.dealloc", "memref.extract_"))
    return not is_plain and effects_of(op) != [] and any(ops.is_buffer(value.type) for value in op.operands)


def _instrument_access(op: ir.Operation, library: Library) -> None:
    build, access = Builder.before(op), access_of(op)
    buffer, indices, moved = access.buffer, access.indices(build), access.value.type
    lanes = list(moved.shape) if moved != buffer.type.element_type else []
    for dimension, extent in zip(reversed(range(len(indices))), reversed(lanes), strict=False):
        first = indices[dimension]
        build, indices[dimension] = build.loop(first, build.arith("addi", first, build.index(extent)))
    _record(build, library, op, buffer, indices, _KINDS[op.name])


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
    """The distance between two elements. Those of hcl's types are not yet lowered."""
    element = buffer.type.element_type
    return sizes.element_bytes(element) or sizes.number_bytes(packing.bit_count(element) or sizes.INDEX_BITS)


def _address(build: Builder, buffer: ir.Value, indices: list[ir.Value]) -> ir.Value:
    offset = addresses.offset_of(build, addresses.metadata(build, buffer), indices)
    base = build.value("memref.extract_aligned_pointer_as_index", [buffer], ir.IndexType.get())
    return build.arith("addi", base, build.arith("muli", offset, build.index(_bytes(buffer))))
