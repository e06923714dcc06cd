from dataclasses import dataclass

from hclopt.ir import ops
from hclopt.ir.builder import Builder
from hclopt.native.bindings import ir
from hclopt.passes import Pass
from hclopt.support.diagnostics import Report

POWERS = ("math.powf", "math.fpowi")
# Each product adds a rounding.
_LARGEST_EXPONENT = 8


@dataclass(frozen=True)
class ExpandConstantPowers(Pass):
    """Turn a real's power with a constant, whole exponent from 1 to 8 into products."""

    def run(self, root: ir.Operation, report: Report) -> None:
        for op in ops.walk(root, POWERS):
            if (exponent := _constant(op.operands[1])) in range(1, _LARGEST_EXPONENT + 1):
                ops.replace(op, [_power(Builder.before(op), op.operands[0], int(exponent))])


def _constant(value: ir.Value) -> float:
    """Zero for anything but one constant in all lanes."""
    maker = ops.defining_op(value)
    if maker is None or maker.name != "arith.constant":
        return 0
    attribute = maker.attributes["value"]
    if isinstance(attribute, ir.DenseElementsAttr) and attribute.is_splat:
        attribute = attribute.get_splat_value()
    is_number = isinstance(attribute, ir.FloatAttr) or (
        isinstance(attribute, ir.IntegerAttr) and 1 < getattr(attribute.type, "width", 0) <= 64
    )
    return float(attribute.value) if is_number else 0


def _power(build: Builder, base: ir.Value, exponent: int) -> ir.Value:
    if exponent == 1:
        return base
    if exponent % 2:
        return build.arith("mulf", _power(build, base, exponent - 1), base)
    root = _power(build, base, exponent // 2)
    return build.arith("mulf", root, root)
