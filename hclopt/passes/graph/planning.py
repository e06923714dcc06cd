"""Gives each stored tensor its layout, and each kernel its loops. It goes forwards, so a layout is carried along."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from hclopt.ir.sizes import BYTES
from hclopt.kernels.plan.machine import Machine
from hclopt.passes.graph import costs, loops, roundings, sizes, tables
from hclopt.passes.graph.expressions import (
    Expression,
    Formula,
    Load,
    Read,
    Storage,
    Tensor,
    arith,
    axes_in,
    load,
    loads,
    position,
)
from hclopt.passes.graph.fusion import Fused, Home
from hclopt.passes.graph.indices import Axis, dot, flatten, number, row_major, work
from hclopt.passes.graph.schedules import Schedule, Scheduler
from hclopt.passes.graph.sizes import Size

_USUAL_FEW_ROWS, _MOST_FEW_ROWS = 2, 6


class _Place(NamedTuple):
    buffer: Storage
    strides: Sequence[Size]
    offset: Size = 0


class Planner:
    def __init__(
        self, machine: Machine, fast_math: bool, homes: Mapping[Tensor, Home], results: Sequence[Tensor]
    ) -> None:
        self._machine, self._fast_math, self._homes = machine, fast_math, homes
        self._tables, self._places = tables.Tables(), dict[Tensor, _Place]()
        self.inputs: dict[Tensor, Storage] = {}
        self.results = {tensor: self._row_major(tensor) for tensor in results}

    def _row_major(self, tensor: Tensor) -> Storage:
        data = tensor.data
        contents = None if data is None else lambda: data
        bound = tensor.recipe and tensor.recipe.rewritten(self._bound)
        recipe = None if bound is None else lambda: replace(bound, target=load(buffer, flatten(bound.axes)))
        buffer: Storage = Storage(sizes.product(tensor.shape), tensor.type, contents, tensor.source is None, recipe)
        self._places[tensor] = _Place(buffer, row_major(tensor.shape))
        return buffer

    def _place(self, tensor: Tensor, order: Sequence[int] | None = None) -> _Place | None:
        """With the `order` of its dimensions, a tensor that has no place yet gets one."""
        if tensor in self._homes:
            whole, corner = self._homes[tensor]
            place = self._place(whole, order)
            return place and place._replace(
                offset=place.offset + dot(list(map(number, corner)), place.strides).constant
            )
        if tensor not in self._places and (tensor.formula is None or tensor.is_row_major):
            buffer = self._row_major(tensor)
            if tensor.source is not None:
                self.inputs[tensor] = buffer
        elif tensor not in self._places and order is not None:
            strides = dict(zip(order, row_major([tensor.shape[n] for n in order]), strict=True))
            buffer = Storage(sizes.product(tensor.shape), tensor.type)
            self._places[tensor] = _Place(buffer, [strides[n] for n in range(len(order))])
        return self._places.get(tensor)

    def _bound(self, part: Expression) -> Expression:
        if not isinstance(part, Read) or (place := self._place(part.tensor)) is None:
            return part
        offset: tuple[Expression, ...] = ()
        for subscript, dimension in zip(part.operands, part.computed, strict=True):
            scaled = arith("muli", subscript, position(number(place.strides[dimension])))
            offset = (arith("addi", *offset, scaled) if offset else scaled,)
        address = (dot(part.indices, place.strides) + place.offset) // (BYTES[part.type] // BYTES[part.tensor.type])
        return replace(load(place.buffer, address), type=part.type, operands=offset)

    def kernels(self, fused: Fused, threads: int, is_in_sweep: bool) -> Iterator[Schedule]:
        scheduler = Scheduler(self._machine, threads, self._tables, is_in_sweep)
        # The largest box has the most say in the layout.
        for box in sorted(fused.boxes, key=lambda each: -work(each.axes)):
            formula = loops.without_quotients(box.rewritten(self._bound)).rewritten(_with_regular_address)
            if self._fast_math:
                formula = tables.with_constants_combined(formula.rewritten(roundings.shortened))
            for version, conditions in [(formula, ())] if is_in_sweep else _versions(formula):
                for each in scheduler.schedules(*self._laid_out(version)):
                    yield each._replace(conditions=(*conditions, *each.conditions))

    def _laid_out(self, formula: Formula) -> tuple[Formula, Axis | None]:
        target = formula.target
        subscripts = target.indices if isinstance(target, Read) else ()
        may_lead = [axis for axis in formula.axes if any(index.coefficient(axis) == 1 for index in subscripts)]
        vector = costs.vector_axis(formula, self._machine, self._fast_math, may_lead)
        axes = _loop_order(formula, vector)
        if isinstance(target, Read):
            depth = [max((axes.index(axis) for axis in axes_in([index])), default=-1) for index in subscripts]
            self._place(target.tensor, sorted(range(len(depth)), key=depth.__getitem__))
        reduced = formula.reduced
        if costs.combined_by(formula, self._fast_math) and (main := _main_operand(formula, vector)):
            reduced = tuple(sorted(reduced, key=lambda axis: (axis == vector, -main.address.distance(axis))))
        elif vector in reduced:
            reduced = tuple(sorted(reduced, key=lambda axis: axis == vector))
        formula = formula.rewritten(self._bound, axes=axes, reduced=reduced)
        is_reduced = vector in reduced
        formula = loops.numbered(loops.merged(self._tables.in_loop_order(formula, is_reduced)))
        return formula, vector and (formula.reduced if is_reduced else formula.axes)[-1]


def _versions(formula: Formula) -> list[tuple[Formula, tuple[Size, ...]]]:
    """A product whose rows may be too few to repay a copy of its other operand has a second version for that."""
    operands = loads(formula.inner)
    if len(operands) != 2 or any(map(tables.is_table, operands)):
        return [(formula, ())]
    first, second = (each.address.variables for each in operands)
    rows = [axis for axis in formula.axes if axis in first - second]
    if len(rows) != 1 or rows[0].is_static or rows[0].may_be_short or not second.intersection(formula.axes) - first:
        return [(formula, ())]
    count, few = rows[0].extent, Axis(sizes.guessed(rows[0].extent, _USUAL_FEW_ROWS))
    return [
        (formula, (count - _MOST_FEW_ROWS - 1,)),
        (formula.respaced(rows, [few], {rows[0]: few.position}), (_MOST_FEW_ROWS - count,)),
    ]


def _with_regular_address(part: Expression) -> Expression:
    """What the back end cannot take for an address is computed as data."""
    if not isinstance(part, Load):
        return part
    regular, irregular = part.address.by_regularity()
    if not irregular:
        return part
    offset = position(part.address - regular)
    return replace(
        part, indices=(regular,), operands=(arith("addi", *part.operands, offset) if part.operands else offset,)
    )


def _main_operand(formula: Formula, vector: Axis | None) -> Load | None:
    """The one whose layout the loops follow: of a product, that which gives the rows."""
    operands = [each for each in loads(formula.inner or formula.outer) if not tables.is_table(each)]
    is_product = bool(formula.steps) and vector in formula.axes
    return max(
        operands,
        key=lambda each: (is_product and vector not in each.address.variables, work(axes_in([each.address]))),
        default=None,
    )


def _loop_order(formula: Formula, vector: Axis | None) -> tuple[Axis, ...]:
    main, operands = _main_operand(formula, vector), loads(formula.inner)

    def rank(axis: Axis) -> tuple[bool, bool, int]:
        is_batch = len(operands) > 1 and all(axis in each.address.variables for each in operands)
        stride = main.address.coefficient(axis) if main else 0
        return axis == vector, not is_batch, -abs(1 << 62 if stride is None else sizes.typical(stride))

    return tuple(sorted(formula.axes, key=rank))
