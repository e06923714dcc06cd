from dataclasses import dataclass

from hclopt.ir import arithmetic, effects, ops
from hclopt.ir.inventory import find
from hclopt.native.bindings import ir
from hclopt.passes import OPTIMIZED, Pass
from hclopt.passes.optimize.carrying import ALL_LOOPS, BRANCHES
from hclopt.support.diagnostics import Report

# A reshape reads its shape from memory, and an assumed alignment may hold only where the loop runs.
_DESCRIBE_BUFFERS = {*effects.VIEWS, "memref.get_global", "memref.extract_strided_metadata"} - {
    "memref.reshape",
    "memref.assume_alignment",
}


@dataclass(frozen=True)
class HoistInvariants(Pass):
    """Move arithmetic and views out of the loops that they do not depend on, unless they could trap.

    Upstream's loop-invariant-code-motion also moves a remainder out of a loop that is empty when the divisor is zero.
    """

    def run(self, root: ir.Operation, report: Report) -> None:
        for function in find(root, ("func.func",)):
            if OPTIMIZED not in function.attributes:
                hoist_all(function)


def hoist_all(function: ir.Operation) -> None:
    # Inner loops go first, so that an op can leave several.
    for loop in reversed(ops.walk(function, ALL_LOOPS)):
        hoist_from(loop)


def hoist_from(loop: ir.Operation) -> None:
    varying: set[ir.Value] = set()

    def visit(holder: ir.Operation) -> None:
        for block in ops.blocks(holder):
            varying.update(block.arguments)
            for op in ops.ops_in(block):
                if op.name in BRANCHES:
                    visit(op)
                # What is under a condition may be costly and seldom needed.
                if (holder == loop or _is_cheap(op)) and is_speculatable(op) and varying.isdisjoint(op.operands):
                    op.move_before(loop)
                else:
                    varying.update(op.results)

    visit(loop)


def _is_cheap(op: ir.Operation) -> bool:
    return not op.name.startswith(("math.", "memref.")) or op.name == "memref.dim"


def is_outside(holder: ir.Operation, value: ir.Value) -> bool:
    maker = ops.defining_op(value)
    parent = value.owner.owner.operation if maker is None else maker.parent.operation
    return all(each != holder for each in (parent, *ops.ancestors(parent)))


def is_speculatable(op: ir.Operation) -> bool:
    """Whether the op may run where the program would not have run it."""
    name = op.name
    if name.startswith(("arith.", "math.", "index.")):
        return not arithmetic.traits(name).may_trap or (name != "math.ipowi" and _is_positive(op.operands[1]))
    if name in ("affine.apply", "affine.min", "affine.max"):
        return not any(map(_divides_by_variable, op.attributes["map"].value.results))
    if name == "memref.dim":
        return isinstance(op.operands[0].type, ir.MemRefType) and ops.constant_integer(op.operands[1]) is not None
    return name in _DESCRIBE_BUFFERS


def _is_positive(value: ir.Value) -> bool:
    maker = ops.defining_op(value)
    constant = maker.attributes["value"] if maker is not None and maker.name == "arith.constant" else None
    return isinstance(constant, ir.IntegerAttr) and getattr(value.type, "width", 64) <= 64 and int(constant.value) > 0


def _divides_by_variable(expression: ir.AffineExpr) -> bool:
    expression = expression.maybe_downcast()
    if not isinstance(expression, ir.AffineBinaryExpr):
        return False
    if not isinstance(expression, ir.AffineAddExpr | ir.AffineMulExpr):
        divisor = expression.rhs.maybe_downcast()
        if not isinstance(divisor, ir.AffineConstantExpr) or divisor.value < 1:
            return True
    return _divides_by_variable(expression.lhs) or _divides_by_variable(expression.rhs)
