"""Upstream's conversion of vector.deinterleave leaves a vector of index behind."""

from hclopt.ir import ops
from hclopt.ir.builder import Builder, integer
from hclopt.ir.inventory import Inventory
from hclopt.native.bindings import ir


def apply(found: Inventory) -> None:
    for op in found.all("vector.deinterleave"):
        (source,), half = op.operands, op.results[0].type
        if isinstance(half.element_type, ir.IndexType):
            build = Builder.before(op)
            words = build.value("arith.index_cast", [source], _of_words(source.type))
            halves = build.op(op.name, [words], [_of_words(half)] * 2).results
            ops.replace(op, [build.value("arith.index_cast", [each], half) for each in halves])


def _of_words(type_: ir.VectorType) -> ir.Type:
    return ir.VectorType.get(type_.shape, integer(64), scalable=type_.scalable_dims)
