"""What the ops on indices make of sizes."""

from collections.abc import Callable, Sequence

from hclopt.analysis.affine_forms import LARGEST_CONSTANT
from hclopt.ir import affine, predicates
from hclopt.ir.builder import integer
from hclopt.native.bindings import ir
from hclopt.passes.graph import sizes
from hclopt.passes.graph.sizes import Size, is_at_most

Division = Callable[[Size, int], Size]
"""Gives a symbol for a quotient that is no polynomial."""
_MOST_TERMS, _LARGEST = 16, 2**63 - 1
_AFFINE = {"+": "addi", "*": "muli", "floordiv": "floordivsi", "mod": "mod", "ceildiv": "ceildivsi"}


def keeps_sign(name: str, operands: Sequence[Size]) -> bool:
    is_such = name.removeprefix("arith.") in ("select", "minsi", "minui", "maxsi", "maxui", "divsi", "floordivsi")
    return is_such and all(is_at_most(0, each) and is_modest(each) for each in operands)


def is_modest(size: Size) -> bool:
    terms = sizes.terms_of(size)
    return len(terms) <= _MOST_TERMS and all(abs(n) < LARGEST_CONSTANT and len(m) < 8 for m, n in terms.items())


def computed(op: ir.Operation, operands: Sequence[Size], divide: Division) -> Size | None:
    """The result of an op on indices, i64 or i1, if it is a polynomial in its operands' symbols."""
    name = op.name.removeprefix("arith.")
    if op.name == "affine.apply":
        algebra = affine.Algebra[Size | None](
            lambda n: n, lambda how, a, b: None if a is None or b is None else _combined(_AFFINE[how], a, b, divide)
        )
        (size,) = affine.fold_map(op.attributes["map"].value, algebra, operands)
    elif name == "select":
        test, chosen, other = operands
        return other if test == 0 else chosen if test == 1 or chosen == other else None
    elif op.operands[0].type == integer(1):
        size = operands[0] if name in ("extui", "index_castui") else _logical(name, operands)
    elif name == "cmpi":
        size = compared(predicates.of(op), *[(each, each) for each in operands])
    elif op.result.type == integer(1):
        size = None
    else:
        size = (
            operands[0]
            if name in ("index_cast", "index_castui")
            else _combined(name, operands[0], operands[-1], divide)
        )
    return size if is_modest(size or 0) else None


def _logical(name: str, operands: Sequence[Size]) -> Size | None:
    for known, other in (operands, operands[::-1]) if name in ("andi", "ori", "xori") else ():
        if isinstance(known, int):
            return {"andi": other * known, "ori": known or other, "xori": 1 - other if known else other}[name]
    return None


def _combined(name: str, left: Size, right: Size, divide: Division) -> Size | None:
    if name in ("addi", "subi", "muli"):
        return left + right if name == "addi" else left - right if name == "subi" else left * right
    are_natural = is_at_most(0, left) and is_at_most(0, right)
    if name in ("minsi", "maxsi") or (name in ("minui", "maxui") and are_natural):
        # The end of an open slice is the largest integer.
        if are_natural and name.startswith("min") and _LARGEST in (left, right):
            return left if right == _LARGEST else right
        ordered = (left, right) if is_at_most(left, right) else (right, left) if is_at_most(right, left) else None
        return ordered and ordered[name.startswith("max")]
    if name in ("divsi", "floordivsi", "ceildivsi") or (name == "divui" and are_natural):
        if (exact := sizes.quotient(left, right)) is not None:
            return exact
        if isinstance(right, int) and right > 0 and (are_natural or name in ("floordivsi", "ceildivsi")):
            whole, rest = sizes.divided(left + (right - 1) * (name == "ceildivsi"), right)
            return whole if isinstance(rest, int) else whole + divide(rest, right) if is_at_most(0, rest) else None
    return None


def compared(predicate: predicates.Predicate, left: tuple[Size, Size], right: tuple[Size, Size]) -> int | None:
    """1 or 0, if the bounds of the two sides decide it."""
    if predicate.is_unsigned and not (is_at_most(0, left[0]) and is_at_most(0, right[0])):
        return None
    if predicate.relation in ("gt", "le"):
        left, right = right, left
    is_less, is_not_less = is_at_most(left[1] + 1, right[0]), is_at_most(right[1], left[0])
    if predicate.is_ordering:
        return int(is_less == (predicate.relation in ("lt", "gt"))) if is_less or is_not_less else None
    is_equal = is_not_less and is_at_most(left[1], right[0])
    is_decided = is_equal or is_less or is_at_most(right[1] + 1, left[0])
    return int(is_equal == (predicate.relation == "eq")) if is_decided else None
