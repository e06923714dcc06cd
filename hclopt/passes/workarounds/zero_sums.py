"""The conversion starts a sum of reals that has no accumulator from 0.0, which turns a total of -0.0 into 0.0."""

from hclopt.ir import ops
from hclopt.ir.builder import Builder
from hclopt.ir.inventory import Inventory
from hclopt.ir.upstream_passes import run_transform
from hclopt.native.bindings import ir
from hclopt.passes.workarounds.combining import has_kind, neutral

# The conversion would make the same sums itself, where they could not be mended.
_CONTRACTIONS_TO_SUMS = """transform.apply_patterns to %root {
  transform.apply_patterns.vector.lower_contraction lowering_strategy = dot
} : !transform.any_op"""


def apply(inventory: Inventory) -> None:
    for function in inventory.all(*ops.FUNCTIONS):
        if ops.walk(function, ("vector.contract",)):
            run_transform(function, _CONTRACTIONS_TO_SUMS)
    for op in ops.walk(inventory.root, ("vector.reduction",)):
        if len(op.operands) == 1 and isinstance(op.result.type, ir.FloatType) and has_kind(op, "add"):
            build = Builder.before(op)
            operands = [*op.operands, neutral(build, op, op.result.type)]
            attributes = {name: op.attributes[name] for name in op.attributes}
            ops.replace(op, [build.value(op.name, operands, op.result.type, **attributes)])
