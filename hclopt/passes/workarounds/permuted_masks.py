"""The mask of a transfer has its dimensions in the buffer's order, but convert-vector-to-scf takes the vector's.

So a masked transfer goes in the buffer's order, and its vector is transposed.
"""

from collections.abc import Sequence

from hclopt.ir import ops
from hclopt.ir.builder import Builder
from hclopt.ir.inventory import Inventory
from hclopt.native.bindings import ir


def apply(found: Inventory) -> None:
    for op in found.all("vector.transfer_read", "vector.transfer_write"):
        results = op.attributes["permutation_map"].value.results
        dimensions = [each.position if isinstance(each, ir.AffineDimExpr) else -1 for each in results]
        # Broadcasts come first, and the transfer itself has none.
        order = sorted(range(len(dimensions)), key=dimensions.__getitem__)
        walking = order[dimensions.count(-1) :]
        if op.attributes["operandSegmentSizes"][3] and walking and walking != list(range(len(dimensions))):
            (_read if op.name == "vector.transfer_read" else _write)(op, order, walking)
            map_, in_bounds = op.attributes["permutation_map"].value, list(op.attributes["in_bounds"])
            op.attributes["permutation_map"] = ir.AffineMapAttr.get(map_.get_submap(walking))
            op.attributes["in_bounds"] = ir.ArrayAttr.get([in_bounds[each] for each in walking])


def _picked(type_: ir.VectorType, dimensions: Sequence[int]) -> ir.Type:
    scalable = [type_.scalable_dims[each] for each in dimensions]
    return ir.VectorType.get([type_.shape[each] for each in dimensions], type_.element_type, scalable=scalable)


def _transposed(build: Builder, vector: ir.Value, order: list[int]) -> ir.Value:
    permutation = ir.DenseI64ArrayAttr.get(order)
    return build.value("vector.transpose", [vector], _picked(vector.type, order), permutation=permutation)


def _read(op: ir.Operation, order: list[int], walking: list[int]) -> None:
    type_, users, build = op.result.type, ops.uses(op.result), Builder.after(op)
    op.result.set_type(_picked(type_, walking))
    spread = build.value("vector.broadcast", [op.result], _picked(type_, order))
    result = _transposed(build, spread, [order.index(each) for each in range(len(order))])
    for user, number in users:
        user.operands[number] = result


def _write(op: ir.Operation, order: list[int], _: list[int]) -> None:
    op.operands[0] = _transposed(Builder.before(op), op.operands[0], order)
