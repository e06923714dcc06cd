"""Cuts a reduction that is too long for a cache, or for one chain of registers."""

from dataclasses import replace

from hclopt.ir import arithmetic
from hclopt.ir.sizes import BYTES
from hclopt.kernels.plan.machine import Machine
from hclopt.kernels.plan.widths import LEAST_REUSE
from hclopt.passes.graph import costs, evaluation, loops, sizes, tables
from hclopt.passes.graph.expressions import Accumulator, Apply, Formula, Load, Storage, load, loads
from hclopt.passes.graph.indices import Axis, flatten, points, work

_PARTS, _LEAST_PARTED = 16, 8192
# The prefetcher follows so many rows at once, and no longer steps than these bytes.
_STREAMS, _LONGEST_STRIDE = 8, 1024


def depth(formula: Formula, columns: Axis, lanes: int, machine: Machine) -> int:
    """How many steps of the outermost reduced loop make a piece, if the reduction is best done in pieces."""
    across = [each for each in loads(formula.inner) if columns in each.address.variables]
    if len(formula.steps) > 1 or len(across) != 1 or not formula.reduced:
        return 0
    (operand,), (first, *others) = across, formula.reduced
    if not all(axis.is_static for axis in others):
        return 0
    if costs.reuse(operand, formula) >= LEAST_REUSE:
        # A piece of a panel stays in the second cache. A constant's may be larger, since it is fetched ahead.
        row = work(others) * min(columns.length, 4 * lanes) * BYTES[operand.type]
        most = machine.level_2 * 2 if tables.is_table(operand) else machine.level_2 // 2
        is_deep = not first.is_static or first.length * row > most
        return max(1, machine.level_2 // 4 // row) if is_deep and first.length > _STREAMS else 0
    # To walk down a few columns of a wide matrix would defeat the prefetcher.
    stride = operand.address.coefficient(first) or 0
    is_wide = not sizes.is_at_most(stride * BYTES[operand.type], _LONGEST_STRIDE)
    is_large = not sizes.is_at_most(operand.buffer.size * BYTES[operand.type], machine.level_2)
    return _STREAMS if is_wide and is_large and not others and not tables.is_table(operand) else 0


def waiting_place(formula: Formula) -> Load:
    """Where a result lies between two pieces: in the target, or in storage that is laid out like it."""
    target, (start,) = formula.target, formula.starts
    assert isinstance(target, Load)
    if target.type == start.type:
        return target
    axes = sorted(formula.axes, key=lambda axis: -target.address.distance(axis))
    return load(Storage(points(axes), start.type), flatten(axes))


def in_parts(formula: Formula) -> list[Formula]:
    """One long reduction as several, which threads can share, and then that of their results."""
    combined = costs.combined_by(formula, fast_math=True)
    first = formula.reduced[0]
    if (
        combined is None
        or formula.axes
        or work(formula.reduced) < _LEAST_PARTED
        or sizes.content(first.extent) % _PARTS
        or first.extent == _PARTS
    ):
        return [formula]
    (step, _), (start,) = combined, formula.starts
    traits, held = arithmetic.traits(step.name), Accumulator(start.type, 0)
    part, rest = Axis(_PARTS), Axis(sizes.divided(first.extent, _PARTS)[0])
    results = load(Storage(_PARTS, start.type), part.position)
    parted = formula.respaced([first], [rest], {first: part.position * rest.extent + rest.position})
    neutral = start if traits.is_idempotent else evaluation.literal(traits.neutral, start.type)
    return [
        loops.numbered(replace(parted, axes=(part,), starts=(neutral,), value=held, target=results)),
        loops.numbered(
            replace(formula, reduced=(part,), steps=(Apply(start.type, step.name, operands=(held, results)),))
        ),
    ]
