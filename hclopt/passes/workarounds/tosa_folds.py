"""Hides from TOSA's folders the constants that they get wrong.

They take `x * 0` for 0 and `x + 0` for x among reals, multiply in the operands' width, and cast an i1 as if it had a
sign and a fraction.
"""

from hclopt.ir import ops
from hclopt.ir.inventory import Inventory
from hclopt.native.bindings import ir
from hclopt.passes.workarounds.fences import fence_operand


def apply(inventory: Inventory) -> None:
    for op in inventory.all("tosa.add", "tosa.sub", "tosa.mul", "tosa.cast"):
        given, made = op.operands[0].type.element_type, op.result.type.element_type
        if op.name == "tosa.cast":
            is_misfolded = ir.IntegerType.get_signless(1) in (given, made)
        else:
            is_misfolded = isinstance(made, ir.FloatType) or given != made
        # A product's third operand is its shift.
        for number, value in enumerate(list(op.operands)[:2]):
            may_become_constant = value.type.has_static_shape and ops.defining_op(value) is not None
            if is_misfolded and may_become_constant:
                fence_operand(op, number)
