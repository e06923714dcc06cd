"""LLVM's conversion of a very wide integer lets the exponent wrap around, where the result should be infinite."""

from hclopt.ir.builder import Builder
from hclopt.ir.inventory import Inventory
from hclopt.native.bindings import ir


def apply(inventory: Inventory) -> None:
    for op in inventory.all("arith.sitofp", "arith.uitofp"):
        x, is_signed = op.operands[0], op.name == "arith.sitofp"
        source, target = (getattr(type_, "element_type", type_) for type_ in (x.type, op.result.type))
        # Narrower reals go by way of f32.
        exponent = 128 if target.width <= 32 else 1024
        if source.width > exponent and target.width <= 64:
            # It rounds to infinity.
            limit = (1 << exponent) - 1
            high, low = (f"dense<{n}>" if isinstance(x.type, ir.ShapedType) else n for n in (limit, -limit))
            text = f"""%high = arith.constant {high} : {x.type}
            %low = arith.constant {low} : {x.type}
            %capped = arith.min{"si" if is_signed else "ui"} %x, %high : {x.type}
            %clamped = arith.maxsi %capped, %low : {x.type}"""
            (op.operands[0],) = Builder.before(op).snippet(
                text, {"x": x}, {"clamped" if is_signed else "capped": x.type}
            )
