"""LLVM and C++ compute a `math.fma` of bf16 in f32, where a small addend is lost and leaves a false tie.

In an f64 the product is exact. An inexact sum is then made odd, on the side of the true value, so it is never a tie.
"""

from hclopt.ir import arithmetic, ops
from hclopt.ir.builder import Builder, condition_type, integer
from hclopt.ir.inventory import Inventory
from hclopt.ir.retype import element_of, with_element
from hclopt.native.bindings import ir

_INEXACT = {"fast", "afn", "contract", "reassoc"}


def apply(inventory: Inventory) -> None:
    for op in inventory.all("math.fma"):
        type_ = op.result.type
        if isinstance(element_of(type_), ir.BF16Type) and _INEXACT.isdisjoint(arithmetic.modifiers(op).flags):
            operands = dict(zip("abc", op.operands, strict=True))
            ops.replace(op, Builder.before(op).snippet(_rounded_once(type_), operands, {"result": type_}))


def _rounded_once(narrow: ir.Type) -> str:
    real, word = with_element(narrow, ir.F64Type.get()), with_element(narrow, integer(64))
    zero, one = (f"dense<{n}>" if isinstance(narrow, ir.ShapedType) else n for n in (0.0, 1))
    chosen = f"{condition_type(word)}, {word}"
    # The error of the sum is exact too, by Knuth's two-sum.
    return f"""%zero = arith.constant {zero} : {real}
    %one = arith.constant {one} : {word}
    %x = arith.extf %a : {narrow} to {real}
    %y = arith.extf %b : {narrow} to {real}
    %addend = arith.extf %c : {narrow} to {real}
    %product = arith.mulf %x, %y : {real}
    %sum = arith.addf %product, %addend : {real}
    %addend_in_sum = arith.subf %sum, %product : {real}
    %product_in_sum = arith.subf %sum, %addend_in_sum : {real}
    %lost_of_addend = arith.subf %addend, %addend_in_sum : {real}
    %lost_of_product = arith.subf %product, %product_in_sum : {real}
    %error = arith.addf %lost_of_addend, %lost_of_product : {real}
    %direction = arith.mulf %error, %sum : {real}
    %is_inexact = arith.cmpf one, %direction, %zero : {real}
    %is_too_large = arith.cmpf olt, %direction, %zero : {real}
    %bits = arith.bitcast %sum : {real} to {word}
    %smaller = arith.subi %bits, %one : {word}
    %truncated = arith.select %is_too_large, %smaller, %bits : {chosen}
    %odd = arith.ori %truncated, %one : {word}
    %kept = arith.select %is_inexact, %odd, %bits : {chosen}
    %wide = arith.bitcast %kept : {word} to {real}
    %result = arith.truncf %wide : {real} to {narrow}"""
