"""math.atan2 of two constant zeros is folded to NaN. With 1 or -1 for the second, it is the right zero or pi."""

from hclopt.ir.builder import Builder, condition_type
from hclopt.ir.inventory import Inventory
from hclopt.native.bindings import ir
from hclopt.passes.workarounds import fences


def apply(inventory: Inventory) -> None:
    for op in inventory.all("math.atan2"):
        if all(map(fences.may_become_constant, op.operands)):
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
