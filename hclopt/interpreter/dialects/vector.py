"""Vectors in registers. `vector_memory.py` has the ops that load and store them."""

import functools
import itertools
import math
from collections.abc import Sequence

import numpy as np

from hclopt.interpreter import bits, printing
from hclopt.interpreter.dialects import arith, vector_memory
from hclopt.interpreter.faults import Undefined
from hclopt.interpreter.kinds import Integer, Real
from hclopt.interpreter.lanewise import lanewise, lifted
from hclopt.interpreter.numbers import truth
from hclopt.interpreter.op import Behaviour, Op, meaning, mixed
from hclopt.interpreter.types import VSCALE
from hclopt.interpreter.values import Lanes, Poison, Value


def _as_result(op: Op, value: Value) -> Value:
    """A scalar or a 0-d vector, as the op's type says."""
    lanes = Lanes.holding(value, op.kind.dtype)
    return lanes.scalar() if op.result.form == "scalar" else lanes.broadcast(op.result.shape)


# Making vectors


@meaning("vector.vscale", takes_lanes=True)
def _vscale(_: Op) -> Behaviour:
    return lambda: VSCALE


@meaning("vector.step")
def _step(op: Op) -> Behaviour:
    return lambda: Lanes(np.arange(op.result.shape[0]).astype(op.kind.dtype))


@meaning("vector.broadcast", "vector.splat")
def _broadcast(op: Op) -> Behaviour:
    return lambda source: Lanes.holding(source, op.kind.dtype).broadcast(op.result.shape)


@meaning("vector.from_elements")
def _from_elements(op: Op) -> Behaviour:
    return lambda *scalars: Lanes.of(scalars, op.result.shape, op.kind.dtype)


@meaning("vector.to_elements")
def _to_elements(_: Op) -> Behaviour:
    return lambda vector: vector.scalars()


@meaning("vector.create_mask")
def _create_mask(op: Op) -> Behaviour:
    return functools.partial(_mask_up_to, op)


@meaning("vector.constant_mask")
def _constant_mask(op: Op) -> Behaviour:
    scalable = op.operation.result.type.scalable_dims or [False]
    ends = [
        end * VSCALE if scales else end for end, scales in zip(op.integers("mask_dim_sizes"), scalable, strict=True)
    ]
    return lambda: _mask_up_to(op, *ends)


def _mask_up_to(op: Op, *ends: Value) -> Lanes:
    def is_before(*numbers: Value) -> Value:
        pairs = zip(numbers[: len(ends)], numbers[len(ends) :], strict=True)
        return truth(functools.reduce(lambda a, b: a & b, (place < end for place, end in pairs)))

    op.machine.spend_on(op.result.shape)
    op.machine.has_clamped_mask |= any(
        type(end) is int and end > n for end, n in zip(ends, op.result.shape, strict=False)
    )
    places = map(Lanes, np.indices(op.result.shape or (1,), sparse=True))
    return lifted(op, is_before)(*places, *ends).reshape(op.result.shape)  # type: ignore[no-any-return]


# Moving lanes


def _position(op: Op, static: list[int], dynamic: Sequence[Value], shape: Sequence[int]) -> tuple[int, ...] | Poison:
    position = mixed(static, dynamic)
    for place, extent in zip(position, shape, strict=False):
        if isinstance(place, Poison):
            return place
        if not 0 <= place < extent:
            return op.poison("whose position is out of range")
    return tuple(map(int, position))


@meaning("vector.extract")
def _extract(op: Op) -> Behaviour:
    static = op.integers("static_position")

    def run(vector: Lanes, *dynamic: Value) -> Value:
        position = _position(op, static, dynamic, vector.shape)
        return _as_result(op, position if isinstance(position, Poison) else vector.part(*position))

    return run


@meaning("vector.insert")
def _insert(op: Op) -> Behaviour:
    static = op.integers("static_position")

    def run(value: Value, vector: Lanes, *dynamic: Value) -> Value:
        position = _position(op, static, dynamic, vector.shape)
        return _as_result(op, position) if isinstance(position, Poison) else vector.replaced((*position, ...), value)

    return run


def _span(start: int, part: int, whole: int) -> slice:
    if start + part > whole:
        raise Undefined(f"is out of range where vscale is {VSCALE}")
    return slice(start, start + part)


@meaning("vector.scalable.extract")
def _scalable_extract(op: Op) -> Behaviour:
    scale = VSCALE if op.operation.result.type.scalable else 1
    return lambda vector: vector.part(_span(op.value("pos") * scale, op.result.shape[0], vector.shape[0]))


