"""Sums of products of bytes, or of bf16, by instructions that take a word of neighbours in each lane."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from hclopt.ir.sizes import BYTES
from hclopt.kernels.emit import dots
from hclopt.kernels.plan.machine import Machine
from hclopt.passes.graph import evaluation, products, quantised, sizes
from hclopt.passes.graph.expressions import (
    Accumulator,
    Apply,
    Expression,
    Formula,
    Literal,
    Read,
    Tensor,
    Within,
    arith,
    axes_of,
    convert,
    position,
)
from hclopt.passes.graph.indices import ZERO, Axis, number, points, work
from hclopt.passes.graph.quantised import constant, plus

_LEAST_DEPTH, _LEAST_COLUMNS = 3, 4


class _Operand(NamedTuple):
    read: Read
    flips: bool = False
    """Its top bit, which turns a signed byte into an unsigned one that is larger by 128, and back."""
    widening: str = ""
    """The op that makes 16 bits of it."""

    def stored(self, element: Expression) -> Expression:
        element = arith("xori", element, Literal("i8", 128)) if self.flips else element
        return convert(self.widening, element, "i16") if self.widening else element


class Dots:
    """Products that have an operand in common share its copy in words."""

    def __init__(self, machine: Machine, fast_math: bool) -> None:
        self._machine, self._fast_math = machine, fast_math
        self._copies: dict[Hashable, Tensor] = {}

    def rewrite(self, tensor: Tensor) -> None:
        formula = tensor.formula
        if formula is None or (added := products.term(formula)) is None or not self._machine.is_little_endian:
            return
        if added.type[0] == "i" or (self._fast_math and added.type == "f32"):
            tensor.formula = self._of_bytes(tensor, formula, added) or self._of_bf16(tensor, formula, added) or formula

    def _of_bf16(self, tensor: Tensor, formula: Formula, added: Expression) -> Formula | None:
        pair = [products.opened(each) for each in products.factors(added)]
        inner = [each.operands[0] for each in pair if isinstance(each, Apply) and each.name == "arith.extf"]
        reads = [each for each in inner if isinstance(each, Read) and each.type == "bf16"]
        if len(reads) != 2 or dots.BF16 not in self._machine.dots or (depth := _depth(formula, reads, 2)) is None:
            return None
        words = _words(depth, 2)
        left, right = (self._in_words(tensor, _Operand(each), depth, words, 2) for each in reads)
        step = Apply("f32", dots.BF16, operands=(Accumulator("f32", 0), left, right))
        return replace(formula, reduced=_last(formula.reduced, depth, words), steps=(step,))

    def _of_bytes(self, tensor: Tensor, formula: Formula, added: Expression) -> Formula | None:
        product = added.operands[0] if isinstance(added, Apply) and added.name == "arith.extsi" else added
        pair = [each for factor in products.factors(product) if (each := quantised.integer(factor, formula.reduced))]
        # Weights are signed, as the instruction wants its second operand.
        pair.sort(key=lambda each: each.byte is not None and each.byte.tensor.data is not None)
        reads, group = [each.byte for each in pair if each.byte], 4 if dots.BYTES in self._machine.dots else 2
        if len(reads) != 2 or BYTES[product.type] < 4 or (depth := _depth(formula, reads, group)) is None:
            return None
        (left, right), steps = pair, sizes.product(axis.extent for axis in formula.reduced)
        if added.type != "i32" and not sizes.is_at_most(steps * left.magnitude * right.magnitude, (1 << 31) - 1):
            return None
        if group == 4:
            first, second = _Operand(reads[0], left.is_signed), _Operand(reads[1], not right.is_signed)
        else:
            first = _Operand(reads[0], widening="extsi" if left.is_signed else "extui")
            second = _Operand(reads[1], not right.is_signed)
        offsets = plus(left.offset, constant(-128 * first.flips)), plus(right.offset, constant(128 * second.flips))
        start = _offsets_apart(tensor, formula, first, second, first.flips or not left.is_signed, offsets)
        held, words = Accumulator("i32", 0), _words(depth, group)
        a, b = (self._in_words(tensor, each, depth, words, group) for each in (first, second))
        if group == 4:
            step = Apply("i32", dots.BYTES, operands=(held, a, b))
        else:
            step = arith("addi", held, Apply("i32", dots.PAIRS, operands=(a, Apply("i32", dots.WIDEN, operands=(b,)))))
        formula = replace(formula, reduced=_last(formula.reduced, depth, words))
        if added.type == "i32":
            return products.with_sum(formula, plus(formula.starts[0], start), step, held)
        widening, adding = ("sitofp", "addf") if added.type == "f32" else ("extsi", "addi")
        total = arith(adding, formula.starts[0], convert(widening, held, added.type))
        return products.with_sum(formula, start, step, total)

    def _in_words(self, user: Tensor, operand: _Operand, depth: Axis, words: Axis, group: int) -> Read:
        """From a copy that has `depth` as its last dimension, filled up with zeros."""
        read = operand.read
        if (dimension := _dimension(read, depth, group)) is not None:
            own = [Axis(extent) for extent in read.tensor.shape]
            inside, order = [axis.position for axis in own], sorted(range(len(own)), key=lambda n: n == dimension)
            axes, outside = [own[n] for n in order], [read.indices[n] for n in order]
        else:
            axes = sorted(axes_of(read), key=lambda axis: (axis == depth, _first_use(read, axis)))
            inside, outside = list(read.indices), [axis.position for axis in axes]
        alike = {axis: Axis(axis.extent, f"w{n}").position for n, axis in enumerate(axes)}
        shape = tuple(axis.extent for axis in axes)
        key = (read.tensor, shape, *(index.substitute(alike) for index in inside), operand[1:], group)
        if key not in self._copies:
            self._copies[key] = _copy(user, operand.stored(replace(read, indices=tuple(inside))), axes, group)
        copy, place = self._copies[key], outside.pop().substitute({depth: words.position * group})
        if copy.data is not None:
            return Read(copy.type, copy, indices=(*outside, place // group))
        return Read(f"i{8 * group * BYTES[copy.type]}", copy, indices=(*outside, place))


def _depth(formula: Formula, reads: Sequence[Read], group: int) -> Axis | None:
    """The reduced loop along which both operands can lie in words."""
    first, second = map(axes_of, reads)
    columns = max((axis.length for axis in formula.axes if (axis in first) != (axis in second)), default=0)
    if columns < _LEAST_COLUMNS or any(each.operands for each in reads):
        return None
    candidates = [
        axis
        for axis in formula.reduced
        if axis in first & second and axis.length >= _LEAST_DEPTH
        if axis.is_static or sizes.content(axis.extent) % group == 0
        if all(_dimension(each, axis, group) is not None or _is_read_once(each) for each in reads)
    ]
    return max(candidates, key=lambda axis: axis.length, default=None)


def _is_read_once(read: Read) -> bool:
    return work(axes_of(read)) <= sizes.typical(sizes.product(read.tensor.shape))


def _dimension(read: Read, depth: Axis, group: int) -> int | None:
    """Where a copy of the whole tensor would serve, that which the loop walks along."""
    moving = [n for n, index in enumerate(read.indices) if depth in index.variables]
    if len(moving) != 1 or work(axes_of(read)) < sizes.typical(sizes.product(read.tensor.shape)):
        return None
    rest, extent = read.indices[moving[0]] - depth.position, read.tensor.shape[moving[0]]
    is_in_words = depth not in rest.variables and rest % group == ZERO
    is_whole = sizes.content(depth.extent) % group == sizes.content(extent) % group == 0
    return moving[0] if (rest == ZERO and extent == depth.extent) or (is_in_words and is_whole) else None


def _first_use(read: Read, axis: Axis) -> tuple[int, int]:
    return min((n, -index.distance(axis)) for n, index in enumerate(read.indices) if axis in index.variables)


def _words(depth: Axis, group: int) -> Axis:
    return Axis(sizes.divided(depth.extent + (group - 1), group)[0])


def _last(reduced: Sequence[Axis], old: Axis, new: Axis) -> tuple[Axis, ...]:
    """A sum of one word keeps its loop, or it would be no reduction."""
    others = tuple(axis for axis in reduced if axis != old)
    return others if others and new.extent == 1 else (*others, new)


def _copy(user: Tensor, value: Expression, axes: Sequence[Axis], group: int) -> Tensor:
    """A constant is one of words."""
    last = axes[-1]
    filled = Axis(_words(last, group).extent * group)
    formula = Formula(tuple(axes), value).respaced([last], [filled], {last: filled.position})
    if filled.extent != last.extent:
        operands = (formula.value, Literal(value.type, 0))
        formula = replace(formula, value=Within(value.type, last.extent, operands=operands, indices=(filled.position,)))
    shape = tuple(axis.extent for axis in formula.axes)
    if not evaluation.is_constant(formula):
        return Tensor(shape, value.type, formula, origin=user.origin, is_stored=True, is_row_major=True)
    elements = np.broadcast_to(evaluation.evaluate(formula.value, formula.axes), evaluation.shape_of(formula.axes))
    data = np.ascontiguousarray(elements).view(f"i{group * BYTES[value.type]}")
    return Tensor(data.shape, f"i{8 * data.itemsize}", data=data)


def _offsets_apart(
    user: Tensor, formula: Formula, first: _Operand, second: _Operand, is_unsigned: bool, offsets: Sequence[Expression]
) -> Expression:
    """What the sum of (a + p)(b + q) has beyond that of ab: q times the sum of a, and p times that of b + q."""
    p, q = offsets
    total: Expression = constant(0)
    if not quantised.is_zero(q):
        a = convert("extui" if is_unsigned else "extsi", first._replace(widening="").stored(first.read), "i32")
        total = arith("muli", q, _sum(user, formula, a))
    if not quantised.is_zero(p):
        steps = convert("trunci", position(number(points(formula.reduced))), "i32")
        b = _sum(user, formula, convert("extsi", second.stored(second.read), "i32"))
        total = plus(arith("muli", p, plus(b, arith("muli", q, steps))), total)
    return total


def _sum(user: Tensor, formula: Formula, added: Expression) -> Read:
    axes, held = tuple(axis for axis in formula.axes if axis in axes_of(added)), Accumulator("i32", 0)
    sums = Formula(axes, held, formula.reduced, (constant(0),), (arith("addi", held, added),))
    tensor = Tensor(tuple(axis.extent for axis in axes), "i32", sums, origin=user.origin)
    everything = (*axes, *formula.reduced)
    if evaluation.is_constant(sums):
        terms = np.broadcast_to(evaluation.evaluate(added, everything), evaluation.shape_of(everything))
        tensor = Tensor(tensor.shape, "i32", data=np.asarray(terms.sum(tuple(range(len(axes), terms.ndim)), "i4")))
    return Read("i32", tensor, indices=tuple(axis.position for axis in axes))
