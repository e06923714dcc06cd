"""The bounds and steps of MLIR's loops."""

import itertools
from collections.abc import Callable, Sequence

from hclopt.analysis.linear import Linear
from hclopt.native.bindings import ir

Range = tuple[list[Linear], list[Linear], int]
"""Lower bounds, upper bounds, and the step, which is 0 unless it is a constant."""


def of_affine(op: ir.Operation, apply: Callable[[ir.AffineMap, Sequence[ir.Value]], list[Linear]]) -> list[Range]:
    operands, attributes = list(op.operands), op.attributes
    if op.name == "affine.for":
        lows, highs, _ = attributes["operandSegmentSizes"]
        lower = apply(attributes["lowerBoundMap"].value, operands[:lows])
        upper = apply(attributes["upperBoundMap"].value, operands[lows : lows + highs])
        return [(lower, upper, int(attributes["step"].value))]
    lows, sides = attributes["lowerBoundsMap"].value.n_inputs, []
    for side, inputs in (("lower", operands[:lows]), ("upper", operands[lows:])):
        bounds = iter(apply(attributes[f"{side}BoundsMap"].value, inputs))
        sides.append([list(itertools.islice(bounds, size)) for size in attributes[f"{side}BoundsGroups"]])
    return list(zip(*sides, (int(step.value) for step in attributes["steps"]), strict=True))


def of_scf(op: ir.Operation, bounds: Callable[[ir.Value, str], list[Linear]]) -> list[Range]:
    """`bounds` takes a value apart at each op of the given name."""
    operands, rank = list(op.operands), 1 if op.name == "scf.for" else op.attributes["operandSegmentSizes"][0]
    return [
        (
            bounds(operands[n], "arith.maxsi"),
            bounds(operands[rank + n], "arith.minsi"),
            bounds(operands[2 * rank + n], "")[0].number or 0,
        )
        for n in range(rank)
    ]
