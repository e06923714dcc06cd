from dataclasses import dataclass

from hclopt.ir import ops
from hclopt.ir.builder import Builder, condition_type
from hclopt.native.bindings import ir
from hclopt.passes import Pass
from hclopt.support.diagnostics import Report


@dataclass(frozen=True)
class ExpandExpm1(Pass):
    """Expand math.expm1 on scalars and vectors. Upstream computes exp(x) - 1, which loses every digit of a small x."""

    def run(self, root: ir.Operation, report: Report) -> None:
        for op in ops.walk(root, ("math.expm1",)):
            type_ = op.result.type
            if isinstance(type_, ir.FloatType | ir.VectorType):
                one = "dense<1.0>" if isinstance(type_, ir.VectorType) else "1.0"
                flag = condition_type(type_)
                # Kahan's method: near zero, x / log(exp(x)) undoes the rounding of exp(x).
                text = f"""%one = arith.constant {one} : {type_}
                %exp = math.exp %x : {type_}
                %plain = arith.subf %exp, %one : {type_}
                %log = math.log %exp : {type_}
                %correction = arith.divf %x, %log : {type_}
                %corrected = arith.mulf %plain, %correction : {type_}
                %tiny = arith.cmpf oeq, %exp, %one : {type_}
                %near_zero = arith.select %tiny, %x, %corrected : {flag}, {type_}
                %size = math.absf %x : {type_}
                %small = arith.cmpf olt, %size, %one : {type_}
                %result = arith.select %small, %near_zero, %plain : {flag}, {type_}"""
                ops.replace(op, Builder.before(op).snippet(text, {"x": op.operands[0]}, {"result": type_}))
