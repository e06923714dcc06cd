"""Computes on constants with numpy. Unless told otherwise, only with ops that give the very bits of compiled code."""

import itertools
import math
import operator
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from hclopt.analysis.linear import Axis, Linear, dot, number, points, row_major
from hclopt.ir import predicates
from hclopt.ir.constants import Array
from hclopt.ir.sizes import BYTES
from hclopt.passes.graph import expressions
from hclopt.passes.graph.expressions import (
    Accumulator,
    Apply,
    Expression,
    Formula,
    Literal,
    Load,
    Position,
    Read,
    Tensor,
    Within,
)

# A constant may grow this large by being computed. Beyond that, computing it at each call saves memory traffic.
_SMALL = 1 << 17
_MOST_STEPS, _MOST_WORK = 4096, 1 << 26

_EXACT: dict[str, Callable[..., Any]] = {
    **{f"arith.{name}{kind}": getattr(operator, name) for name in ("add", "sub", "mul") for kind in "fi"},
    "arith.divf": operator.truediv,
    "arith.negf": operator.neg,
    "arith.andi": operator.and_,
    "arith.ori": operator.or_,
    "arith.xori": operator.xor,
    "arith.select": np.where,
    "math.sqrt": np.sqrt,
    "math.rsqrt": lambda x: np.reciprocal(np.sqrt(x)),
    "math.absf": np.abs,
    **dict.fromkeys(("arith.extf", "arith.truncf", "arith.extsi", "arith.sitofp", "arith.trunci"), np.asarray),
    **dict.fromkeys(("arith.extui", "arith.uitofp"), lambda x: _unsigned(x)),
}
_APPROXIMATE: dict[str, Callable[..., Any]] = {
    **{f"math.{name}": getattr(np, name) for name in ("sin", "cos", "exp", "log", "tanh")},
    "math.powf": np.power,
}
_ON_BOOLEANS = ("arith.andi", "arith.ori", "arith.xori", "arith.select", "arith.extui", "arith.uitofp")


def dtype(type_: str) -> np.dtype[Any]:
    """A bf16 is kept as its bits."""
    return np.dtype({"i1": "?", "bf16": "u2"}.get(type_, f"{type_[0]}{BYTES[type_]}"))


def literal(number: Any, type_: str) -> Literal:
    if type_ == "bf16":
        return Literal(type_, int(np.array(number, "f4").view("u4")) >> 16)
    return Literal(type_, int(_unsigned(np.array(number).astype(dtype(type_)))))


def _unsigned(values: Array) -> Array:
    return values.view(f"u{values.itemsize}")


def can_evaluate(part: Expression, approximately: bool = False) -> bool:
    """Of this one part, given its operands."""
    if isinstance(part, Apply):
        types = {part.type, *(operand.type for operand in part.operands)}
        if "bf16" in types or "rounds" in part.modifiers.flags:
            return False
        if part.name in ("arith.cmpi", "arith.cmpf"):
            return part.operands[0].type != "i1" and _predicate(part).relation is not None
        is_known = part.name in _EXACT or (approximately and part.name in _APPROXIMATE)
        return is_known and ("i1" not in types or part.name in _ON_BOOLEANS)
    if isinstance(part, Read):
        return part.tensor.data is not None and not part.operands
    if isinstance(part, Load):
        return part.buffer.contents is not None and not part.operands
    return isinstance(part, Literal | Position | Within | Accumulator)


def _predicate(comparison: Apply) -> predicates.Predicate:
    return predicates.decode(comparison.name, comparison.modifiers.predicate or 0)


