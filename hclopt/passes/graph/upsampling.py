"""A convolution of an image that has zeros between its pixels, which is how a transposed one is exported.

Each phase of the output takes only the taps that meet a pixel, so it becomes a plain convolution with more filters.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from hclopt.passes.graph import evaluation, products, sizes
from hclopt.passes.graph.expressions import (
    Accumulator,
    Expression,
    Formula,
    Literal,
    Read,
    Spread,
    Tensor,
    Within,
    arith,
    axes_of,
    element,
    rewriter,
    substitution,
)
from hclopt.passes.graph.indices import Axis, Index
from hclopt.passes.graph.sizes import Size


class _Direction(NamedTuple):
    """One in which the pixels are `step` apart."""

    output: Axis
    tap: Axis
    step: int
    pixels: Axis
    phases: Axis
    skipped: int
    """How many phases of the first pixel lie before the output."""
    taps: Axis
    """Those of one phase."""
    first: int
    """The pixel that the first tap of the first phase meets."""


def rewrite(tensor: Tensor) -> None:
    formula = tensor.formula
    pair = products.factors(products.term(formula)) if formula else ()
    image = next((each for each in pair if isinstance(each, Read) and each.tensor.spread and not each.operands), None)
    if formula is None or image is None or (spread := image.tensor.spread) is None:
        return
    weights = pair[pair[0] is image]
    if (directions := _directions(formula, image, spread, weights)) is None:
        return
    own = {each.output: [each.pixels, each.phases] for each in directions.values()}
    own |= {each.tap: [each.taps] for each in directions.values()}
    axes, reduced = (
        tuple(new for axis in each for new in own.get(axis, [axis])) for each in (formula.axes, formula.reduced)
    )
    held = Accumulator(tensor.type, 0)
    factors = _pixel(tensor, image, spread, directions), _weight(tensor, weights, list(directions.values()))
    step = arith("addf", held, arith("mulf", *factors))
    reduced = tuple(axis for axis in reduced if axis.extent != 1) or reduced[:1]
    sums = _made(tensor, Formula(axes, held, reduced, (evaluation.literal(0, tensor.type),), (step,)))
    sums.is_stored = any(
        each.skipped or each.pixels.extent * each.step != each.output.extent for each in directions.values()
    )
    places = {axis: axis.position for axis in axes}
    for each in directions.values():
        shifted = each.output.position + each.skipped
        places |= {each.pixels: shifted // each.step, each.phases: shifted % each.step}
    total = Read(tensor.type, sums, indices=tuple(places.values()))
    tensor.formula = Formula(formula.axes, arith("addf", formula.starts[0], total))


def _directions(formula: Formula, image: Read, spread: Spread, weights: Expression) -> dict[int, _Direction] | None:
    is_zero = isinstance(spread.filler, Literal) and not spread.filler.bits
    if not is_zero or not isinstance(formula.value, Accumulator) or image.type not in ("f32", "f64"):
        return None
    directions = {}
    for n in (n for n, step in enumerate(spread.steps) if step > 1):
        index, step = image.indices[n] - spread.corner[n], spread.steps[n]
        output, tap = ([axis for axis in each if axis in index.variables] for each in (formula.axes, formula.reduced))
        if len(output) != 1 or len(tap) != 1 or index.terms != {output[0]: 1, tap[0]: 1} or not tap[0].is_static:
            return None
        is_alone = sum(not other.variables.isdisjoint(index.variables) for other in image.indices) == 1
        if not is_alone or output[0] in axes_of(weights) or not isinstance(index.constant, int):
            return None
        first, skipped = divmod(index.constant + step - 1, step)
        steps, rest = sizes.divided(output[0].extent + skipped + step - 1, step)
        if not isinstance(rest, int):
            return None
        directions[n] = _Direction(
            output[0], tap[0], step, Axis(steps), Axis(step), skipped, Axis(-(-tap[0].length // step)), first
        )
    # The padding has to be cut in an order that is known now.
    for offset, length, room in zip(*_frame(image, spread, directions), strict=True):
        if not (sizes.is_at_most(0, offset) and sizes.is_at_most(offset + length, room)):
            return None
    return directions


def _frame(
    image: Read, spread: Spread, directions: Mapping[int, _Direction]
) -> tuple[list[Size], Sequence[Size], list[Size]]:
    """Where the pixels begin in an image with zeros only around them, their shape, and its."""
    corner, shape = list(spread.corner), list(image.tensor.shape)
    for n, each in directions.items():
        corner[n] = max(0, -each.first)
        reach = each.pixels.extent + each.taps.extent - 1 + each.first
        shape[n] = corner[n] + sizes.ceiling([reach, spread.piece.shape[n]])
    return corner, spread.piece.shape, shape


def _pixel(user: Tensor, image: Read, spread: Spread, directions: Mapping[int, _Direction]) -> Read:
    corner, lengths, shape = _frame(image, spread, directions)
    axes = tuple(map(Axis, shape))
    places = [axis.position - offset for axis, offset in zip(axes, corner, strict=True)]
    padded = _made(user, Formula(axes, _or_zero(element(spread.piece, places), places, lengths)))
    padded.pieces = ((spread.piece, tuple(corner)),)
    indices = list(image.indices)
    for n, each in directions.items():
        indices[n] = each.pixels.position + each.taps.position + each.first + corner[n]
    return Read(image.type, padded, indices=tuple(indices))


def _weight(user: Tensor, weights: Expression, directions: Sequence[_Direction]) -> Expression:
    taps = {each.tap: each.taps.position * each.step - each.phases.position + (each.step - 1) for each in directions}
    if any(each.tap.length % each.step for each in directions):
        longer = {each.tap: Axis(each.taps.extent * each.step) for each in directions}
        old = sorted(axes_of(weights) | set(longer))
        value = rewriter(substitution({tap: axis.position for tap, axis in longer.items()}))(weights)
        value = _or_zero(value, [axis.position for axis in longer.values()], [tap.extent for tap in longer])
        formula = Formula(tuple(longer.get(axis, axis) for axis in old), value)
        filled = (
            evaluation.computed(_made(user, formula), formula)
            if evaluation.is_constant(formula)
            else _made(user, formula)
        )
        weights = element(filled, [axis.position for axis in old])
    return rewriter(substitution(taps))(weights)


def _or_zero(value: Expression, places: Sequence[Index], lengths: Sequence[Size]) -> Expression:
    for place, length in zip(places, lengths, strict=True):
        if not place.is_within(0, length):
            value = Within(value.type, length, operands=(value, Literal(value.type, 0)), indices=(place,))
    return value


def _made(user: Tensor, formula: Formula) -> Tensor:
    return Tensor(tuple(axis.extent for axis in formula.axes), formula.value.type, formula, origin=user.origin)
