"""Upstream infers the extents of an expand_shape from its source, and aborts where a group has two dynamic ones."""

from hclopt.ir import ops
from hclopt.ir.builder import Builder, segments
from hclopt.ir.inventory import Inventory
from hclopt.native.bindings import ir


def apply(inventory: Inventory) -> None:
    for op in inventory.all("memref.expand_shape"):
        groups = [[each.value for each in group] for group in op.attributes["reassociation"]]
        if any(sum(map(op.result.type.is_dynamic_dim, group)) > 1 for group in groups):
            _reinterpret(op, groups)


def _reinterpret(op: ir.Operation, groups: list[list[int]]) -> None:
    source, *given = op.operands
    build, type_, index, unknown = (
        Builder.before(op),
        op.result.type,
        ir.IndexType.get(),
        ir.ShapedType.get_dynamic_size(),
    )
    base_type = ir.MemRefType.get([], type_.element_type, memory_space=type_.memory_space)
    base, offset, *layout = build.op(
        "memref.extract_strided_metadata", [source], [base_type, *[index] * (1 + 2 * len(groups))]
    ).results
    extents = [given.pop(0) if each == unknown else build.index(each) for each in op.attributes["static_output_shape"]]
    strides = {}
    for group, stride in zip(groups, layout[len(groups) :], strict=True):
        for dimension in reversed(group):
            strides[dimension], stride = stride, build.arith("muli", stride, extents[dimension])
    known_strides, known_offset = type_.get_strides_and_offset()
    open_ones = [
        [offset] * (known_offset == unknown),
        [extents[n] for n, each in enumerate(type_.shape) if each == unknown],
        [strides[n] for n, each in enumerate(known_strides) if each == unknown],
    ]
    expanded = build.value(
        "memref.reinterpret_cast",
        [base, *(value for values in open_ones for value in values)],
        type_,
        static_offsets=ir.DenseI64ArrayAttr.get([known_offset]),
        static_sizes=ir.DenseI64ArrayAttr.get(type_.shape),
        static_strides=ir.DenseI64ArrayAttr.get(known_strides),
        **segments(1, *map(len, open_ones)),
    )
    ops.replace(op, [expanded])
