"""Bounds on an affine expression that hold in every iteration of some loops. They need not be reached."""

from collections.abc import Sequence

from hclopt.analysis.linear import Linear, number
from hclopt.kernels.tree import extents
from hclopt.kernels.tree.nodes import Loop


def lowest(linear: Linear, loops: Sequence[Loop], facts: Sequence[Linear] = ()) -> Linear | None:
    """Free of those loops' indices. The `facts` hold in the innermost, and may be tighter than the loops' bounds."""
    middle, inner = extents.middles(loops), set[str]()
    for loop in reversed(loops):
        if loop.name in linear.variables:
            usable = [each for each in (*loop.constraints, *facts) if each.variables.isdisjoint(inner)]
            starts = [loop.index - each for each in usable if each.coefficient(loop.name) == 1]
            lasts = [each + loop.index for each in usable if each.coefficient(loop.name) == -1]
            first = max(starts, key=lambda each: extents.typical(each, middle))
            last = min(lasts, key=lambda each: extents.typical(each, middle), default=None)
            if (least := _at_an_end(linear, loop.name, first, last)) is None:
                return None
            linear = least
        inner.add(loop.name)
    return linear


def highest(linear: Linear, loops: Sequence[Loop], facts: Sequence[Linear] = ()) -> Linear | None:
    negated = lowest(-linear, loops, facts)
    return negated and -negated


def _at_an_end(linear: Linear, name: str, for_rising: Linear | None, for_falling: Linear | None) -> Linear | None:
    """Each term is taken at its own end."""
    total = number(linear.constant)
    for term, factor in linear.terms.items():
        own, other = (for_rising, for_falling) if factor > 0 else (for_falling, for_rising)
        if isinstance(term, str):
            part = own if term == name else Linear({term: 1})
        else:
            dividend = _at_an_end(term.dividend, name, own, other)
            part = dividend and dividend // term.divisor
        if part is None:
            return None
        total += part * factor
    return total
