"""Affine maps as plain arithmetic, which unlike affine.apply takes any index as an operand."""

from collections.abc import Sequence

from hclopt.ir.builder import Builder
from hclopt.native.bindings import ir


def expand_map(build: Builder, map_: ir.AffineMap, operands: Sequence[ir.Value]) -> list[ir.Value]:
    return [expand(build, result, operands[: map_.n_dims], operands[map_.n_dims :]) for result in map_.results]


def expand(
    build: Builder, expression: ir.AffineExpr, dimensions: Sequence[ir.Value], symbols: Sequence[ir.Value]
) -> ir.Value:
    expression = expression.maybe_downcast()
    if isinstance(expression, ir.AffineConstantExpr):
        return build.index(expression.value)
    if isinstance(expression, ir.AffineDimExpr):
        return dimensions[expression.position]
    if isinstance(expression, ir.AffineSymbolExpr):
        return symbols[expression.position]
    left, right = (expand(build, side, dimensions, symbols) for side in (expression.lhs, expression.rhs))
    if isinstance(expression, ir.AffineAddExpr):
        return build.arith("addi", left, right)
    if isinstance(expression, ir.AffineMulExpr):
        return build.arith("muli", left, right)
    if isinstance(expression, ir.AffineCeilDivExpr):
        return build.arith("ceildivsi", left, right)
    floor = build.arith("floordivsi", left, right)
    is_division = isinstance(expression, ir.AffineFloorDivExpr)
    return floor if is_division else build.arith("subi", left, build.arith("muli", floor, right))


def constraints_of(condition: ir.Operation) -> tuple[ir.AffineMap, list[bool]]:
    """Of an affine.if: its expressions as a map, and which of them are equalities."""
    # The bindings cannot take a set out of its attribute, but a set reads as a map once its comparisons are gone.
    inputs, _, text = str(condition.attributes["condition"]).removeprefix("affine_set<").partition(" : (")
    pieces = [piece for piece in text.removesuffix(")>").split(", ") if piece]
    results = ", ".join(piece.removesuffix(" >= 0").removesuffix(" == 0") for piece in pieces)
    return ir.Attribute.parse(f"affine_map<{inputs} -> ({results})>").value, [p.endswith("== 0") for p in pieces]
