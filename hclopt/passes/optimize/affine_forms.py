"""MLIR's affine expressions and index arithmetic as `Linear`. None stands for what is not affine."""

from collections.abc import Sequence

from hclopt.native.bindings import ir
from hclopt.passes.optimize.linear import Linear, number

# Indices beyond this could wrap around in 64 bits, where the analysis takes them for integers.
LARGEST_CONSTANT = 2**40


def combine(name: str, left: Linear, right: Linear) -> Linear | None:
    if name in ("addi", "add"):
        return left + right
    if name in ("subi", "sub"):
        return left - right
    if name in ("muli", "mul") and (left.number is not None or right.number is not None):
        return left * right.constant if right.number is not None else right * left.constant
    if right.number is None or right.number < 1:
        return None
    quotient = left // right.number
    return {
        "floordivsi": quotient,
        "ceildivsi": left.ceil_div(right.number),
        "mod": left - quotient * right.number,
    }.get(name)


def evaluate(expression: ir.AffineExpr, dimensions: Sequence[Linear], symbols: Sequence[Linear]) -> Linear | None:
    expression = expression.maybe_downcast()
    if isinstance(expression, ir.AffineConstantExpr):
        return number(expression.value) if abs(expression.value) < LARGEST_CONSTANT else None
    if isinstance(expression, ir.AffineDimExpr | ir.AffineSymbolExpr):
        return (dimensions if isinstance(expression, ir.AffineDimExpr) else symbols)[int(expression.position)]
    left, right = (evaluate(side, dimensions, symbols) for side in (expression.lhs, expression.rhs))
    names = {
        ir.AffineAddExpr: "add",
        ir.AffineMulExpr: "mul",
        ir.AffineModExpr: "mod",
        ir.AffineFloorDivExpr: "floordivsi",
        ir.AffineCeilDivExpr: "ceildivsi",
    }
    return None if left is None or right is None else combine(names[type(expression)], left, right)