@meaning("vector.scalable.insert")
def _scalable_insert(op: Op) -> Behaviour:
    scale = VSCALE if op.operation.operands[0].type.scalable else 1
    return lambda part, vector: vector.replaced(_span(op.value("pos") * scale, part.shape[0], vector.shape[0]), part)


@meaning("vector.extract_strided_slice")
def _extract_strided_slice(op: Op) -> Behaviour:
    spans = [slice(start, start + size) for start, size in zip(op.integers("offsets"), op.result.shape, strict=False)]
    return lambda vector: vector.part(*spans)


@meaning("vector.insert_strided_slice")
def _insert_strided_slice(op: Op) -> Behaviour:
    offsets, shape = op.integers("offsets"), op.operands[0].shape
    sizes = (1,) * (len(offsets) - len(shape)) + shape
    spans = tuple(slice(start, start + size) for start, size in zip(offsets, sizes, strict=True))
    return lambda part, vector: vector.replaced((*spans, ...), part)


@meaning("vector.shape_cast")
def _shape_cast(op: Op) -> Behaviour:
    return lambda vector: vector.reshape(op.result.shape)


@meaning("vector.transpose")
def _transpose(op: Op) -> Behaviour:
    order = op.integers("permutation")
    return lambda vector: vector.transpose(order)


@meaning("vector.shuffle")
def _shuffle(op: Op) -> Behaviour:
    chosen = op.integers("mask")  # -1 is poison, and picks the row that comes last.

    def run(first: Lanes, second: Lanes) -> Lanes:
        gap = op.filled((1, *first.shape[1:]), op.poison("whose mask has -1"))
        parts = [first, second, gap] if -1 in chosen else [first, second]
        return Lanes.joined(parts, lambda arrays: np.concatenate([np.atleast_1d(each) for each in arrays])).part(chosen)

    return run


@meaning("vector.interleave")
def _interleave(op: Op) -> Behaviour:
    return lambda *both: Lanes.joined(both, lambda arrays: np.stack(arrays, -1)).reshape(op.result.shape)


@meaning("vector.deinterleave")
def _deinterleave(_: Op) -> Behaviour:
    return lambda vector: [vector.moved(lambda array: array[..., ::2]), vector.moved(lambda array: array[..., 1::2])]


@meaning("vector.bitcast")
def _bitcast(op: Op) -> Behaviour:
    source = op.operand_kind()
    with_any_nan = lifted(op, lambda x: arith.with_any_nan(op, x, source), source)

    def run(vector: Lanes) -> Lanes:
        op.machine.spend(20 * max(math.prod(vector.shape), math.prod(op.result.shape)))
        return bits.regrouped(with_any_nan(vector), source, op.kind).reshape(op.result.shape)

    return run


# Arithmetic


@lanewise("vector.fma")
def _fma(op: Op) -> Behaviour:
    return op.kind.fused  # type: ignore[no-any-return]


def _how(op: Op) -> str:
    return (op.words("kind") or ["add"])[0]


def _masked_step(op: Op, combine: Behaviour) -> Behaviour:
    """Takes a total, a term and that term's mask, if there is one."""
    choose = arith.selecting(op, op.kind)
    return lambda total, term, mask: combine(total, term) if mask is None else choose(mask, combine(total, term), total)


@meaning("vector.reduction")
def _reduction(op: Op) -> Behaviour:
    how = _how(op)
    combine = arith.combining(op, how, op.kind)

    def run(vector: Lanes, *start: Value) -> Value:
        terms, mask = vector.scalars(), vector_memory.mask_around(op)
        op.machine.spend(3 * len(terms))
        if mask is not None:
            terms = list(itertools.compress(terms, mask.scalars()))
        if not (terms := [*start, *terms]):
            return op.unspecified_if(isinstance(op.kind, Real), arith.neutral(how, op.kind), "of no lanes")
        return functools.reduce(combine, terms)

    return run


@meaning("vector.multi_reduction")
def _multi_reduction(op: Op) -> Behaviour:
    reduced, step = sorted(op.integers("reduction_dims")), _masked_step(op, arith.combining(op, _how(op), op.kind))

    def run(source: Lanes, total: Value) -> Value:
        order = [*reduced, *(d for d in range(len(source.shape)) if d not in reduced)]
        source, mask = source.transpose(order), vector_memory.mask_around(op)
        for point in np.ndindex(source.shape[: len(reduced)]):
            total = step(total, source.part(*point), mask and mask.transpose(order).part(*point))
        return _as_result(op, total)

    return run


