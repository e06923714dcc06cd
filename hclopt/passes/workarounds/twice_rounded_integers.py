"""LLVM makes a bf16 of an integer by way of an f32, which can turn a number just above a tie into the tie.

So the low bits of a long integer are first replaced by one that tells whether any was set. An f32 then holds it.
"""

from hclopt.ir.builder import Builder, condition_type
from hclopt.ir.inventory import Inventory
from hclopt.ir.retype import element_of
from hclopt.native.bindings import ir

_BITS_OF_AN_F32 = 24
# Those of a bf16, the one that it is rounded by, and the one that stands for the rest.
_KEPT_BITS = 10


def apply(inventory: Inventory) -> None:
    for op in inventory.all("arith.sitofp", "arith.uitofp"):
        x = op.operands[0]
        if isinstance(element_of(op.result.type), ir.BF16Type) and element_of(x.type).width > _BITS_OF_AN_F32:
            text = _shortening(x.type, is_signed=op.name == "arith.sitofp")
            (op.operands[0],) = Builder.before(op).snippet(text, {"x": x}, {"short": x.type})


def _shortening(type_: ir.Type, is_signed: bool) -> str:
    width, chosen = element_of(type_).width, f"{condition_type(type_)}, {type_}"

    def constant(number: int) -> str:
        return f"arith.constant {f'dense<{number}>' if isinstance(type_, ir.ShapedType) else number} : {type_}"

    lines = [f"%mask0 = {constant(0)}", f"%ones = {constant(-1)}", f"%sign_place = {constant(width - 1)}"]
    lines.append(f"%sign = arith.shrsi %x, %sign_place : {type_}" if is_signed else f"%sign = {constant(0)}")
    lines.append(f"%size = arith.xori %x, %sign : {type_}")
    lengths = range(_BITS_OF_AN_F32, width, _BITS_OF_AN_F32 - _KEPT_BITS)
    for n, length in enumerate(lengths, 1):
        lines += [
            f"%most{n} = {constant(2**length - 1)}",
            f"%low{n} = {constant(2 ** (length - _KEPT_BITS) - 1)}",
            f"%is_longer{n} = arith.cmpi ugt, %size, %most{n} : {type_}",
            f"%mask{n} = arith.select %is_longer{n}, %low{n}, %mask{n - 1} : {chosen}",
        ]
    mask = f"%mask{len(lengths)}"
    lines += [
        f"%dropped = arith.andi %x, {mask} : {type_}",
        f"%carried = arith.addi %dropped, {mask} : {type_}",
        f"%marked = arith.ori %x, %carried : {type_}",
        f"%kept = arith.xori {mask}, %ones : {type_}",
        f"%short = arith.andi %marked, %kept : {type_}",
    ]
    return "\n".join(lines)
