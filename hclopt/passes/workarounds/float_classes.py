"""Upstream has no conversion for math.isinf and math.isnormal, and then fails on them."""

import math

from hclopt.ir import ops
from hclopt.ir.builder import Builder, integer
from hclopt.ir.inventory import Inventory
from hclopt.native.bindings import ir

# The bits of llvm.is.fpclass, for both signs.
_CLASSES = {"math.isinf": 0b1000000100, "math.isnormal": 0b0100001000}


def apply(found: Inventory) -> None:
    for op in found.all(*_CLASSES):
        ops.replace(op, [_test(Builder.before(op), op.operands[0], op.result.type, _CLASSES[op.name])])


def _test(build: Builder, real: ir.Value, type_: ir.Type, classes: int) -> ir.Value:
    if not isinstance(type_, ir.VectorType) or type_.rank == 1:
        return build.value("llvm.intr.is.fpclass", [real], type_, bit=ir.IntegerAttr.get(integer(32), classes))
    lanes = [math.prod(type_.shape)]
    flat = build.value("vector.shape_cast", [real], ir.VectorType.get(lanes, real.type.element_type))
    return build.value("vector.shape_cast", [_test(build, flat, ir.VectorType.get(lanes, integer(1)), classes)], type_)