@meaning("vector.scan")
def _scan(op: Op) -> Behaviour:
    combine, axis = arith.combining(op, _how(op), op.kind), op.value("reduction_dim")

    def run(source: Lanes, initial: Lanes) -> list[Lanes]:
        rows = source.moved(lambda array: np.moveaxis(array, axis, 0))
        terms = [rows.part(row) for row in range(rows.shape[0])]
        totals = list(itertools.accumulate(terms if op.value("inclusive") else [initial, *terms[:-1]], combine))
        return [Lanes.joined(totals, lambda arrays: np.stack(arrays, axis)), totals[-1]]

    return run


@meaning("vector.outerproduct")
def _outer_product(op: Op) -> Behaviour:
    times = arith.combining(op, "mul", op.kind, is_in_any_order=False)
    step = _masked_step(op, arith.combining(op, _how(op), op.kind))

    # It is said to be fused, but passes make it of contractions and turn it into products and sums.
    fused = lifted(op, lambda a, b, c: arith.reordered(op, op.kind, op.kind.fused(a, b, c), a * b, c))

    def run(left: Lanes, right: Value, *total: Lanes) -> Value:
        column = left.reshape((-1, 1)) if isinstance(right, Lanes) else left
        mask = vector_memory.mask_around(op)
        if not total:
            return op.poison_if(
                mask is not None and mask.defined() == 0, times(column, right), "in a lane that is masked off"
            )
        if isinstance(op.kind, Real) and _how(op) == "add":
            return _masked_step(op, lambda sum_, _: fused(column, right, sum_))(total[0], None, mask)
        return step(total[0], times(column, right), mask)

    return run


@meaning("vector.contract")
def _contract(op: Op) -> Behaviour:
    from hclopt.interpreter.dialects.linalg import Space

    space, kind = Space([each.value for each in op.attribute("indexing_maps")]), op.kind
    kept = [loop for loop in space.loops[2] if loop is not None]
    summed = [loop for loop in range(space.rank) if loop not in kept]
    times, step = arith.combining(op, "mul", kind), _masked_step(op, arith.combining(op, _how(op), kind))
    # Narrower operands are extended first, integers by their sign.
    widen = [
        lifted(op, each.number if isinstance(each, Integer) else lambda x: x, kind)
        for each in map(op.operand_kind, (0, 1))
    ]
    if any(
        isinstance(op.operand_kind(n), Integer) != isinstance(kind, Integer) or op.operand_kind(n).width > kind.width
        for n in (0, 1)
    ):
        raise NotImplementedError("operands that are wider than the result, or of another kind")

    def run(left: Lanes, right: Lanes, total: Value) -> Value:
        extents = space.extents([type_.shape for type_ in op.operands])
        grid = dict(zip(kept, np.indices([extents[loop] for loop in kept], sparse=True), strict=True))
        factors, mask = (widen[0](left), widen[1](right)), vector_memory.mask_around(op)
        for rest in np.ndindex(*(extents[loop] for loop in summed)):
            point = [(grid | dict(zip(summed, rest, strict=True)))[loop] for loop in range(space.rank)]
            product = times(*(factor.part(*space.index(n, point)) for n, factor in enumerate(factors)))
            total = step(total, product, mask and mask.part(*point))
        return _as_result(op, total)

    return run


@meaning("vector.mask")
def _mask(op: Op) -> Behaviour:
    body = op.region()

    def run(mask: Lanes, *otherwise: Lanes) -> list[Value]:
        op.machine.mask = mask
        results = body()
        if not otherwise:
            return results
        return [arith.selecting(op, op.kind)(op.machine.mask, results[0], otherwise[0])]

    return run


@meaning("vector.print")
def _print(op: Op) -> Behaviour:
    ending = printing.PUNCTUATION[(op.words("punctuation") or ["newline"])[0]]

    def run(*source: Value) -> None:
        if op.has("stringLiteral"):
            printing.text(op.machine, op.value("stringLiteral"))
            return
        if source and isinstance(source[0], Lanes):
            printing.vector(op.machine, source[0], op.operand_kind())
        elif source:
            printing.number(op.machine, source[0], op.operand_kind(), op.operand_kind().name == "index")
        printing.text(op.machine, ending)

    return run
