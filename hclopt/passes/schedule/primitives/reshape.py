"""Gives an array another shape, with its elements in the same row-major order."""

import math
from collections.abc import Sequence

from hclopt.native.bindings import ir
from hclopt.passes.schedule.indices import constant, delinearize
from hclopt.passes.schedule.relayout import relayout
from hclopt.passes.schedule.step import Step


def apply(step: Step) -> None:
    old, new = step.array().type, step.op.result.type
    if not isinstance(new, ir.MemRefType) or not new.has_static_shape or math.prod(new.shape) != math.prod(old.shape):
        raise step.refusal(f"{new} does not have the {math.prod(old.shape)} elements of {old}")

    def move(indices: Sequence[ir.AffineExpr]) -> list[ir.AffineExpr]:
        position = constant(0)
        for dimension, index in enumerate(indices):
            position += index * math.prod(old.shape[dimension + 1 :])
        return delinearize(position, new.shape)

    relayout(step, new.shape, move)
