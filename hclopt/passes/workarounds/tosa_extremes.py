"""TOSA's conversions start a search for an extreme from the largest finite real, where they should from infinity.

This runs those conversions, to tell the starting values that they make from the program's own.
"""

import math

from hclopt.ir import ops
from hclopt.ir.builder import Builder
from hclopt.ir.inventory import Inventory
from hclopt.ir.upstream_passes import run_passes
from hclopt.native.bindings import ir

_STARTS = ("linalg.fill", "tensor.yield")
_OWN = "hclopt.own"


def apply(inventory: Inventory) -> None:
    for function in ops.walk(inventory.root, ("func.func",)):
        for op in ops.walk(function, _STARTS):
            op.attributes[_OWN] = ir.UnitAttr.get()
        run_passes(function, "tosa-to-linalg-named,tosa-to-linalg", verify=False)
        for op in ops.walk(function, _STARTS):
            if _OWN in op.attributes:
                del op.attributes[_OWN]
            elif (start := _finite_extreme(op.operands[0])) is not None:
                infinity = ir.FloatAttr.get(start.type, math.copysign(math.inf, start.value))
                op.operands[0] = Builder.before(op).op("arith.constant", [], [start.type], value=infinity).result


def _finite_extreme(value: ir.Value) -> ir.FloatAttr | None:
    """The other starting values are 0, 1 and NaN. Reals of eight bits may have no infinity."""
    maker = ops.defining_op(value)
    if maker is None or maker.name != "arith.constant" or not isinstance(value.type, ir.FloatType):
        return None
    start = maker.attributes["value"]
    return start if value.type.width >= 16 and abs(start.value) > 1 else None
