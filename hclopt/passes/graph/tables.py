"""Stores each constant in the order in which its kernel reads it."""

from collections.abc import Sequence

import numpy as np

from hclopt.ir.constants import Array
from hclopt.passes.graph import evaluation
from hclopt.passes.graph.expressions import (
    Apply,
    Expression,
    Formula,
    Literal,
    Load,
    Storage,
    arith,
    axes_of,
    load,
    loads,
    parts,
    value_at,
)
from hclopt.passes.graph.indices import Axis, Index, flatten, points, unflatten, work
from hclopt.passes.graph.sizes import Size, typical

_LINEAR = ("arith.addf", "arith.subf", "arith.mulf")


def is_table(expression: Expression) -> bool:
    """Whether it is constant, and no larger than its sources when written out for each point of its loops."""
    inside = parts([expression])
    is_constant = all(isinstance(p, Load | Literal | Apply) and evaluation.can_evaluate(p) for p in inside)
    if not is_constant:
        return False
    size = work(axes_of(expression))
    if any(evaluation.is_large_and_narrow(each.type, work(axes_of(each)), expression.type) for each in loads(inside)):
        return False
    return size <= max((typical(each.buffer.size) for each in loads(inside)), default=0)


class Tables:
    """Kernels that read one constant in the same order share a copy."""

    def __init__(self) -> None:
        self._made: dict[object, Storage] = {}

    def in_loop_order(self, formula: Formula, has_reduced_vector: bool) -> Formula:
        innermost = () if has_reduced_vector else formula.axes[-1:]
        loops = (*(axis for axis in formula.axes if axis not in innermost), *formula.reduced, *innermost)

        def change(part: Expression) -> Expression:
            if not isinstance(part, Load | Apply) or not is_table(part):
                return part
            axes = [axis for axis in loops if axis in axes_of(part)]
            return load(self._table(part, axes, 0), flatten(axes))

        return formula.rewritten(change)

    def in_panels(self, table: Load, axes: Sequence[Axis], before: int, width: int) -> Load:
        return load(self._table(table, axes, before, width), panel_address(axes, before, width))

    def _table(self, part: Expression, axes: Sequence[Axis], before: int, width: int = 0) -> Storage:
        def contents() -> Array:
            values = np.broadcast_to(evaluation.evaluate(part, axes), evaluation.shape_of(axes))
            return _panels(values, before, width) if width else values

        def recipe() -> Formula:
            assert isinstance(part, Load)
            address = panel_address(axes, before, width) if width else flatten(axes)
            return Formula(tuple(axes), _from_sources(part), target=load(self._made[key], address))

        key: object = part
        if isinstance(part, Load) and not part.address.floors:
            steps = tuple((axis.extent, part.address.coefficient(axis)) for axis in axes)
            key = (part.buffer, part.address.constant, steps, before, width)
        size = panel_size(axes, width) if width else points(axes)
        return self._made.setdefault(
            key, Storage(size, part.type, contents, recipe=recipe if isinstance(part, Load) and axes else None)
        )


def _from_sources(element: Load) -> Expression:
    """Of a constant that is not in panels."""
    if element.buffer.recipe is None:
        return element
    recipe = element.buffer.recipe()
    return value_at(recipe, unflatten(element.address, [axis.extent for axis in recipe.axes]))


def panel_size(axes: Sequence[Axis], width: int) -> Size:
    """With room to fill the last panel."""
    length = axes[-1].extent
    return points(axes[:-1]) * (length + (-length % width if isinstance(length, int) else width))


def panel_address(axes: Sequence[Axis], before: int, width: int) -> Index:
    """The last axis is cut into panels. The first `before` axes stand outside a panel, and the others within."""
    outside, within, columns = axes[:before], axes[before:-1], axes[-1]
    row = columns.position // width * points(within) + flatten(within)
    return flatten(outside) * panel_size(axes[before:], width) + row * width + columns.position % width


def _panels(values: Array, before: int, width: int) -> Array:
    if spare := -values.shape[-1] % width:
        values = np.pad(values, [(0, 0)] * (values.ndim - 1) + [(0, spare)])
    return np.moveaxis(values.reshape(*values.shape[:-1], -1, width), -2, before)


def with_constants_combined(formula: Formula) -> Formula:
    """Turns a chain of sums and products with constants, as in batch normalisation, into `x * scale + shift`."""
    forms: dict[Expression, tuple[Expression, Expression, Expression, int]] = {}

    def change(part: Expression) -> Expression:
        if not isinstance(part, Apply) or part.name not in _LINEAR or part.type not in ("f32", "f64"):
            return part
        variable, constant = part.operands
        if is_table(variable) and part.name != "arith.subf":
            variable, constant = constant, variable
        if not is_table(constant) or is_table(variable):
            return part
        unchanged = (variable, evaluation.literal(1, part.type), evaluation.literal(0, part.type), 0)
        base, scale, shift, length = forms.get(variable, unchanged)
        scale, shift = (
            arith("mulf", scale, constant) if part.name == "arith.mulf" else scale,
            arith(part.name[6:], shift, constant),
        )
        if length >= 2 and is_table(scale) and is_table(shift) and _stay_in_range([scale, shift]):
            part = arith("addf", arith("mulf", base, scale), shift)
        forms[part] = (base, scale, shift, length + 1)
        return part

    return formula.rewritten(change)


def _stay_in_range(tables: Sequence[Expression]) -> bool:
    """Whether no step in computing them overflows or underflows, or meets an infinity or a NaN."""
    axes = list(frozenset().union(*map(axes_of, tables)))
    for part in (each for each in parts(tables) if isinstance(each, Apply) and each.name in _LINEAR):
        values = evaluation.evaluate(part, axes)
        is_sound = np.isfinite(values)
        if part.name == "arith.mulf":
            left, right = (evaluation.evaluate(operand, axes) for operand in part.operands)
            is_sound &= (abs(values) >= np.finfo(values.dtype).tiny) | (left == 0) | (right == 0)
        if not is_sound.all():
            return False
    return True
