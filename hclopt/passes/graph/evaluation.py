"""Computes on constants with numpy. Unless told otherwise, only with ops that give the very bits of compiled code."""

import itertools
import operator
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from hclopt.ir import predicates
from hclopt.ir.constants import Array
from hclopt.ir.sizes import BYTES
from hclopt.passes.graph import expressions, sizes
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
from hclopt.passes.graph.indices import Axis, Index, dot, number, row_major, work

# A constant may grow this large by being computed. Beyond that, computing it at each call saves memory traffic.
_SMALL = 1 << 17
_LEAST_KEPT_NARROW = 513
"""A constant of so many bytes or half-words is widened only in registers."""
_MOST_DECODING_PARTS = 16
_DECODING = ("extf", "extsi", "extui", "sitofp", "uitofp", "truncf", "trunci", "addi", "subi", "addf", "subf", "mulf")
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
    "math.roundeven": np.rint,
    "arith.maximumf": lambda x, y: np.where(x == y, np.where(np.signbit(x), y, x), np.maximum(x, y)),
    "arith.minimumf": lambda x, y: np.where(x == y, np.where(np.signbit(x), x, y), np.minimum(x, y)),
    "arith.fptosi": lambda x: x.astype("i8"),
    **dict.fromkeys(("arith.extf", "arith.truncf", "arith.extsi", "arith.sitofp", "arith.trunci"), np.asarray),
    **dict.fromkeys(("arith.extui", "arith.uitofp"), lambda x: _unsigned(x)),
}
_APPROXIMATE: dict[str, Callable[..., Any]] = {
    **{f"math.{name}": getattr(np, name) for name in ("sin", "cos", "exp", "log", "tanh")},
    "math.powf": np.float_power,
}
_ON_BOOLEANS = ("arith.andi", "arith.ori", "arith.xori", "arith.select", "arith.extui", "arith.uitofp")


def dtype(type_: str) -> np.dtype[Any]:
    """A bf16 is kept as its bits."""
    return np.dtype({"i1": "?", "bf16": "u2"}.get(type_, f"{type_[0]}{BYTES[type_]}"))


def literal(number: Any, type_: str) -> Literal:
    if type_ == "bf16":
        return Literal(type_, int(np.array(number, "f4").view("u4")) >> 16)
    return Literal(type_, int(_unsigned(np.array(number).astype(dtype(type_)))))


def shape_of(axes: Sequence[Axis]) -> list[int]:
    return [sizes.static(axis.extent) for axis in axes]


def of_literals(part: Expression) -> Expression:
    """A literal in its place, if it is an op on literals."""
    if isinstance(part, Apply) and all(isinstance(each, Literal) for each in part.operands) and can_evaluate(part):
        return Literal(part.type, int(_unsigned(evaluate(part, ()))))
    return part


def _unsigned(values: Array) -> Array:
    return values.view(f"u{values.itemsize}")


def can_evaluate(part: Expression, approximately: bool = False) -> bool:
    """Of this one part, given its operands."""
    if isinstance(part, Apply):
        types = {part.type, *(operand.type for operand in part.operands)}
        if part.name == "arith.extf":
            return True
        if "bf16" in types or "rounds" in part.modifiers.flags:
            return False
        if part.name in ("arith.cmpi", "arith.cmpf"):
            return part.operands[0].type != "i1" and _predicate(part).relation is not None
        is_known = part.name in _EXACT or (approximately and part.name in _APPROXIMATE)
        return is_known and ("i1" not in types or part.name in _ON_BOOLEANS)
    if not all(index.is_static for index in part.indices):
        return False
    if isinstance(part, Within):
        return isinstance(part.extent, int)
    if isinstance(part, Read):
        return part.tensor.data is not None and not part.operands
    if isinstance(part, Load):
        return part.buffer.contents is not None and not part.operands
    return isinstance(part, Literal | Position | Accumulator)


def _predicate(comparison: Apply) -> predicates.Predicate:
    return predicates.decode(comparison.name, comparison.modifiers.predicate or 0)


def folded(tensor: Tensor, approximately: bool) -> Tensor:
    """A constant in place of a tensor that is computed from constants, where that is worth it."""
    formula = tensor.formula
    if formula is None or expressions.is_view(tensor):
        return tensor
    if _is_decoding(tensor, formula):
        tensor.is_decoding = True
        return tensor
    if not is_constant(formula, approximately):
        return tensor
    read = sum(
        part.tensor.data.size for part in formula.parts if isinstance(part, Read) and part.tensor.data is not None
    )
    size, steps = work(formula.axes), work(formula.reduced)
    if size > max(_SMALL, read) or steps > _MOST_STEPS or (formula.steps and size * steps > _MOST_WORK):
        return tensor
    if not all(evaluate(check.condition, formula.axes).all() for check in formula.checks):
        return tensor
    return computed(tensor, formula)


