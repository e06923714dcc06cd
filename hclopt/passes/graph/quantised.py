"""Recognises a value that is a byte plus an offset, as a quantised number is once its zero point is taken off."""

from collections.abc import Collection
from typing import NamedTuple

from hclopt.ir.sizes import BYTES
from hclopt.passes.graph import evaluation, products
from hclopt.passes.graph.expressions import Apply, Expression, Literal, Read, arith, convert, parts
from hclopt.passes.graph.indices import Axis

_EXACT_IN_SINGLE = 1 << 24


class Integer(NamedTuple):
    """It is `byte + offset`, in arithmetic of 32 bits, and from `low` to `high` unless its own type has wrapped."""

    byte: Read | None
    is_signed: bool
    offset: Expression
    low: int
    high: int

    @property
    def magnitude(self) -> int:
        return max(-self.low, self.high)


def constant(number: int) -> Literal:
    return evaluation.literal(number, "i32")


def plus(left: Expression, right: Expression, name: str = "addi") -> Expression:
    return left if is_zero(right) else evaluation.of_literals(arith(name, left, right))


def is_zero(value: Expression) -> bool:
    inside = parts([value])
    axes = list({axis for part in inside for index in part.indices for axis in index.variables})
    return all(map(evaluation.can_evaluate, inside)) and not evaluation.evaluate(value, axes).any()


def integer(part: Expression, reduced: Collection[Axis]) -> Integer | None:
    """Only the byte may move with the reduction."""
    if isinstance(part, Literal):
        return _of_literal(part)
    inner = products.opened(part) if part.type != "i8" else part
    if isinstance(inner, Apply) and inner.name in products.CONVERSIONS:
        parsed = _converted(inner, reduced)
    elif isinstance(inner, Apply) and inner.name in ("arith.addi", "arith.subi", "arith.addf", "arith.subf"):
        parsed = _summed(inner, reduced)
    else:
        parsed = None
    if parsed and part.type[0] == "f" and (BYTES[part.type] < 4 or parsed.magnitude > _EXACT_IN_SINGLE):
        return None
    if parsed is None and part.type == "i32" and products.is_steady(part, reduced):
        return Integer(None, True, part, -(1 << 31), (1 << 31) - 1)
    return parsed if part.type != "bf16" else None


def _of_literal(literal: Literal) -> Integer | None:
    number = evaluation.evaluate(literal, ()).item()
    if literal.type in ("i1", "bf16") or not abs(number) < 1 << 31 or number != int(number):
        return None
    return Integer(None, True, constant(int(number)), int(number), int(number))


def _converted(op: Apply, reduced: Collection[Axis]) -> Integer | None:
    (operand,), is_signed = op.operands, op.name not in ("arith.extui", "arith.uitofp")
    if operand.type == "i8":
        low, high = (-128, 127) if is_signed else (0, 255)
        if products.is_steady(operand, reduced):
            return Integer(None, True, convert("extsi" if is_signed else "extui", operand, "i32"), low, high)
        return Integer(operand, is_signed, constant(0), low, high) if isinstance(operand, Read) else None
    if (inner := integer(operand, reduced)) is None:
        return None
    half = 1 << 8 * min(4, BYTES[operand.type]) - 1
    return inner if (-half if is_signed else 0) <= inner.low and inner.high < half else None


def _summed(op: Apply, reduced: Collection[Axis]) -> Integer | None:
    left, right = (integer(each, reduced) for each in op.operands)
    if left is None or right is None:
        return None
    is_sum = op.name.startswith("arith.add")
    if is_sum and right.byte:
        left, right = right, left
    if right.byte:
        return None
    low, high = (right.low, right.high) if is_sum else (-right.high, -right.low)
    offset = plus(left.offset, right.offset, "addi" if is_sum else "subi")
    return left._replace(offset=offset, low=left.low + low, high=left.high + high)
