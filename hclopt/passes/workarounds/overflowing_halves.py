"""LLVM takes it that an integer with few significant bits becomes an f16 exactly, though it may be too large."""

from hclopt.ir import ops
from hclopt.ir.builder import Builder, condition_type
from hclopt.ir.inventory import Inventory
from hclopt.ir.retype import element_of, with_element
from hclopt.native.bindings import ir

# The least number that rounds to infinity. It has more significant bits than an f16 holds.
_OVERFLOW = 65520.0


def apply(inventory: Inventory) -> None:
    conversions = inventory.all("arith.sitofp", "arith.uitofp")
    if wide := [op for op in conversions if element_of(op.operands[0].type).width > 16]:
        for op in wide:
            if _gives_halves(op):
                _go_through_singles(op)
        # In every function, since LLVM inlines.
        for op in ops.walk(inventory.root, ("arith.truncf",)):
            if _gives_halves(op) and "roundingmode" not in op.attributes:
                _clamp_operand(op)


def _gives_halves(op: ir.Operation) -> bool:
    return isinstance(element_of(op.result.type), ir.F16Type)


def _go_through_singles(op: ir.Operation) -> None:
    """Nothing is rounded twice: an integer that an f32 cannot hold overflows anyway."""
    build, halves = Builder.before(op), op.result.type
    singles = with_element(halves, ir.F32Type.get())
    ops.replace(op, [build.value("arith.truncf", [build.value(op.name, [op.operands[0]], singles)], halves)])


def _clamp_operand(op: ir.Operation) -> None:
    x = op.operands[0]
    high, low = (f"dense<{n}>" if isinstance(x.type, ir.ShapedType) else n for n in (_OVERFLOW, -_OVERFLOW))
    text = f"""%high = arith.constant {high} : {x.type}
    %low = arith.constant {low} : {x.type}
    %is_above = arith.cmpf ogt, %x, %high : {x.type}
    %capped = arith.select %is_above, %high, %x : {condition_type(x.type)}, {x.type}
    %is_below = arith.cmpf olt, %capped, %low : {x.type}
    %clamped = arith.select %is_below, %low, %capped : {condition_type(x.type)}, {x.type}"""
    (op.operands[0],) = Builder.before(op).snippet(text, {"x": x}, {"clamped": x.type})
