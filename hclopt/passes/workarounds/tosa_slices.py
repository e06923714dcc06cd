"""The conversion of a tosa.slice to the end (size -1) gives an op whose type contradicts its static size."""

from hclopt.ir import constants, ops
from hclopt.ir.builder import Builder
from hclopt.ir.inventory import Inventory
from hclopt.native.bindings import ir


def apply(inventory: Inventory) -> None:
    for op in inventory.all("tosa.slice"):
        source, *shapes = op.operands
        starts, sizes = map(_extents, shapes)
        if not source.type.has_rank or starts is None or sizes is None or -1 not in sizes:
            continue
        known = [
            source.type.shape[d] - starts[d] if size == -1 and not source.type.is_dynamic_dim(d) else size
            for d, size in enumerate(sizes)
        ]
        shape = [ir.ShapedType.get_dynamic_size() if size == -1 else size for size in known]
        type_ = ir.RankedTensorType.get(shape, source.type.element_type)
        build = Builder.before(op)
        values = ir.Attribute.parse(f"dense<{known}> : tensor<{len(known)}xindex>")
        size = build.value("tosa.const_shape", [], shapes[1].type, values=values)
        sliced = build.value("tosa.slice", [source, shapes[0], size], type_)
        ops.replace(op, [build.value("tensor.cast", [sliced], op.result.type)])


def _extents(shape: ir.Value) -> list[int] | None:
    maker = ops.defining_op(shape)
    if maker is None or maker.name != "tosa.const_shape":
        return None
    values = constants.to_array(maker.attributes["values"])
    return None if values is None else values.tolist()
