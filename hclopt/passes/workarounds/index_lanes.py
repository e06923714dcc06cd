"""Upstream's conversion of vector.deinterleave leaves a vector of index behind."""

from hclopt.ir import ops
from hclopt.ir.builder import Builder, integer
from hclopt.ir.inventory import Inventory
from hclopt.ir.retype import with_element
from hclopt.native.bindings import ir


def apply(inventory: Inventory) -> None:
    for op in inventory.all("vector.deinterleave"):
        (source,), half = op.operands, op.results[0].type
        if isinstance(half.element_type, ir.IndexType):
            build = Builder.before(op)
            words = build.value("arith.index_cast", [source], with_element(source.type, integer(64)))
            halves = build.op(op.name, [words], [with_element(half, integer(64))] * 2).results
            ops.replace(op, [build.value("arith.index_cast", [each], half) for each in halves])
