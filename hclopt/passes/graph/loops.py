"""Changes to a kernel's loops that keep the order of its points."""

from collections.abc import Iterable
from itertools import pairwise

from hclopt.passes.graph import sizes
from hclopt.passes.graph.expressions import Choice, Formula, axes_in, substitution
from hclopt.passes.graph.indices import ZERO, Axis, Index


def without_quotients(formula: Formula) -> Formula:
    """Splits loops where a subscript divides them evenly, as one does after a reshape."""
    quotients = (each for part in formula.parts for index in part.indices for each in index.floors)
    for dividend, divisor in quotients:
        axis = dividend.only_term
        if isinstance(axis, Axis) and not dividend.constant and (count := sizes.quotient(axis.extent, divisor)):
            outer, inner = Axis(count), Axis(divisor)
            split = formula.respaced([axis], [outer, inner], {axis: outer.position * divisor + inner.position})
            return without_quotients(split)
    return formula


def unrolled(formula: Formula) -> frozenset[Axis]:
    return axes_in(part.indices[0] for part in formula.parts if isinstance(part, Choice))


def rolled(formula: Formula) -> list[Axis]:
    fixed = unrolled(formula)
    return [axis for axis in formula.axes if axis not in fixed]


def numbered(formula: Formula) -> Formula:
    """With axes that are named by their places, so that equal kernels look alike."""
    new = {axis: Axis(axis.extent, f"i{place}") for place, axis in enumerate((*formula.axes, *formula.reduced))}
    axes, reduced = (tuple(new[axis] for axis in each) for each in (formula.axes, formula.reduced))
    return formula.rewritten(substitution({old: new[old].position for old in new}), axes=axes, reduced=reduced)


def continues(outer: Axis, inner: Axis, extent: sizes.Size, indices: Iterable[Index]) -> bool:
    """Whether one step of `outer` is `extent` steps of `inner`, in every index."""
    pairs = ((index.coefficient(outer), index.coefficient(inner)) for index in indices)
    return all(small is not None and large == small * extent for large, small in pairs)


def merged(formula: Formula) -> Formula:
    """Joins neighbouring loops that walk all memory as one loop would."""
    indices, fixed = [index for part in formula.parts for index in part.indices], unrolled(formula)
    for outer, inner in (*pairwise(formula.axes), *pairwise(formula.reduced)):
        if fixed.isdisjoint((outer, inner)) and continues(outer, inner, inner.extent, indices):
            both = Axis(outer.extent * inner.extent)
            return merged(formula.respaced([outer, inner], [both], {outer: ZERO, inner: both.position}))
    return formula
