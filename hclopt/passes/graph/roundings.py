"""Under fast-math, shortens the chains in which each result is rounded to a byte or to bf16, and widened again."""

from dataclasses import replace

import numpy as np

from hclopt.passes.graph import evaluation, tables
from hclopt.passes.graph.expressions import Accumulator, Apply, Expression, Literal, arith, axes_of, convert

_ROUNDING = "math.roundeven"
_ARITHMETIC = (
    "arith.addf",
    "arith.subf",
    "arith.mulf",
    "arith.divf",
    "arith.negf",
    "math.exp",
    "math.erf",
    "math.tanh",
)


def shortened(part: Expression) -> Expression:
    if isinstance(part, Apply) and part.type == "bf16" and part.name in _ARITHMETIC:
        return _in_single_precision(part)
    if not isinstance(part, Apply) or part.type != "f32":
        return part
    if part.name == _ROUNDING:
        return _with_reciprocal(part)
    return _without_bytes(part) or part if part.name in ("arith.sitofp", "arith.uitofp") else part


def _operands(part: Expression, *names: str) -> tuple[Expression, ...]:
    return part.operands if isinstance(part, Apply) and part.name in names else ()


def _in_single_precision(op: Apply) -> Expression:
    """Only the last of a chain of ops is rounded. A step of a reduction stays as it is."""
    if any(isinstance(each, Accumulator) or each.type != "bf16" for each in op.operands):
        return op
    return convert("truncf", replace(op, type="f32", operands=tuple(map(_unrounded, op.operands))), "bf16")


def _unrounded(part: Expression) -> Expression:
    wide = _operands(part, "arith.truncf")
    return wide[0] if wide and wide[0].type == "f32" else convert("extf", part, "f32")


def _with_reciprocal(rounding: Apply) -> Expression:
    if not (pair := _operands(rounding.operands[0], "arith.divf")) or not tables.is_table(pair[1]):
        return rounding
    reciprocal = evaluation.of_literals(arith("divf", evaluation.literal(1, "f32"), pair[1]))
    values = abs(evaluation.evaluate(reciprocal, list(axes_of(reciprocal))))
    if not (np.isfinite(values) & (values >= np.finfo("f4").tiny)).all():
        return rounding
    return Apply("f32", _ROUNDING, operands=(arith("mulf", pair[0], reciprocal),))


def _without_bytes(conversion: Apply) -> Expression | None:
    """A whole number that is converted to a byte and back, less a zero point, need not leave the reals."""
    (integer,), offset, is_signed = conversion.operands, 0.0, conversion.name == "arith.sitofp"
    if (
        is_signed
        and (pair := _operands(integer, "arith.subi"))
        and isinstance(pair[1], Literal)
        and integer.type != "i8"
    ):
        integer, offset = pair[0], 0.0 - _number(pair[1])
    if narrow := _operands(integer, "arith.extui"):
        (integer,), is_signed = narrow, False
    elif is_signed and (narrow := _operands(integer, "arith.extsi")):
        (integer,) = narrow
    narrowed = _operands(integer, "arith.fptosi" if is_signed else "arith.fptoui")
    if (
        integer.type != "i8"
        or not narrowed
        or narrowed[0].type != "f32"
        or abs(offset) > 255
        or not _is_whole(narrowed[0])
    ):
        return None
    return arith("addf", narrowed[0], evaluation.literal(offset, "f32"))


def _number(literal: Literal) -> float:
    return float(evaluation.evaluate(literal, ()))


def _is_whole(real: Expression) -> bool:
    if isinstance(real, Literal):
        return _number(real).is_integer()
    pair = _operands(real, "arith.addf", "arith.maximumf", "arith.minimumf")
    return all(map(_is_whole, pair)) if pair else bool(_operands(real, _ROUNDING))
