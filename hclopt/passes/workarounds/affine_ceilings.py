"""Upstream lowers `ceildiv` by negating a negative dividend, which overflows for the lowest index.

So only the remainder, which is never negative, is left to be rounded up.
"""

from hclopt.ir import affine, ops
from hclopt.ir.inventory import Inventory
from hclopt.native.bindings import ir
from hclopt.passes.workarounds.affine_divisions import BOUNDS, WITH_MAPS


def apply(inventory: Inventory) -> None:
    for op in ops.walk(inventory.root, WITH_MAPS):
        for name in BOUNDS.get(op.name, ("map",)):
            map_ = op.attributes[name].value
            results = [_mended(result) for result in map_.results]
            op.attributes[name] = ir.AffineMapAttr.get(ir.AffineMap.get(map_.n_dims, map_.n_symbols, results))
    for op in ops.walk(inventory.root, ("affine.if",)):
        constraints, equalities = affine.constraints_of(op)
        results = [_mended(result) for result in constraints.results]
        condition = ir.IntegerSet.get(constraints.n_dims, constraints.n_symbols, results, equalities)
        op.attributes["condition"] = ir.IntegerSetAttr.get(condition)


def _mended(expression: ir.AffineExpr) -> ir.AffineExpr:
    expression = expression.maybe_downcast()
    if isinstance(expression, ir.AffineConstantExpr | ir.AffineDimExpr | ir.AffineSymbolExpr):
        return expression
    left, right = _mended(expression.lhs), _mended(expression.rhs)
    if isinstance(expression, ir.AffineCeilDivExpr):
        return ir.AffineFloorDivExpr.get(left, right) + ir.AffineCeilDivExpr.get(left % right, right)
    return type(expression).get(left, right)
