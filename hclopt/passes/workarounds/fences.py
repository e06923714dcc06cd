"""A fence passes a value on unchanged, but no upstream folder sees through it."""

from dataclasses import dataclass, field

from hclopt.ir import effects, ops
from hclopt.ir.builder import CAST, Builder
from hclopt.native.bindings import ir
from hclopt.passes import Pass
from hclopt.support.diagnostics import Report

FENCE = "hclopt.fence"
GUARD = "hclopt.guard"
"""Marks an op that is there only for the analysis of one-shot bufferization, and goes straight after it."""


@dataclass(frozen=True)
class DropFences(Pass):
    """Remove the fences that work-around put in the way of upstream's folders."""

    anchor = "any"

    only_tensors: bool = field(default=False, metadata={"help": "Only those that bufferization cannot pass"})

    def run(self, root: ir.Operation, report: Report) -> None:
        for op in marked(root, FENCE):
            if ops.is_tensor(op.result.type) or not self.only_tensors:
                drop(op)


def fence(build: Builder, value: ir.Value, mark: str = FENCE, also_using: ir.Value | None = None) -> ir.Value:
    # With a second operand, the cast itself cannot be folded away.
    operands = [value, value if also_using is None else also_using]
    return build.value(CAST, operands, value.type, **{mark: ir.UnitAttr.get()})


def fence_operand(op: ir.Operation, number: int, mark: str = FENCE) -> None:
    maker = ops.defining_op(op.operands[number])
    if maker is None or mark not in maker.attributes:
        # The region of a vector.mask holds one op only.
        place = op.parent.operation if op.parent.operation.name == "vector.mask" else op
        op.operands[number] = fence(Builder.before(place), op.operands[number], mark)


def may_become_constant(value: ir.Value) -> bool:
    """Whether a folder may get to see it as one, also after inlining."""
    if ops.is_tensor(value.type) and not value.type.has_static_shape:
        return False
    if (maker := ops.defining_op(value)) is not None:
        return maker.name not in effects.LOADS and FENCE not in maker.attributes
    holder = value.owner.owner.operation
    return not (holder.name == "func.func" and ops.is_public(holder) and value.owner == ops.body(holder))


def marked(root: ir.Operation, mark: str) -> list[ir.Operation]:
    return [op for op in ops.walk(root, (CAST,)) if mark in op.attributes]


def drop(fence: ir.Operation) -> None:
    ops.replace(fence, [fence.operands[0]])
