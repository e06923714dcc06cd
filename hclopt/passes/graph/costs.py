"""Estimates, in cycles, that choose a kernel's vector loop."""

import math
from collections.abc import Sequence

from hclopt.ir import arithmetic
from hclopt.ir.sizes import BYTES
from hclopt.kernels.plan.costs import cycles
from hclopt.kernels.plan.machine import Machine
from hclopt.kernels.plan.orders import MOST_OPS_IN_A_SQUARE
from hclopt.kernels.plan.tiles import LATENCY
from hclopt.kernels.plan.widths import LEAST_REUSE
from hclopt.passes.graph import loops
from hclopt.passes.graph.expressions import Accumulator, Apply, Expression, Formula, Load, axes_of, loads, parts
from hclopt.passes.graph.indices import Axis, work
from hclopt.passes.graph.sizes import typical
from hclopt.passes.graph.tables import is_table

LONGEST_SIDE = 16


def combined_by(formula: Formula, fast_math: bool) -> tuple[Apply, Expression] | None:
    """The op and its other operand, if the reduction may be done in any order."""
    step = formula.steps[0] if len(formula.steps) == 1 else None
    allowed = ("exact", "rounding") if fast_math else ("exact",)
    if not isinstance(step, Apply) or arithmetic.traits(step.name).reordering not in allowed:
        return None
    others = [each for each in step.operands if not isinstance(each, Accumulator)]
    is_plain = len(others) == 1 and not any(isinstance(part, Accumulator) for part in parts(others))
    return (step, others[0]) if is_plain else None


def lanes(formula: Formula, machine: Machine) -> int:
    hot = formula.inner or [*formula.outer, formula.value]
    widths = [BYTES[part.type] for part in hot if isinstance(part, Load) or not part.indices]
    # Narrower reals are computed in f32.
    reals = [max(4, BYTES[part.type]) for part in hot if part.type[0] != "i"]
    return machine.vector_bytes // max(max(reals or widths, default=4), 2)


def weight(expressions: Sequence[Expression]) -> float:
    return cycles(part.name for part in expressions if isinstance(part, Apply))


def reuse(operand: Load, formula: Formula) -> int:
    return work(axis for axis in formula.axes if axis not in operand.address.variables)


def vector_axis(formula: Formula, machine: Machine, fast_math: bool, may_lead: Sequence[Axis]) -> Axis | None:
    """`may_lead` are the axes that the target could still be made contiguous in."""
    fixed = loops.unrolled(formula)
    candidates: list[Axis | None] = [axis for axis in reversed(formula.axes) if axis not in fixed]
    candidates += reversed(formula.reduced) if combined_by(formula, fast_math) else ()
    width = lanes(formula, machine)
    # A short loop fills vectors only if it does get merged with others.
    return min(
        [*candidates, None],
        key=lambda axis: (_cost_in_vectors(formula, axis, width, may_lead), not axis or axis.length < width),
    )


def _cost_in_vectors(formula: Formula, axis: Axis | None, lanes: int, may_lead: Sequence[Axis]) -> float:
    """For one element of the result."""
    length = _contiguous_length(formula, axis) if axis else 1
    busy = length / math.ceil(length / lanes)
    steps, target = work(formula.reduced), formula.target
    inner = (0.5 + weight(formula.inner)) / busy
    for operand in loads(formula.inner):
        times = reuse(operand, formula)
        if axis and _is_scattered(operand, axis):
            can_pack = times >= LEAST_REUSE and axis in formula.axes and not operand.operands
            inner += 1.5 / times + 0.1 / busy if can_pack else 1
        elif not is_table(operand) and axis in operand.address.variables:
            inner += 0.1 / busy
    if axis in formula.reduced:
        # Each tile of a product would end in sums across lanes, and could not share its operands as well.
        shares = sum(reuse(each, formula) >= LEAST_REUSE for each in loads(formula.inner)) > 1
        return steps * inner * (1 + shares) + 2 * LATENCY + weight(formula.outer)
    scattered = sum(_is_scattered(each, axis) for each in loads(formula.outer)) if axis else 0
    is_square = axis and transposed_along(formula, axis, min(lanes, LONGEST_SIDE))
    outer = (1 + weight(formula.outer)) / busy + scattered * (0.25 if is_square else 1.5 if formula.steps else 1)
    is_dense = axis is None or axis in may_lead or (isinstance(target, Load) and target.address.coefficient(axis) == 1)
    return steps * inner * bool(formula.steps) + outer + 1.5 * (not is_dense)


def transposed_along(formula: Formula, vector: Axis, side: int) -> Axis | None:
    """The loop along which all that the vectors would gather lies in a row, if squares of this side can serve."""
    operands = loads(formula.outer)
    crossing = [each for each in operands if _is_scattered(each, vector)]
    if not crossing or formula.steps or formula.checks or any(each.operands for each in operands):
        return None
    if not 4 <= side <= vector.length or side * len(formula.outer) > MOST_OPS_IN_A_SQUARE or loops.unrolled(formula):
        return None
    along = (axis for axis in formula.axes if all(each.address.coefficient(axis) == 1 for each in crossing))
    return next((axis for axis in along if axis.length >= side), None)


def _is_scattered(operand: Load, axis: Axis) -> bool:
    if any(axis in axes_of(each) for each in operand.operands):
        return True
    return operand.address.coefficient(axis) not in (0, 1) and not is_table(operand)


def _contiguous_length(formula: Formula, axis: Axis) -> int:
    """Counts the loops that will be merged with it."""
    accesses = loads(formula.parts)
    addresses = [each.address for each in accesses if not is_table(each)]
    length = axis.extent
    for other in reversed(formula.axes if axis in formula.axes else formula.reduced):
        is_alike = all((axis in each.address.variables) == (other in each.address.variables) for each in accesses)
        if other != axis and is_alike and loops.continues(other, axis, length, addresses):
            length *= other.extent
    return typical(length)
