"""Upstream converts these ops only on vectors of one dimension. So they are done on the flattened vector."""

import math

from hclopt.ir import ops
from hclopt.ir.builder import Builder
from hclopt.ir.inventory import Inventory
from hclopt.native.bindings import ir
from hclopt.passes.workarounds import ONE_DIMENSIONAL


def apply(inventory: Inventory) -> None:
    for op in inventory.all(*ONE_DIMENSIONAL):
        if isinstance(type_ := op.results[0].type, ir.VectorType) and type_.rank != 1 and not type_.scalable:
            build = Builder.before(op)
            operands = [build.value("vector.shape_cast", [each], _flat(each.type)) for each in op.operands]
            flat = build.op(op.name, operands, list(map(_flat, op.results.types)), **ops.attributes(op))
            pairs = zip(flat.results, op.results.types, strict=True)
            ops.replace(op, [build.value("vector.shape_cast", [result], shaped) for result, shaped in pairs])


def _flat(type_: ir.VectorType) -> ir.Type:
    return ir.VectorType.get([math.prod(type_.shape)], type_.element_type)