def folded(tensor: Tensor, approximately: bool) -> Tensor:
    """A constant in place of a tensor that is computed from constants, where that is worth it."""
    formula = tensor.formula
    if formula is None or expressions.is_view(tensor) or not all(can_evaluate(p, approximately) for p in formula.parts):
        return tensor
    sizes = [math.prod(part.tensor.shape) for part in formula.parts if isinstance(part, Read)]
    size, steps = points(formula.axes), points(formula.reduced)
    if size > max(_SMALL, sum(sizes)) or steps > _MOST_STEPS or (formula.steps and size * steps > _MOST_WORK):
        return tensor
    if not all(evaluate(check.condition, formula.axes).all() for check in formula.checks):
        return tensor
    values = np.ascontiguousarray(np.broadcast_to(_result(formula), tensor.shape)).reshape(tensor.shape)
    bits = _unsigned(values)
    if bits.min() == bits.max():
        return Tensor(
            tensor.shape,
            tensor.type,
            Formula(formula.axes, Literal(tensor.type, int(bits.min()))),
            origin=tensor.origin,
        )
    return Tensor(tensor.shape, tensor.type, data=values)


def _result(formula: Formula) -> Array:
    held = [evaluate(start, formula.axes) for start in formula.starts]
    for point in itertools.product(*(range(axis.extent) for axis in formula.reduced)):
        fixed = {axis: number(n) for axis, n in zip(formula.reduced, point, strict=True)}
        held = [evaluate(step, formula.axes, held, fixed) for step in formula.steps]
    return evaluate(formula.value, formula.axes, held)


def evaluate(
    expression: Expression, axes: Sequence[Axis], held: Sequence[Array] = (), fixed: Mapping[Axis, Linear] | None = None
) -> Array:
    """An array with a dimension for each axis, which has length 1 where the axis does not matter."""
    values: dict[Expression, Any] = {}
    for part in expressions.parts([expression]):
        operands = [values[operand] for operand in part.operands]
        indices = [index.substitute(fixed) for index in part.indices] if fixed else part.indices
        if isinstance(part, Literal):
            value: Any = np.array(part.bits, f"u{BYTES[part.type]}").view(dtype(part.type))
        elif isinstance(part, Accumulator):
            value = held[part.number]
        elif isinstance(part, Read) and part.tensor.data is not None:
            value = _fetch(part.tensor.data, dot(indices, row_major(part.tensor.shape)), axes)
        elif isinstance(part, Load) and part.buffer.contents:
            value = _fetch(part.buffer.contents(), indices[0], axes)
        elif isinstance(part, Within):
            place = _numbers(indices[0], axes)
            value = np.where((place >= 0) & (place < part.extent), *operands)
        elif isinstance(part, Apply):
            with np.errstate(all="ignore"):
                value = np.asarray(_apply(part, operands)).astype(dtype(part.type), copy=False)
        else:
            value = _numbers(indices[0], axes)
        values[part] = value
    result: Array = values[expression]
    return result.reshape((1,) * (len(axes) - result.ndim) + result.shape)


def _apply(op: Apply, operands: list[Any]) -> Any:
    if op.modifiers.predicate is None:
        return (_EXACT.get(op.name) or _APPROXIMATE[op.name])(*operands)
    predicate = _predicate(op)
    holds = getattr(operator, predicate.relation or "")
    if op.name == "arith.cmpi":
        return holds(*(map(_unsigned, operands) if predicate.is_unsigned else operands))
    return np.where(np.isnan(operands[0]) | np.isnan(operands[1]), predicate.holds_for_nan, holds(*operands))


def _numbers(index: Linear, axes: Sequence[Axis]) -> Any:
    total = np.array(index.constant, "i8")
    for term, factor in index.terms.items():
        if isinstance(term, str):
            total = (
                total
                + np.arange(axes[axes.index(term)].extent).reshape([-1 if a == term else 1 for a in axes]) * factor
            )
        else:
            total = total + _numbers(term.dividend, axes) // term.divisor * factor
    return np.asarray(total)


def _fetch(data: Array, address: Linear, axes: Sequence[Axis]) -> Array:
    flat = data.reshape(-1)
    # An address that a `Within` rules out may lie anywhere.
    if address.floors or not address.is_within(0, flat.size):
        return np.asarray(flat.take(_numbers(address, axes), mode="clip"))
    shape = [axis.extent if axis in address.terms else 1 for axis in axes]
    strides = [address.terms.get(axis, 0) * flat.strides[0] for axis in axes]
    return np.lib.stride_tricks.as_strided(flat[address.constant :], shape, strides, writeable=False)
