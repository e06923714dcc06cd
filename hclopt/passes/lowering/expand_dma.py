from dataclasses import dataclass

from hclopt.ir import addresses, layouts, ops
from hclopt.ir.builder import Builder
from hclopt.ir.context import error_at
from hclopt.native.bindings import ir
from hclopt.passes import Pass
from hclopt.support.diagnostics import Report


@dataclass(frozen=True)
class ExpandDma(Pass):
    """Turn memref.dma_start into a loop that copies at once, and remove memref.dma_wait. Runs after lower-affine.

    As MLIR defines it, a stride applies to the slower side: the one whose memory space has the lower number.
    """

    def run(self, root: ir.Operation, report: Report) -> None:
        for op in ops.walk(root, ("memref.dma_start", "memref.dma_wait")):
            if op.name == "memref.dma_start":
                _copy(op)
            op.erase()


def _copy(op: ir.Operation) -> None:
    build, operands = Builder.before(op), iter(op.operands)

    def take_place() -> tuple[ir.Value, list[ir.Value]]:
        buffer = next(operands)
        return buffer, [next(operands) for _ in range(buffer.type.rank)]

    source, target, count, _tag, stride = take_place(), take_place(), next(operands), take_place(), list(operands)
    types = source[0].type, target[0].type
    if types[0].element_type != types[1].element_type:
        raise error_at(op, f"cannot lower a DMA from elements of {types[0].element_type} to {types[1].element_type}")
    body, number = build.loop(build.index(0), count)
    distances = [number, number]
    if stride:
        step, chunk = stride
        start_of_chunk = body.arith("muli", body.arith("divui", number, chunk), step)
        distances[_slower_side(op, *types)] = body.arith("addi", start_of_chunk, body.arith("remui", number, chunk))
    element = body.value("memref.load", [_element_at(op, body, *source, distances[0])], types[0].element_type)
    body.op("memref.store", [element, _element_at(op, body, *target, distances[1])])


def _slower_side(op: ir.Operation, source: ir.MemRefType, target: ir.MemRefType) -> int:
    """0 for the source and 1 for the target."""
    spaces = [source.memory_space, target.memory_space]
    if spaces.count(None) == 1:
        return spaces.index(None)
    if all(isinstance(space, ir.IntegerAttr) for space in spaces) and spaces[0].value != spaces[1].value:
        return int(spaces[1].value < spaces[0].value)
    raise error_at(
        op,
        "cannot tell which side of this DMA has the stride",
        help="it is the side whose memory space has the lower number, so give the two sides different numbers",
    )


def _element_at(
    op: ir.Operation, build: Builder, buffer: ir.Value, indices: list[ir.Value], distance: ir.Value
) -> ir.Value:
    """A view of the one element that lies `distance` elements behind `buffer[indices]` in memory."""
    type_ = buffer.type
    strided = layouts.strides_and_offset(type_)
    if strided is None or strided[0][-1:] not in ([], [1]):
        raise error_at(op, f"cannot lower a DMA on {type_}, whose rows are not contiguous", help="use memref.copy")
    parts = addresses.metadata(build, buffer)
    offset = build.arith("addi", addresses.offset_of(build, parts, indices), distance)
    return addresses.cell_at(build, parts.base, offset)
