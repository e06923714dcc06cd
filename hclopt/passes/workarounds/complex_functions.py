"""Complex functions whose formulas overflow or cancel on the way to a result that is in range.

sin, cos and expm1 use an `exp` that overflows before they do. sin and cos also lose a small imaginary part, and tan,
tanh and log1p lose their digits near a pole.
"""

from hclopt.ir import ops
from hclopt.ir.builder import Builder
from hclopt.ir.inventory import Inventory
from hclopt.native.bindings import ir


def apply(inventory: Inventory) -> None:
    for name, formula in _FORMULAS.items():
        for op in inventory.all(f"complex.{name}"):
            type_ = op.result.type
            text = f"""%x = complex.re %z : {type_}
            %y = complex.im %z : {type_}
            {formula(name, type_)}"""
            ops.replace(op, Builder.before(op).snippet(text, {"z": op.operands[0]}, {"result": type_}))


def _steep_or_upstream(name: str, type_: ir.Type) -> str:
    return f"""%usual = complex.{name} %z : {type_}
    %result = arith.select %is_steep, %steep, %usual : {type_}"""


def _nearly_overflows(exponent: str, real: ir.Type) -> str:
    """Also gives `%root`, which is exp(exponent / 2)."""
    return f"""%half = arith.constant 0.5 : {real}
    %halved = arith.mulf {exponent}, %half : {real}
    %root = math.exp %halved : {real}
    %power = arith.mulf %root, %root : {real}
    %twice = arith.addf %power, %power : {real}
    %nothing = arith.subf %twice, %twice : {real}
    %is_steep = arith.cmpf uno, %nothing, %nothing : {real}"""


def _near_pole(first: str, second: str, real: ir.Type) -> str:
    """Both values are zero at the pole."""
    return f"""%first_size = math.absf {first} : {real}
    %second_size = math.absf {second} : {real}
    %distance = arith.addf %first_size, %second_size : {real}
    %near = arith.constant 0.25 : {real}
    %is_steep = arith.cmpf olt, %distance, %near : {real}"""


def _expm1(name: str, type_: ir.Type) -> str:
    return f"""{_nearly_overflows("%x", type_.element_type)}
    %steep = complex.exp %z : {type_}
    {_steep_or_upstream(name, type_)}"""


def _log1p(name: str, type_: ir.Type) -> str:
    """Near -1, adding 1 is exact."""
    real = type_.element_type
    return f"""%one = arith.constant 1.0 : {real}
    %moved = arith.addf %x, %one : {real}
    %sum = complex.create %moved, %y : {type_}
    %steep = complex.log %sum : {type_}
    {_near_pole("%moved", "%y", real)}
    {_steep_or_upstream(name, type_)}"""


def _sine_or_cosine(name: str, type_: ir.Type) -> str:
    """Where cosh(y) and sinh(y) may overflow, their size is root / 2 * root, and the small factor goes first."""
    real = type_.element_type
    of_cosh, of_sinh = ("%sin", "%cos") if name == "sin" else ("%cos", "%minus_sin")
    return f"""%size = math.absf %y : {real}
    {_nearly_overflows("%size", real)}
    %sin = math.sin %x : {real}
    %cos = math.cos %x : {real}
    %minus_sin = arith.negf %sin : {real}
    %half_root = arith.mulf %root, %half : {real}
    %signed_half_root = math.copysign %half_root, %y : {real}
    %cosh = math.cosh %y : {real}
    %sinh = math.sinh %y : {real}
    %one = arith.constant 1.0 : {real}
    %even = arith.select %is_steep, %half_root, %cosh : {real}
    %odd = arith.select %is_steep, %signed_half_root, %sinh : {real}
    %rest = arith.select %is_steep, %root, %one : {real}
    %re_part = arith.mulf {of_cosh}, %even : {real}
    %im_part = arith.mulf {of_sinh}, %odd : {real}
    %re = arith.mulf %re_part, %rest : {real}
    %im = arith.mulf %im_part, %rest : {real}
    %result = complex.create %re, %im : {type_}"""


def _tangent(name: str, type_: ir.Type) -> str:
    """tanh(a + ib) is (t cos b + i sin b) / (cos b + i t sin b), with t = tanh a. For tan, swap the parts."""
    real = type_.element_type
    a, b, parts = ("%x", "%y", "%re, %im") if name == "tanh" else ("%y", "%x", "%im, %re")
    return f"""%t = math.tanh {a} : {real}
    %sin = math.sin {b} : {real}
    %cos = math.cos {b} : {real}
    %t_cos = arith.mulf %t, %cos : {real}
    %t_sin = arith.mulf %t, %sin : {real}
    %above = complex.create %t_cos, %sin : {type_}
    %below = complex.create %cos, %t_sin : {type_}
    %quotient = complex.div %above, %below : {type_}
    %re = complex.re %quotient : {type_}
    %im = complex.im %quotient : {type_}
    %steep = complex.create {parts} : {type_}
    {_near_pole("%t", "%cos", real)}
    {_steep_or_upstream(name, type_)}"""


_FORMULAS = {
    "expm1": _expm1,
    "log1p": _log1p,
    "sin": _sine_or_cosine,
    "cos": _sine_or_cosine,
    "tan": _tangent,
    "tanh": _tangent,
}
