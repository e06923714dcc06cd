from dataclasses import dataclass

from hclopt.ir import ops
from hclopt.ir.builder import Builder, condition_type
from hclopt.native.bindings import ir
from hclopt.passes import Pass
from hclopt.support.diagnostics import Report


@dataclass(frozen=True)
class ExpandWideFloorDivision(Pass):
    """Expand arith.floordivsi on more than 64 bits. Upstream's expansion adds 2^64 - 1 where it means -1."""

    def run(self, root: ir.Operation, report: Report) -> None:
        for op in ops.walk(root, ("arith.floordivsi",)):
            type_ = op.result.type
            element = type_.element_type if isinstance(type_, ir.ShapedType) else type_
            if isinstance(element, ir.IntegerType) and element.width > 64:
                flag = condition_type(type_)
                # The remainder and the divisor differ in sign exactly when the quotient was rounded up.
                text = f"""%quotient = arith.divsi %a, %b : {type_}
                %rest = arith.remsi %a, %b : {type_}
                %zero = arith.subi %a, %a : {type_}
                %signs = arith.xori %rest, %b : {type_}
                %opposed = arith.cmpi slt, %signs, %zero : {type_}
                %inexact = arith.cmpi ne, %rest, %zero : {type_}
                %high = arith.andi %opposed, %inexact : {flag}
                %excess = arith.extui %high : {flag} to {type_}
                %floor = arith.subi %quotient, %excess : {type_}"""
                inputs = dict(zip("ab", op.operands, strict=True))
                ops.replace(op, Builder.before(op).snippet(text, inputs, {"floor": type_}))
