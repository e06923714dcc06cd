"""Upstream tells which dimensions a subview drops from their strides, forgets its steps, and aborts.

So one subview takes the steps, and a second drops the dimensions.
"""

from hclopt.ir import ops
from hclopt.ir.builder import Builder, segments
from hclopt.ir.inventory import Inventory
from hclopt.native.bindings import ir


def apply(inventory: Inventory) -> None:
    for op in inventory.all("memref.subview"):
        sizes, steps = (list(op.attributes[name]) for name in ("static_sizes", "static_strides"))
        dropped = len(sizes) - op.result.type.rank
        if 0 < dropped < sizes.count(1) and set(steps) != {1}:
            _split(op, sizes, steps)


def _split(op: ir.Operation, sizes: list[int], steps: list[int]) -> None:
    source, reduced, dynamic = op.operands[0].type, op.result.type, ir.ShapedType.get_dynamic_size()
    (strides, _), (_, offset) = source.get_strides_and_offset(), reduced.get_strides_and_offset()
    stepped = [dynamic if dynamic in (a, b) else a * b for a, b in zip(strides, steps, strict=True)]
    whole = ir.MemRefType.get(
        sizes, source.element_type, ir.StridedLayoutAttr.get(offset, stepped), source.memory_space
    )
    _, offset_count, size_count, _ = op.attributes["operandSegmentSizes"]
    dynamic_sizes, build = list(op.operands)[1 + offset_count :][:size_count], Builder.before(op)
    first = build.value("memref.subview", list(op.operands), whole, **ops.attributes(op))
    second = build.value(
        "memref.subview",
        [first, *dynamic_sizes],
        reduced,
        static_offsets=ir.DenseI64ArrayAttr.get([0] * len(sizes)),
        static_sizes=op.attributes["static_sizes"],
        static_strides=ir.DenseI64ArrayAttr.get([1] * len(sizes)),
        **segments(1, 0, size_count, 0),
    )
    ops.replace(op, [second])
