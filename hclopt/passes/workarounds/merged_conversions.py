"""LLVM makes one conversion of an integer's way to an f64 and on to a bf16, and then rounds twice by way of an f32."""

from hclopt.ir.builder import Builder
from hclopt.ir.inventory import Inventory
from hclopt.ir.retype import element_of
from hclopt.native.bindings import ir


def apply(inventory: Inventory) -> None:
    if not inventory.has("llvm.sitofp", "llvm.uitofp"):
        return
    for op in inventory.all("llvm.fptrunc"):
        x = op.operands[0]
        if isinstance(element_of(op.result.type), ir.BF16Type) and element_of(x.type).width > 32:
            text = f'%fenced = llvm.call_intrinsic "llvm.arithmetic.fence"(%x) : ({x.type}) -> {x.type}'
            (op.operands[0],) = Builder.before(op).snippet(text, {"x": x}, {"fenced": x.type})
