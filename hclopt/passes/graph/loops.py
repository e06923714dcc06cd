"""Changes to a kernel's loops that keep the order of its points."""

from collections.abc import Iterable
from itertools import pairwise

from hclopt.passes.graph.expressions import Choice, Formula
from hclopt.passes.graph.index import Axis, Index


def without_quotients(formula: Formula) -> Formula:
    """Splits loops where a subscript divides them evenly, as one does after a reshape."""
    quotients = (each for part in formula.parts for index in part.indices for each in index.quotients)
    for dividend, divisor in quotients:
        axis = dividend.only_term
        if isinstance(axis, Axis) and not dividend.constant and axis.extent % divisor == 0:
            outer, inner = Axis(axis.extent // divisor), Axis(divisor)
            split = formula.respaced([axis], [outer, inner], {axis: outer.index * divisor + inner.index})
            return without_quotients(split)
    return formula


def unrolled(formula: Formula) -> frozenset[Axis]:
    return frozenset().union(*(part.indices[0].axes for part in formula.parts if isinstance(part, Choice)))


def continues(outer: Axis, inner: Axis, extent: int, indices: Iterable[Index]) -> bool:
    """Whether one step of `outer` is `extent` steps of `inner`, in every index."""
    pairs = ((index.stride(outer), index.stride(inner)) for index in indices)
    return all(small is not None and large == small * extent for large, small in pairs)


def merged(formula: Formula) -> Formula:
    """Joins neighbouring loops that walk all memory as one loop would."""
    indices, fixed = [index for part in formula.parts for index in part.indices], unrolled(formula)
    for outer, inner in (*pairwise(formula.axes), *pairwise(formula.reduced)):
        if fixed.isdisjoint((outer, inner)) and continues(outer, inner, inner.extent, indices):
            both = Axis(outer.extent * inner.extent)
            return merged(formula.respaced([outer, inner], [both], {outer: Index(), inner: both.index}))
    return formula
