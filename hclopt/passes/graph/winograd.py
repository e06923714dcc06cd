"""Winograd's 3x3 convolution: tiles are transformed so that one product stands for several."""

import functools
import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hclopt.ir.sizes import BYTES
from hclopt.kernels.plan.machine import Machine
from hclopt.passes.graph import evaluation, products, sizes
from hclopt.passes.graph.expressions import (
    Accumulator,
    Choice,
    Expression,
    Formula,
    Read,
    Strips,
    Tensor,
    arith,
    axes_of,
    substitution,
)
from hclopt.passes.graph.indices import ZERO, Axis, Index, number, work

Matrix = Sequence[Sequence[float]]


class _Form(NamedTuple):
    """Gives `size` outputs from `size + 2` inputs, by interpolation at 0, 1, -1, (2, -2,) and infinity."""

    size: int
    inputs: Matrix
    weights: Matrix
    outputs: Matrix


_FORMS = (
    _Form(
        4,
        [
            [4, 0, -5, 0, 1, 0],
            [0, -4, -4, 1, 1, 0],
            [0, 4, -4, -1, 1, 0],
            [0, -2, -1, 2, 1, 0],
            [0, 2, -1, -2, 1, 0],
            [0, 4, 0, -5, 0, 1],
        ],
        [[n / 24 for n in row] for row in [[6, 0, 0], [-4, -4, -4], [-4, 4, -4], [1, 2, 4], [1, -2, 4], [0, 0, 24]]],
        [[1, 1, 1, 1, 1, 0], [0, 1, -1, 2, -2, 0], [0, 1, 1, 4, 4, 0], [0, 1, -1, 8, -8, 1]],
    ),
    _Form(
        2,
        [[1, 0, -1, 0], [0, 1, 1, 0], [0, -1, 1, 0], [0, 1, 0, -1]],
        [[1, 0, 0], [0.5, 0.5, 0.5], [0.5, -0.5, 0.5], [0, 0, 1]],
        [[1, 1, 1, 0], [0, 1, -1, -1]],
    ),
)
# With fewer channels the transforms cost more than they save, and with fewer tiles, fetching the larger weights does.
_LEAST_CHANNELS, _LEAST_TILES = 32, 32
_TILES_IN_A_STRIP = 24


class _Convolution(NamedTuple):
    image: Read
    weights: Read
    windows: list[tuple[Axis, Axis]]
    """For rows and for columns: the loop over outputs, and that over the window."""
    channels: Axis
    filters: Axis


def rewrite(tensor: Tensor, machine: Machine) -> None:
    """Gives the tensor a cheaper formula, if it is such a convolution with constant weights."""
    formula = tensor.formula
    if (
        formula is None
        or [each.type for each in formula.starts] != ["f32"]
        or (convolution := _convolution(formula)) is None
    ):
        return
    if min(convolution.channels.length, convolution.filters.length) < _LEAST_CHANNELS:
        return
    # A batch of unknown size may be one.
    spatial = [axis for axis, _ in convolution.windows]
    pixels = work(axis for axis in formula.axes if axis.is_static or axis in spatial) // convolution.filters.length
    for form in _FORMS:
        if (
            all(sizes.content(axis.extent) % form.size == 0 for axis in spatial)
            and pixels // form.size**2 >= _LEAST_TILES
        ):
            tensor.formula = _transformed(tensor, formula, convolution, form, machine)
            return


def _convolution(formula: Formula) -> _Convolution | None:
    if len(formula.reduced) != 3:
        return None
    reads = [each for each in products.factors(products.term(formula)) if isinstance(each, Read) and not each.operands]
    if [each.tensor.data is None for each in reads] not in ([True, False], [False, True]):
        return None
    image, weights = sorted(reads, key=lambda each: each.tensor.data is not None)
    windows = [
        (output, tap)
        for index in image.indices
        for output in formula.axes
        for tap in formula.reduced
        if tap.extent == 3 and index.terms == {output: 1, tap: 1}
        if sum(not other.variables.isdisjoint((output, tap)) for other in image.indices) == 1
    ]
    filters = [axis for axis in formula.axes if axis in axes_of(weights)]
    if len(windows) != 2 or len(filters) != 1 or filters[0] in axes_of(image):
        return None
    if not evaluation.can_evaluate(weights) or not all(axis.is_static for axis in formula.reduced):
        return None
    (channels,) = set(formula.reduced) - {tap for _, tap in windows}
    return _Convolution(image, weights, windows, channels, filters[0])


