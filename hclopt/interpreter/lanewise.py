"""Extends what an op does with numbers to poison, and to whole vectors and tensors."""

import functools
from collections.abc import Callable, Sequence

import numpy as np

from hclopt.interpreter.kinds import Kind, Real
from hclopt.interpreter.numbers import forbid
from hclopt.interpreter.op import Behaviour, Op, Reader, meaning
from hclopt.interpreter.types import check_extents
from hclopt.interpreter.values import Array, Lanes, Poison, Shape, Symbol, Value

_NOT_NUMBERS = (Lanes, Poison)
# What a call of numpy costs in steps, however small its arrays.
_OVERHEAD = 12


def lanewise(*names: str) -> Callable[[Reader], Reader]:
    """As `meaning`, for a behaviour that takes and gives numbers: scalars, numpy arrays or symbols."""

    def register(read: Reader) -> Reader:
        meaning(*names, takes_lanes=True)(lambda op: _on_any_operands(op, read(op)))
        return read

    return register


def _on_any_operands(op: Op, compute: Behaviour) -> Behaviour:
    general = of_one_shape(op, lifted(op, compute))

    def on_two(first: Value, second: Value) -> Value:
        are_plain = type(first) is type(second) and (type(first) is float or type(first) is int)
        return compute(first, second) if are_plain else general(first, second)

    return on_two if len(op.operands) == 2 else general


def of_one_shape(op: Op, behaviour: Behaviour) -> Behaviour:
    if len(op.operands) < 2 or all(type_.form != "tensor" for type_ in op.operands):
        return behaviour

    def checked(*operands: Value) -> Value:
        first, *others = (each.shape for each in operands if isinstance(each, Lanes))
        for shape in others:
            check_extents(shape, first)
        return behaviour(*operands)

    return checked


def lifted(op: Op, compute: Behaviour, *kinds: Kind, is_strict: bool = True) -> Behaviour:
    """Poison in an operand makes the results poison, unless `compute` is not strict and sees to that itself.

    `kinds` are those of the results, by default the op's own.
    """
    kinds = kinds or tuple(type_.element for type_ in op.results)
    involved = (*kinds, *(type_.element for type_ in op.operands))
    is_wide = any(isinstance(kind, Real) and kind.width > 64 for kind in involved)

    def apply(*operands: Value) -> Value:
        for operand in operands:
            if isinstance(operand, _NOT_NUMBERS):
                return apply_slowly(operands)
        return compute(*operands)

    def apply_slowly(operands: Sequence[Value]) -> Value:
        arrays = [each for each in operands if isinstance(each, Lanes)]
        if not arrays:
            results = _on_poison(compute, operands, len(kinds)) if is_strict else [compute(*operands)]
        else:
            shape = _common_shape(arrays)
            op.machine.spend(_OVERHEAD)
            if is_wide or not is_strict or (op.machine.is_symbolic and _holds_symbols(operands)):
                op.machine.spend_on(shape, one_by_one=True)
                results = _one_by_one(apply, operands, shape, kinds)
            else:
                op.machine.spend_on(shape, one_by_one=any(each.values.dtype == object for each in arrays))
                results = _at_once(compute, operands, shape, kinds)
        return results if len(kinds) > 1 else results[0]

    return apply


def _common_shape(arrays: list[Lanes]) -> Shape:
    shapes = {each.shape for each in arrays}
    return shapes.pop() if len(shapes) == 1 else np.broadcast_shapes(*shapes)


def _holds_symbols(operands: Sequence[Value]) -> bool:
    return any(
        each.values.dtype == object if isinstance(each, Lanes) else isinstance(each, Symbol) for each in operands
    )


def _on_poison(compute: Behaviour, operands: Sequence[Value], count: int) -> list[Value]:
    if isinstance(compute, Dividing):
        compute.check(*operands)
    return [next(each for each in operands if isinstance(each, Poison))] * count


def _one_by_one(apply: Behaviour, operands: Sequence[Value], shape: Shape, kinds: Sequence[Kind]) -> list[Value]:
    count = int(np.prod(shape))
    columns = [each.broadcast(shape).scalars() if isinstance(each, Lanes) else [each] * count for each in operands]
    rows = [apply(*row) for row in zip(*columns, strict=True)]
    rows = rows if len(kinds) > 1 else [[row] for row in rows]
    return [Lanes.of([row[number] for row in rows], shape, kind.dtype) for number, kind in enumerate(kinds)]


def _at_once(compute: Behaviour, operands: Sequence[Value], shape: Shape, kinds: Sequence[Kind]) -> list[Value]:
    for operand in operands:
        if isinstance(operand, Poison):
            return [
                Lanes.full(shape, poison, kind.dtype)
                for poison, kind in zip(_on_poison(compute, operands, len(kinds)), kinds, strict=True)
            ]
    if isinstance(compute, Dividing):
        compute.check(*operands)
    # From a 0-d array numpy would make scalars of its own types.
    results = compute(*(np.atleast_1d(each.values) if isinstance(each, Lanes) else each for each in operands))
    marks = [each.poison for each in operands if isinstance(each, Lanes) and each.poison is not None]
    results = results if len(kinds) > 1 else [results]
    return [_as_lanes(result, marks, shape, kind) for result, kind in zip(results, kinds, strict=True)]


def _as_lanes(result: Value, marks: list[Array], shape: Shape, kind: Kind) -> Lanes:
    if isinstance(result, Poison):
        return Lanes.full(shape, result, kind.dtype)
    if isinstance(result, Lanes):
        result, marks = result.values, [*marks, result.marks]
    poison = _fitted(functools.reduce(np.maximum, marks), shape) if marks else None
    return Lanes(
        _fitted(np.asarray(result, kind.dtype), shape), poison if poison is not None and poison.any() else None
    )


def _fitted(array: Array, shape: Shape) -> Array:
    if array.shape == shape:
        return array
    return np.broadcast_to(array, shape) if shape else array.reshape(())


class Dividing:
    """Marks a behaviour whose second operand must be neither zero nor poison, whatever the first is."""

    def __init__(self, compute: Behaviour) -> None:
        self._compute = compute

    def __call__(self, dividend: Value, divisor: Value) -> Value:
        forbid(divisor == 0, "divides by zero")
        return self._compute(dividend, divisor)

    def check(self, _: Value, divisor: Value) -> None:
        if isinstance(divisor, Poison):
            divisor.misuse()
        forbid(np.asarray(divisor.defined() == 0) if isinstance(divisor, Lanes) else divisor == 0, "divides by zero")
