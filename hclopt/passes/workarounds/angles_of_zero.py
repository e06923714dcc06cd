"""math.atan2 of two constant zeros is folded to NaN. With 1 or -1 for the second, it is the right zero or pi."""

from hclopt.ir import effects, ops
from hclopt.ir.builder import Builder, condition_type
from hclopt.ir.inventory import Inventory
from hclopt.native.bindings import ir


def apply(found: Inventory) -> None:
    for op in found.all("math.atan2"):
        if not any(map(_is_never_constant, op.operands)):
            y, x = op.operands
            zero, one = (f"dense<{n}>" if isinstance(x.type, ir.ShapedType) else n for n in ("0.0", "1.0"))
            text = f"""%zero = arith.constant {zero} : {x.type}
            %one = arith.constant {one} : {x.type}
            %unit = math.copysign %one, %x : {x.type}
            %x_is_zero = arith.cmpf oeq, %x, %zero : {x.type}
            %y_is_zero = arith.cmpf oeq, %y, %zero : {x.type}
            %both = arith.andi %x_is_zero, %y_is_zero : {condition_type(x.type)}
            %chosen = arith.select %both, %unit, %x : {condition_type(x.type)}, {x.type}"""
            (op.operands[1],) = Builder.before(op).snippet(text, {"y": y, "x": x}, {"chosen": x.type})


def _is_never_constant(value: ir.Value) -> bool:
    if ops.is_tensor(value.type) and not value.type.has_static_shape:
        return True
    if (maker := ops.defining_op(value)) is not None:
        return maker.name in effects.LOADS
    holder = value.owner.owner.operation
    return holder.name == "func.func" and ops.is_public(holder) and value.owner == ops.body(holder)
