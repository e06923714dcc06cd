"""Sums of products: recognises one, and moves out of it what does not change from step to step."""

from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

from hclopt.passes.graph import evaluation
from hclopt.passes.graph.expressions import (
    Accumulator,
    Apply,
    Expression,
    Formula,
    Read,
    Within,
    arith,
    axes_of,
    convert,
    parts,
    rewriter,
    value_at,
)
from hclopt.passes.graph.indices import Axis

CONVERSIONS = ("arith.extf", "arith.extsi", "arith.extui", "arith.sitofp", "arith.uitofp")
_MOST_PARTS = 16


def term(formula: Formula) -> Expression | None:
    """What each step adds, if the formula is a sum."""
    step = formula.steps[0] if len(formula.steps) == 1 else None
    if not isinstance(step, Apply) or step.name not in ("arith.addf", "arith.addi"):
        return None
    added, held = sorted(step.operands, key=lambda each: isinstance(each, Accumulator))
    is_plain = isinstance(held, Accumulator) and not any(isinstance(part, Accumulator) for part in parts([added]))
    return added if is_plain else None


def factors(product: Expression | None) -> tuple[Expression, ...]:
    """Two, or none."""
    return product.operands if isinstance(product, Apply) and product.name in ("arith.mulf", "arith.muli") else ()


def opened(part: Expression) -> Expression:
    """For a read of a tensor that a few ops compute from others, those ops."""
    while isinstance(part, Read) and not part.operands and (formula := part.tensor.formula):
        is_simple = not (formula.steps or formula.checks or part.tensor.is_stored) and len(formula.parts) <= _MOST_PARTS
        if not is_simple or any(isinstance(each, Within) for each in formula.parts):
            break
        part = value_at(formula, part.indices)
    return part


def is_steady(part: Expression, reduced: Collection[Axis]) -> bool:
    return axes_of(part).isdisjoint(reduced)


def with_sum(formula: Formula, start: Expression, step: Expression, total: Expression) -> Formula:
    """Another accumulation, of which `total` makes what the old one came to."""
    return replace(formula, starts=(start,), steps=(step,), value=value_with(formula, total))


def value_with(formula: Formula, total: Expression) -> Expression:
    return rewriter(lambda part: total if isinstance(part, Accumulator) else part)(formula.value)


def in_single_precision(formula: Formula) -> Formula:
    """A sum of products of 16-bit reals is rounded only once."""
    pair = factors(term(formula))
    if not pair or (narrow := pair[0].type) not in ("f16", "bf16"):
        return formula
    held, (start, *wide) = Accumulator("f32", 0), (convert("extf", each, "f32") for each in (*formula.starts, *pair))
    return with_sum(formula, start, arith("addf", held, arith("mulf", *wide)), convert("truncf", held, narrow))


class Scaled(NamedTuple):
    core: Expression
    scales: tuple[tuple[str, Expression], ...] = ()
    """Each with the op that applies it."""


def unscaled(factor: Expression, reduced: Collection[Axis]) -> Scaled:
    inner = opened(factor)
    if not isinstance(inner, Apply) or inner.name not in ("arith.mulf", "arith.divf"):
        return Scaled(factor)
    rest, scale = inner.operands
    if inner.name == "arith.mulf" and is_steady(rest, reduced):
        rest, scale = scale, rest
    if not is_steady(scale, reduced) or is_steady(rest, reduced):
        return Scaled(factor)
    core, scales = unscaled(rest, reduced)
    return Scaled(core, (*scales, (inner.name.removeprefix("arith."), scale)))


def with_scales_outside(formula: Formula) -> Formula:
    """So no scaled copy of an operand is made, and quantised ones show as integers."""
    pair = [unscaled(each, formula.reduced) for each in factors(term(formula)) if each.type in ("f32", "f64")]
    if not (scales := [scale for each in pair for scale in each.scales]):
        return formula
    held = Accumulator(formula.starts[0].type, 0)
    total: Expression = held
    for name, scale in scales:
        total = arith(name, total, scale)
    step = arith("addf", held, arith("mulf", *(each.core for each in pair)))
    return with_sum(formula, evaluation.literal(0, held.type), step, arith("addf", formula.starts[0], total))
