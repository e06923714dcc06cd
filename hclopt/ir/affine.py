"""Affine expressions, evaluated over whatever can add, multiply and divide: numbers, ranges or IR."""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, Literal, TypeVar

from hclopt.ir.builder import Builder
from hclopt.native.bindings import ir

T = TypeVar("T")
Operator = Literal["+", "*", "mod", "floordiv", "ceildiv"]
Interval = tuple[int, int]
"""The least and the greatest value."""

_OPERATORS: dict[type, Operator] = {
    ir.AffineAddExpr: "+",
    ir.AffineMulExpr: "*",
    ir.AffineModExpr: "mod",
    ir.AffineFloorDivExpr: "floordiv",
    ir.AffineCeilDivExpr: "ceildiv",
}


class Algebra(Generic[T]):
    """What a constant and an operator mean for one kind of value."""

    def __init__(self, constant: Callable[[int], T], combine: Callable[[Operator, T, T], T]) -> None:
        self.constant, self.combine = constant, combine


def fold(expression: ir.AffineExpr, algebra: Algebra[T], dimensions: Sequence[T], symbols: Sequence[T] = ()) -> T:
    expression = expression.maybe_downcast()
    if isinstance(expression, ir.AffineConstantExpr):
        return algebra.constant(expression.value)
    if isinstance(expression, ir.AffineDimExpr):
        return dimensions[int(expression.position)]
    if isinstance(expression, ir.AffineSymbolExpr):
        return symbols[int(expression.position)]
    left = fold(expression.lhs, algebra, dimensions, symbols)
    right = fold(expression.rhs, algebra, dimensions, symbols)
    return algebra.combine(_OPERATORS[type(expression)], left, right)


def fold_map(map_: ir.AffineMap, algebra: Algebra[T], inputs: Sequence[T]) -> list[T]:
    dimensions, symbols = inputs[: map_.n_dims], inputs[map_.n_dims :]
    return [fold(result, algebra, dimensions, symbols) for result in map_.results]


@dataclass(frozen=True)
class Range(Generic[T]):
    """From the largest of `lower` up to, and without, the smallest of `upper`."""

    lower: list[T]
    upper: list[T]
    step: T


def ranges_of(
    loop: ir.Operation,
    algebra: Algebra[T],
    read: Callable[[ir.Value], T],
    read_extremes: Callable[[ir.Value, str], list[T]] | None = None,
) -> list[Range[T]]:
    """Of each index of an affine.for, affine.parallel, scf.for or scf.parallel. Each operand is read once.

    `read_extremes` takes apart a bound of scf's that is a `max` or a `min`.
    """
    operands, attributes = list(loop.operands), loop.attributes

    def results(name: str, inputs: Sequence[ir.Value]) -> list[T]:
        return fold_map(attributes[name].value, algebra, list(map(read, inputs)))

    if loop.name == "affine.for":
        lows, highs, _ = attributes["operandSegmentSizes"]
        lower, upper = results("lowerBoundMap", operands[:lows]), results("upperBoundMap", operands[lows:][:highs])
        return [Range(lower, upper, algebra.constant(int(attributes["step"].value)))]
    if loop.name == "affine.parallel":
        lows, sides = attributes["lowerBoundsMap"].value.n_inputs, []
        for side, inputs in (("lower", operands[:lows]), ("upper", operands[lows:])):
            bounds = iter(results(f"{side}BoundsMap", inputs))
            sides.append([list(itertools.islice(bounds, size)) for size in attributes[f"{side}BoundsGroups"]])
        steps = (algebra.constant(int(step.value)) for step in attributes["steps"])
        return list(itertools.starmap(Range, zip(*sides, steps, strict=True)))
    rank = 1 if loop.name == "scf.for" else attributes["operandSegmentSizes"][0]
    extremes = read_extremes or (lambda bound, _: [read(bound)])
    return [
        Range(extremes(start, "max"), extremes(end, "min"), read(step))
        for start, end, step in zip(operands[:rank], operands[rank:], operands[2 * rank :], strict=False)
    ]


def _combine_numbers(operator: Operator, left: Any, right: Any) -> Any:
    if operator == "+":
        return left + right
    if operator == "*":
        return left * right
    if operator == "mod":
        return left % right
    return left // right if operator == "floordiv" else -(-left // right)


def combine_intervals(operator: Operator, left: Interval, right: Interval) -> Interval:
    """A divisor must be positive."""
    if operator == "mod" and (right[0] != right[1] or left[0] // right[1] != left[1] // right[1]):
        return 0, right[1] - 1
    corners = [_combine_numbers(operator, a, b) for a in left for b in right]
    return min(corners), max(corners)


NUMBERS: Algebra[Any] = Algebra(int, _combine_numbers)
"""Integers, numpy arrays of them, and anything else with Python's operators."""
INTERVALS: Algebra[Interval] = Algebra(lambda number: (number, number), combine_intervals)


def expand_map(build: Builder, map_: ir.AffineMap, operands: Sequence[ir.Value]) -> list[ir.Value]:
    """The map as plain arithmetic, which unlike affine.apply takes any index as an operand."""

    def combine(operator: Operator, left: ir.Value, right: ir.Value) -> ir.Value:
        if operator == "mod":
            return build.arith("subi", left, build.arith("muli", build.arith("floordivsi", left, right), right))
        names = {"+": "addi", "*": "muli", "floordiv": "floordivsi", "ceildiv": "ceildivsi"}
        return build.arith(names[operator], left, right)

    return fold_map(map_, Algebra(build.index, combine), operands)


def constraints_of(condition: ir.Operation) -> tuple[ir.AffineMap, list[bool]]:
    """The expressions of an affine.if as a map, and which of them are equalities."""
    # The bindings cannot take a set out of its attribute, but a set reads as a map once its comparisons are gone.
    inputs, _, text = str(condition.attributes["condition"]).removeprefix("affine_set<").partition(" : (")
    pieces = [piece for piece in text.removesuffix(")>").split(", ") if piece]
    results = ", ".join(piece.removesuffix(" >= 0").removesuffix(" == 0") for piece in pieces)
    return ir.Attribute.parse(f"affine_map<{inputs} -> ({results})>").value, [p.endswith("== 0") for p in pieces]