def _transformed(tensor: Tensor, formula: Formula, convolution: _Convolution, form: _Form, machine: Machine) -> Formula:
    (rows, row_tap), (columns, column_tap) = convolution.windows
    side, span = form.size + 2, range(form.size + 2)
    batch = [axis for axis in formula.axes if axis not in (rows, columns, convolution.filters)]
    a, b, down, across = (
        Axis(side),
        Axis(side),
        *(Axis(sizes.divided(each.extent, form.size)[0]) for each in (rows, columns)),
    )
    tiles = (a, b, *batch, down, across)

    def made(axes: tuple[Axis, ...], formula: Formula) -> Tensor:
        return Tensor(tuple(axis.extent for axis in axes), "f32", formula, origin=tensor.origin)

    def at(source: Tensor, *indices: Index) -> Read:
        return Read("f32", source, indices=indices)

    def pixel(i: int, j: int) -> Read:
        place = {
            rows: down.position * form.size + i,
            columns: across.position * form.size + j,
            row_tap: ZERO,
            column_tap: ZERO,
        }
        return at(convolution.image.tensor, *(index.substitute(place) for index in convolution.image.indices))

    axes = (*tiles, convolution.channels)
    image = made(
        axes,
        Formula(axes, _both_ways(form.inputs, [[pixel(i, j) for j in span] for i in span], a.position, b.position)),
    )

    order = (a, b, convolution.channels, convolution.filters)
    weights = at(_weights(convolution, form, order), *(axis.position for axis in order))

    if _outgrows_cache(image, weights.tensor, machine):
        heights = range(math.ceil(_TILES_IN_A_STRIP / across.length), down.length // 2 + 1)
        if (height := next((n for n in heights if sizes.content(down.extent) % n == 0), heights.start)) in heights:
            image.strips = Strips(tuple(range(2, len(tiles) - 1)), height)

    held, zero = Accumulator("f32", 0), evaluation.literal(0, "f32")
    step = arith("addf", held, arith("mulf", at(image, *(axis.position for axis in axes)), weights))
    axes = (*tiles, convolution.filters)
    summed = made(axes, Formula(axes, held, (convolution.channels,), (zero,), (step,)))

    rest = (
        *(axis.position for axis in batch),
        rows.position // form.size,
        columns.position // form.size,
        convolution.filters.position,
    )
    sums = [[at(summed, number(i), number(j), *rest) for j in span] for i in span]
    value = _both_ways(form.outputs, sums, rows.position % form.size, columns.position % form.size)
    return Formula(formula.axes, products.value_with(formula, arith("addf", formula.starts[0], value)))


def _outgrows_cache(image: Tensor, weights: Tensor, machine: Machine) -> bool:
    """And the weights do not, so that to fetch them for each strip is the lesser evil."""
    tiles, filters = (sizes.typical(sizes.product(each.shape)) * BYTES["f32"] for each in (image, weights))
    return tiles > max(machine.level_2 // 2, 2 * filters) and filters <= machine.level_2 * 2


def _weights(convolution: _Convolution, form: _Form, axes: tuple[Axis, ...]) -> Tensor:
    (_, row_tap), (_, column_tap) = convolution.windows
    order = (row_tap, column_tap, *axes[2:])
    taps = np.broadcast_to(evaluation.evaluate(convolution.weights, order), evaluation.shape_of(order))
    shares = np.einsum("ai,bj->abij", form.weights, form.weights).astype("f4", order="C")
    table = Tensor(shares.shape, "f32", data=shares)

    def term(i: int, j: int) -> Expression:
        share = Read("f32", table, indices=(axes[0].position, axes[1].position, number(i), number(j)))
        return arith("mulf", share, substitution({row_tap: number(i), column_tap: number(j)})(convolution.weights))

    total = functools.reduce(functools.partial(arith, "addf"), itertools.starmap(term, np.ndindex(3, 3)))
    data = np.tensordot(shares, taps)
    return Tensor(data.shape, "f32", data=data, recipe=Formula(axes, total))


def _both_ways(matrix: Matrix, tile: Sequence[Sequence[Expression]], row: Index, column: Index) -> Expression:
    """An element of `matrix @ tile @ matrix.T`."""
    halfway = [[_combination(factors, each) for each in zip(*tile, strict=True)] for factors in matrix]
    choices = [
        Choice("f32", operands=tuple(_combination(f, each) for f in matrix), indices=(column,)) for each in halfway
    ]
    return Choice("f32", operands=tuple(choices), indices=(row,))


def _combination(factors: Sequence[float], values: Sequence[Expression]) -> Expression:
    terms = sorted(((n, value) for n, value in zip(factors, values, strict=True) if n), key=lambda term: term[0] != 1)
    total = terms[0][1]
    for factor, value in terms[1:]:
        scaled = value if abs(factor) == 1 else arith("mulf", value, evaluation.literal(abs(factor), "f32"))
        total = arith("addf" if factor > 0 else "subf", total, scaled)
    return total
