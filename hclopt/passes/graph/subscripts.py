"""Recognises the arithmetic in an op's body that only computes a subscript."""

from collections.abc import Sequence

from hclopt.analysis.affine_forms import LARGEST_CONSTANT
from hclopt.ir import affine, predicates
from hclopt.native.bindings import ir
from hclopt.passes.graph import sizes
from hclopt.passes.graph.expressions import Apply, Expression, Literal, Position, position
from hclopt.passes.graph.extents import Extents
from hclopt.passes.graph.indices import ZERO, Index, number
from hclopt.passes.graph.size_arithmetic import compared


def of_map(map_: ir.AffineMap, inputs: Sequence[Index | None]) -> list[Index | None]:
    return affine.fold_map(map_, affine.Algebra[Index | None](lambda n: _modest(number(n)), _combined), inputs)


def _combined(how: str, left: Index | None, right: Index | None) -> Index | None:
    if left is None or right is None:
        return None
    if how in ("+", "-"):
        return _modest(left + right if how == "+" else left - right)
    if how == "*":
        return (
            None
            if left.terms and right.terms
            else _modest(right * left.constant if right.terms else left * right.constant)
        )
    if right.terms or not isinstance(divisor := right.constant, int) or divisor < 1:
        return None
    return left % divisor if how == "mod" else (left + (divisor - 1) * (how == "ceildiv")) // divisor


def _modest(index: Index) -> Index | None:
    """None if it might wrap around."""
    factors = (n for size in (index.constant, *index.terms.values()) for n in sizes.terms_of(size).values())
    return index if all(abs(n) < LARGEST_CONSTANT for n in factors) else None


def as_index(part: Expression) -> Index | None:
    if isinstance(part, Literal) and part.type == "i64":
        return _modest(number(part.bits - (part.bits >> 63 << 64)))
    return part.indices[0] if isinstance(part, Position) else None


def simplified(op: Apply, extents: Extents) -> Expression:
    if op.name == "arith.select":
        return _selected(op, extents)
    if (
        len(op.operands) != 2
        or (left := as_index(op.operands[0])) is None
        or (right := as_index(op.operands[1])) is None
    ):
        return op
    if op.name == "arith.cmpi" and left.bounds and right.bounds:
        holds = compared(predicates.decode(op.name, op.modifiers.predicate or 0), left.bounds, right.bounds)
        return op if holds is None else Literal("i1", holds)
    how = {"arith.addi": "+", "arith.subi": "-", "arith.muli": "*"}.get(op.name)
    return position(index) if how and (index := _combined(how, left, right)) is not None else op


def _selected(op: Apply, extents: Extents) -> Expression:
    """An extent that may be 1 is broadcast by `extent == 1 ? 0 : i`."""
    test, chosen, other = op.operands
    if isinstance(test, Literal):
        return chosen if test.bits else other
    is_equality = isinstance(test, Apply) and (test.name, test.modifiers.predicate) == ("arith.cmpi", 0)
    if not is_equality or as_index(chosen) != ZERO or (index := as_index(other)) is None:
        return op
    extent, unit = map(as_index, test.operands)
    if extent is None or extent.terms or unit != number(1):
        return op
    return position(index if index.is_within(0, extent.constant) else index * extents.differs(extent.constant, 1))
