"""The size of `x ** y` is lowered to `|x| ** re(y) * exp(-im(y) * angle(x))`, whose factors overflow where it does not.

There, `exp(y * log(x))` takes its place. Elsewhere upstream's formula stays, since it is exact for real numbers.
"""

import math

from hclopt.ir import ops
from hclopt.ir.builder import Builder
from hclopt.ir.inventory import Inventory
from hclopt.native.bindings import ir
from hclopt.passes.workarounds.fences import fence

_EXPONENT_OF_THE_LEAST_NORMAL = {"f16": 14, "bf16": 126, "f32": 126, "f64": 1022}


def apply(inventory: Inventory) -> None:
    for op in inventory.all("complex.pow"):
        type_ = op.result.type
        if exponent := _EXPONENT_OF_THE_LEAST_NORMAL.get(str(type_.element_type)):
            # Where x is `exp(z)`, its logarithm would fold to z, whose angle is not the principal one.
            operands = {"x": fence(Builder.before(op), op.operands[0]), "y": op.operands[1]}
            text = _power(type_, limit=exponent * math.log(2))
            ops.replace(op, Builder.before(op).snippet(text, operands, {"power": type_}))


def _power(type_: ir.Type, limit: float) -> str:
    real = type_.element_type
    return f"""%limit = arith.constant {limit} : {real}
    %log = complex.log %x : {type_}
    %log_of_size = complex.re %log : {type_}
    %angle = complex.im %log : {type_}
    %re = complex.re %y : {type_}
    %im = complex.im %y : {type_}
    %first = arith.mulf %re, %log_of_size : {real}
    %second = arith.mulf %im, %angle : {real}
    %first_size = math.absf %first : {real}
    %second_size = math.absf %second : {real}
    %larger = arith.maximumf %first_size, %second_size : {real}
    %is_far = arith.cmpf ogt, %larger, %limit : {real}
    %product = arith.mulf %first, %second : {real}
    %zero = arith.constant 0.0 : {real}
    %pull_apart = arith.cmpf ogt, %product, %zero : {real}
    %nothing = arith.subf %larger, %larger : {real}
    %is_finite = arith.cmpf oeq, %nothing, %zero : {real}
    %may_cancel = arith.andi %pull_apart, %is_finite : i1
    %is_lost = arith.andi %is_far, %may_cancel : i1
    %exponent = complex.mul %y, %log : {type_}
    %at_once = complex.exp %exponent : {type_}
    %by_factors = complex.pow %x, %y : {type_}
    %power = arith.select %is_lost, %at_once, %by_factors : {type_}"""