def is_constant(formula: Formula, approximately: bool = False) -> bool:
    is_static = all(axis.is_static for axis in (*formula.axes, *formula.reduced))
    return is_static and all(can_evaluate(part, approximately) for part in formula.parts)


def computed(tensor: Tensor, formula: Formula) -> Tensor:
    shape = shape_of(formula.axes)
    values = np.ascontiguousarray(np.broadcast_to(_result(formula), shape)).reshape(shape)
    bits = _unsigned(values)
    if bits.min() == bits.max():
        return Tensor(
            tensor.shape,
            tensor.type,
            Formula(formula.axes, Literal(tensor.type, int(bits.min()))),
            origin=tensor.origin,
        )
    return Tensor(tensor.shape, tensor.type, data=values)


def is_large_and_narrow(type_: str, size: sizes.Size, than: str) -> bool:
    return type_ != "i1" and BYTES[type_] < min(4, BYTES[than]) and sizes.typical(size) >= _LEAST_KEPT_NARROW


def _is_decoding(tensor: Tensor, formula: Formula) -> bool:
    if formula.steps or formula.checks or len(parts := formula.parts) > _MOST_DECODING_PARTS:
        return False
    read = [
        part.tensor for part in parts if isinstance(part, Read) and not part.operands and part.tensor.data is not None
    ]
    simple = [p for p in parts if isinstance(p, Literal) or (isinstance(p, Apply) and p.name[6:] in _DECODING)]
    is_narrow = any(is_large_and_narrow(each.type, sizes.product(each.shape), tensor.type) for each in read)
    return is_narrow and len(read) + len(simple) == len(parts)


def _result(formula: Formula) -> Array:
    held = [evaluate(start, formula.axes) for start in formula.starts]
    for point in itertools.product(*map(range, shape_of(formula.reduced))):
        fixed = {axis: number(n) for axis, n in zip(formula.reduced, point, strict=True)}
        held = [evaluate(step, formula.axes, held, fixed) for step in formula.steps]
    return evaluate(formula.value, formula.axes, held)


def evaluate(
    expression: Expression, axes: Sequence[Axis], held: Sequence[Array] = (), fixed: Mapping[Axis, Index] | None = None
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
            value = np.where((place >= 0) & (place < sizes.static(part.extent)), *operands)
        elif isinstance(part, Apply):
            with np.errstate(all="ignore"):
                value = np.asarray(_apply(part, operands)).astype(dtype(part.type), copy=False)
        else:
            value = _numbers(indices[0], axes)
        values[part] = value
    result: Array = values[expression]
    return result.reshape((1,) * (len(axes) - result.ndim) + result.shape)


def _apply(op: Apply, operands: list[Any]) -> Any:
    if op.operands[0].type == "bf16":
        return (np.asarray(operands[0], "u4") << 16).view("f4")
    if op.modifiers.predicate is None:
        return (_EXACT.get(op.name) or _APPROXIMATE[op.name])(*operands)
    predicate = _predicate(op)
    holds = getattr(operator, predicate.relation or "")
    if op.name == "arith.cmpi":
        return holds(*(map(_unsigned, operands) if predicate.is_unsigned else operands))
    return np.where(np.isnan(operands[0]) | np.isnan(operands[1]), predicate.holds_for_nan, holds(*operands))


def _numbers(index: Index, axes: Sequence[Axis]) -> Any:
    total = np.array(index.constant, "i8")
    for term, factor in index.terms.items():
        if isinstance(term, Axis):
            values = np.arange(term.length).reshape([-1 if axis == term else 1 for axis in axes])
        else:
            values = _numbers(term.dividend, axes) // sizes.static(term.divisor)
        total = total + values * sizes.static(factor)
    return np.asarray(total)


def _fetch(data: Array, address: Index, axes: Sequence[Axis]) -> Array:
    flat = data.reshape(-1)
    # An address that a `Within` rules out may lie anywhere.
    if address.floors or not address.is_within(0, flat.size):
        return np.asarray(flat.take(_numbers(address, axes), mode="clip"))
    shape = [axis.length if axis in address.terms else 1 for axis in axes]
    strides = [sizes.static(address.terms.get(axis, 0)) * flat.strides[0] for axis in axes]
    return np.lib.stride_tricks.as_strided(flat[sizes.static(address.constant) :], shape, strides, writeable=False)
