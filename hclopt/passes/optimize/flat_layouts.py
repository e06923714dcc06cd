"""Finds the rows of a flat buffer from the subscripts that reach it, so that `i * n + k` becomes `[i, k]`."""

import itertools
import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from hclopt.analysis.linear import ZERO, Linear, number, variables_of
from hclopt.kernels.tree import extents
from hclopt.kernels.tree.dependences import Context
from hclopt.passes.optimize.forms import Polynomial
from hclopt.passes.optimize.parameters import Parameters, Product, in_order


class Level(NamedTuple):
    """What one index is multiplied by."""

    product: Product
    scale: int

    @property
    def factors(self) -> tuple[Linear, ...]:
        return (*self.product, number(self.scale)) if self.scale > 1 else self.product


class Layout(NamedTuple):
    levels: tuple[Level, ...]
    """Outermost first."""
    lengths: tuple[Linear, ...] | None
    """Of a row of each level but the first. None unless each is a multiple of the next."""
    offset: Linear


def layout(uses: Sequence[tuple[Polynomial, Context]], parameters: Parameters) -> Layout:
    keys = sorted({key for polynomial, _ in uses for key in polynomial}, key=lambda key: (-len(key), repr(key)))
    levels, scale = [], 0
    for key in keys:
        indices = [polynomial[key] for polynomial, _ in uses if key in polynomial]
        scale = math.gcd(scale, *(n for each in indices for n in (each.constant, *each.terms.values())))
        levels.append(Level(key, scale if key else 1))
    lengths = []
    for outer, inner in itertools.pairwise(levels):
        if (ratio := _quotient(outer.product, inner.product)) is not None:
            lengths.append(parameters.product([*ratio, number(outer.scale // inner.scale)]))
    is_nested = len(lengths) == len(levels) - 1
    return Layout(tuple(levels), tuple(lengths) if is_nested else None, _offset(uses, keys, parameters))


def _quotient(dividend: Product, divisor: Product) -> Product | None:
    return None if Counter(divisor) - Counter(dividend) else in_order((Counter(dividend) - Counter(divisor)).elements())


def _offset(uses: Sequence[tuple[Polynomial, Context]], keys: Sequence[Product], parameters: Parameters) -> Linear:
    """What all subscripts add, and has nothing to do with a place in a row."""
    loops = [loop for _, context in uses for loop in context.loops]
    in_rows = variables_of(factor for key in keys for factor in key)
    in_rows = in_rows.union(*({loop.name, *loop.bound_variables} for loop in loops))
    known = {given.as_index for given in parameters.sources} | parameters.products.keys()
    first, *others = (polynomial[()].terms for polynomial, _ in uses)
    shared = {term: n for term, n in first.items() if all(each.get(term) == n for each in others)}
    return Linear({term: n for term, n in shared.items() if term in known and term not in in_rows})


def indices(flat: Layout, polynomial: Polynomial, context: Context, parameters: Parameters) -> list[Linear] | None:
    """None for a subscript unlike those that the layout was made for."""
    if not set(polynomial) <= {level.product for level in flat.levels}:
        return None
    parts = [_divided(polynomial.get(level.product, ZERO), level.scale) for level in flat.levels]
    if len(whole := [each for each in parts if each is not None]) < len(parts):
        return None
    whole[-1] -= flat.offset
    for place, length in reversed(list(enumerate(flat.lengths or (), 1))):
        rows = _whole_rows(whole[place], length, context, parameters)
        for each in rows:
            whole[place - 1] += each.rows
            whole[place] -= each.elements
    return whole


def _divided(linear: Linear, divisor: int) -> Linear | None:
    if any(n % divisor for n in (linear.constant, *linear.terms.values())):
        return None
    return Linear({term: n // divisor for term, n in linear.terms.items()}, linear.constant // divisor)


class _Carry(NamedTuple):
    rows: Linear
    elements: Linear


def _whole_rows(index: Linear, length: Linear, context: Context, parameters: Parameters) -> list[_Carry]:
    """In `k + n` or `k + (m - 1) * n`. What is carried changes no address, so a guess can only cost speed."""
    scale, factors = parameters.factors(length)
    carries = []
    for term, times in index.terms.items():
        ratio = _quotient(parameters.products[term], factors) if term in parameters.products else None
        if ratio and times % scale == 0:
            carries.append(_Carry(parameters.product([*ratio, number(times // scale)]), Linear({term: times})))
    rest = index - sum((each.elements for each in carries), ZERO)
    middle = extents.middles(context.loops)
    if length.variables <= rest.variables and (typical := extents.typical(length, middle)) > 0:
        rows = extents.typical(rest, middle) // typical
        carries.append(_Carry(number(rows), length * rows))
    return carries
