from dataclasses import dataclass

from hclopt.ir import ops
from hclopt.ir.builder import Builder
from hclopt.native.bindings import ir
from hclopt.passes import Pass
from hclopt.support.diagnostics import Report


@dataclass(frozen=True)
class ExpandEmptyReductions(Pass):
    """Turn a vector.multi_reduction over no dimension into arith. Upstream's folding forgets its accumulator."""

    anchor = "any"

    def run(self, root: ir.Operation, report: Report) -> None:
        for op in ops.walk(root, ("vector.multi_reduction",)):
            if op.result.type != op.operands[0].type:
                continue
            (source, accumulator), parent = op.operands, op.parent.operation
            whole = parent if parent.name == "vector.mask" else op
            build = Builder.before(whole)
            combined = build.arith(_combiner(op), accumulator, source)
            if whole is parent:
                combined = build.select(parent.operands[0], combined, accumulator)
            ops.replace(whole, [combined])


def _combiner(op: ir.Operation) -> str:
    def kind_is(name: str) -> bool:
        return bool(op.attributes["kind"] == ir.Attribute.parse(f"#vector.kind<{name}>"))

    suffix = "f" if isinstance(op.result.type.element_type, ir.FloatType) else "i"
    same_in_arith = ("minsi", "minui", "maxsi", "maxui", "minimumf", "maximumf", "minnumf", "maxnumf")
    names = {name: name + suffix for name in ("add", "mul", "and", "or", "xor")} | {n: n for n in same_in_arith}
    return next(arith for kind, arith in names.items() if kind_is(kind))
