"""convert-vector-to-scf misshapes the mask of a transfer that reorders or skips dimensions of its buffer.

So such a transfer goes through the buffer's last dimensions in order, and its vector is rearranged.
"""

from collections.abc import Sequence

from hclopt.ir.builder import Builder, integer
from hclopt.ir.inventory import Inventory
from hclopt.ir.retype import change_type, with_element
from hclopt.native.bindings import ir


def apply(inventory: Inventory) -> None:
    for op in inventory.all("vector.transfer_read", "vector.transfer_write"):
        map_, is_read = op.attributes["permutation_map"].value, op.name == "vector.transfer_read"
        type_ = (op.result if is_read else op.operands[0]).type
        dimensions = [each.position if isinstance(each, ir.AffineDimExpr) else -1 for each in map_.results]
        is_plain = dimensions == list(range(map_.n_dims - len(dimensions), map_.n_dims))
        is_masked, walks = op.attributes["operandSegmentSizes"][3] > 0, max(dimensions, default=-1) >= 0
        if is_masked and walks and not is_plain and type_.rank == len(dimensions):
            _straighten(op, type_, dimensions, map_.n_dims)


def _straighten(op: ir.Operation, type_: ir.VectorType, dimensions: list[int], rank: int) -> None:
    """`dimensions` are those of the buffer along which the vector's run, and -1 for a broadcast."""
    order = sorted(range(len(dimensions)), key=dimensions.__getitem__)
    walking = order[dimensions.count(-1) :]
    sources = [dimensions.index(each) if each in dimensions else None for each in range(dimensions[walking[0]], rank)]
    straight, in_bounds, build = _picked(type_, sources), list(op.attributes["in_bounds"]), Builder.before(op)
    op.attributes["permutation_map"] = ir.AffineMapAttr.get(ir.AffineMap.get_minor_identity(rank, len(sources)))
    op.attributes["in_bounds"] = ir.ArrayAttr.get(
        [ir.BoolAttr.get(True) if n is None else in_bounds[n] for n in sources]
    )
    last = len(op.operands) - 1
    op.operands[last] = build.value("vector.shape_cast", [op.operands[last]], with_element(straight, integer(1)))
    if op.name == "vector.transfer_write":
        op.operands[0] = build.value("vector.shape_cast", [_transposed(build, op.operands[0], order)], straight)
        return

    def rearrange(vector: ir.Value) -> ir.Value:
        after = Builder.after(op)
        read = after.value("vector.shape_cast", [vector], _picked(type_, walking))
        spread = after.value("vector.broadcast", [read], _picked(type_, order))
        return _transposed(after, spread, [order.index(each) for each in range(len(order))])

    change_type(op.result, straight, rearrange)


def _picked(type_: ir.VectorType, dimensions: Sequence[int | None]) -> ir.Type:
    """None gives an extent of 1."""
    shape = [1 if each is None else type_.shape[each] for each in dimensions]
    scalable = [each is not None and type_.scalable_dims[each] for each in dimensions]
    return ir.VectorType.get(shape, type_.element_type, scalable=scalable)


def _transposed(build: Builder, vector: ir.Value, order: list[int]) -> ir.Value:
    permutation = ir.DenseI64ArrayAttr.get(order)
    return build.value("vector.transpose", [vector], _picked(vector.type, order), permutation=permutation)
