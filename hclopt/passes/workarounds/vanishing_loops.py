"""Once folding has made an affine.for empty, a `min` or `max` of its counter loses all its terms, and MLIR aborts.

So a bound that might fold to a constant is fenced off. drop-empty-loops sees to those that are constants already.
"""

from hclopt.ir import ops
from hclopt.ir.builder import Builder
from hclopt.ir.inventory import Inventory
from hclopt.native.bindings import ir
from hclopt.passes.workarounds import fences


def apply(inventory: Inventory) -> None:
    for loop in inventory.all("affine.for"):
        if any(_has_several_terms(user) for user, _ in ops.uses(ops.body(loop).arguments[0])):
            for number, bound in enumerate(list(loop.operands)[: len(loop.operands) - len(loop.results)]):
                maker = ops.defining_op(bound)
                # Anywhere else, the fence would be no valid symbol.
                if maker is not None and maker.parent.name == "func.func" and _may_be_known(bound):
                    loop.operands[number] = fences.fence(Builder.after(maker), bound)


def _may_be_known(bound: ir.Value) -> bool:
    """False for an argument or an extent that has only been converted, as a size usually is."""
    while (maker := ops.defining_op(bound)) is not None and maker.name in ("arith.index_cast", "memref.dim"):
        bound = maker.operands[0]
    return fences.may_become_constant(bound)


def _has_several_terms(op: ir.Operation) -> bool:
    names = {"affine.for": ("lowerBoundMap", "upperBoundMap"), "affine.min": ("map",), "affine.max": ("map",)}
    return any(len(op.attributes[name].value.results) > 1 for name in names.get(op.name, ()))
