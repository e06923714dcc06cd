"""Affine maps and scalar ops as values of the tree, each in one spelling."""

import functools
from collections.abc import Sequence

from hclopt.analysis import affine_forms
from hclopt.analysis.linear import number
from hclopt.ir import affine, predicates
from hclopt.kernels import tree
from hclopt.kernels.tree import WIDTHS, Apply, Index, Value

_OP_NAMES = {"+": "addi", "*": "muli", "floordiv": "floordivsi", "ceildiv": "ceildivsi"}


def _constant(value: int) -> Value:
    return Index(number(value)) if abs(value) < affine_forms.LARGEST_CONSTANT else tree.constant(value, "index")


def _combine(operator: affine.Operator, left: Value, right: Value) -> Value:
    if operator == "mod":
        return tree.arith("subi", left, tree.arith("muli", tree.arith("floordivsi", left, right), right))
    return tree.arith(_OP_NAMES[operator], left, right)


def _folding(operator: affine.Operator, left: Value, right: Value) -> Value:
    if isinstance(left, Index) and isinstance(right, Index):
        linear = affine_forms.FORMS.combine(operator, left.linear, right.linear)
        if linear is not None and affine_forms.is_small(linear):
            return Index(linear)
    if isinstance(right, Index) and right.linear.number is not None:
        right = tree.constant(right.linear.number, "index")
    return _combine(operator, left, right)


VALUES = affine.Algebra(_constant, _folding)


def extreme(which: str, values: Sequence[Value]) -> Value:
    return functools.reduce(functools.partial(tree.arith, f"{which}si"), values)


def normalised(op: Apply) -> Apply:
    """A choice between the two integers that are compared is their minimum or their maximum."""
    test = op.operands[0] if op.name == "arith.select" and op.type in WIDTHS else None
    if not isinstance(test, Apply) or test.name != "arith.cmpi" or set(test.operands) != set(op.operands[1:]):
        return op
    predicate = predicates.decode(test.name, test.predicate or 0)
    if not predicate.is_ordering:
        return op
    is_least = (predicate.relation in ("lt", "le")) == (test.operands[0] == op.operands[1])
    return tree.arith(f"{'min' if is_least else 'max'}{'s' if predicate.is_signed else 'u'}i", *test.operands)
