"""LLVM takes it that an integer made of a narrow real fits a wider real exactly.

Read as unsigned, a negative one does not. A freeze hides where the integer came from, and costs no instruction.
"""

from hclopt.ir.builder import Builder
from hclopt.ir.inventory import Inventory
from hclopt.ir.retype import element_of


def apply(inventory: Inventory) -> None:
    # LLVM inlines, and makes a signed conversion of a zero extension unsigned, so any of these may get the integer.
    targets = {element_of(op.result.type) for op in inventory.all("llvm.uitofp", "llvm.sitofp")}
    for op in inventory.all("llvm.fptosi"):
        source, integer = element_of(op.operands[0].type), op.result
        if any(target != source and target.width >= source.width for target in targets):
            freeze = Builder.after(op).op("llvm.freeze", [integer], [integer.type])
            integer.replace_all_uses_except(freeze.result, freeze)
