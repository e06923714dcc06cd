"""MLIR's affine expressions and index arithmetic as `Linear`. None stands for what is not affine."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from hclopt.analysis.linear import Linear, number
from hclopt.ir import affine, ops
from hclopt.native.bindings import ir

# Indices beyond this could wrap around in 64 bits, where the analysis takes them for integers.
LARGEST_CONSTANT = 2**40
_OP_NAMES = {"+": "add", "*": "mul", "mod": "mod", "floordiv": "floordivsi", "ceildiv": "ceildivsi"}

Form = Callable[[ir.Value], Linear | None]
"""Gives a value's affine form."""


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


def _constant(value: int) -> Linear | None:
    return number(value) if abs(value) < LARGEST_CONSTANT else None


def _combine_forms(operator: affine.Operator, left: Linear | None, right: Linear | None) -> Linear | None:
    return None if left is None or right is None else combine(_OP_NAMES[operator], left, right)


FORMS = affine.Algebra(_constant, _combine_forms)


def read_map(map_: ir.AffineMap, inputs: Sequence[Linear | None]) -> list[Linear | None]:
    return affine.fold_map(map_, FORMS, inputs)


def read_op(op: ir.Operation, form: Form) -> Linear | None:
    """The result of an op that gives an index."""
    result = None
    if op.name in ("arith.constant", "index.constant"):
        result = number(int(op.attributes["value"].value))
    elif op.name == "affine.apply":
        (result,) = read_map(op.attributes["map"].value, [form(value) for value in op.operands])
    elif op.name.startswith(("arith.", "index.")) and len(op.operands) == 2:
        left, right = (form(value) for value in op.operands)
        result = left and right and combine(op.name.partition(".")[2], left, right)
    return result if result is not None and is_small(result) else None


def is_small(linear: Linear) -> bool:
    return max(map(abs, (linear.constant, *linear.terms.values()))) < LARGEST_CONSTANT


def read_condition(op: ir.Operation, form: Form) -> list[Linear | None]:
    """An affine.if takes its first branch where each of these is at least zero."""
    map_, equalities = affine.constraints_of(op)
    sides = read_map(map_, [form(value) for value in op.operands])
    return [*sides, *(side and -side for side, is_equality in zip(sides, equalities, strict=True) if is_equality)]


class Range(NamedTuple):
    """An index that runs from the largest of `lower` up to, and without, the smallest of `upper`."""

    variable: ir.Value
    lower: list[Linear | None]
    upper: list[Linear | None]
    step: int | None
    """None unless it is a positive constant."""

    def constraints(self, index: Linear) -> list[Linear | None]:
        """Each is at least zero for the values that the index takes."""
        bounds = [*(low and index - low for low in self.lower), *(high and high - index - 1 for high in self.upper)]
        if self.step == 1:
            return bounds
        if self.step is None or len(self.lower) > 1 or (start := self.lower[0]) is None:
            return [*bounds, None]
        return [*bounds, (index - start) // self.step * self.step - (index - start)]


def read_loop(op: ir.Operation, form: Form) -> list[Range]:
    """The range of each index of an affine.for, affine.parallel, scf.for or scf.parallel."""
    indices = list(ops.body(op).arguments)
    if "unsignedCmp" in op.attributes:
        return [Range(indices[0], [None], [None], None)]
    ranges = affine.ranges_of(op, FORMS, form, lambda bound, which: _extremes(bound, which, form))
    return [
        Range(index, each.lower, each.upper, max((each.step or number(0)).number or 0, 0) or None)
        for index, each in zip(indices, ranges, strict=False)
    ]


def _extremes(bound: ir.Value, which: str, form: Form) -> list[Linear | None]:
    """The expressions of which a bound is the minimum or the maximum."""
    maker = ops.defining_op(bound)
    if maker is not None and maker.name == f"arith.{which}si":
        return [each for operand in maker.operands for each in _extremes(operand, which, form)]
    if maker is not None and maker.name == f"affine.{which}":
        return read_map(maker.attributes["map"].value, [form(value) for value in maker.operands])
    return [form(bound)]
