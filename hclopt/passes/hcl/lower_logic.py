from dataclasses import dataclass

from hclopt.hcl import dialect
from hclopt.ir import ops
from hclopt.ir.builder import Builder, integer
from hclopt.native.bindings import ir
from hclopt.passes import Pass
from hclopt.passes.hcl.integers import Integers
from hclopt.support.diagnostics import Report


@dataclass(frozen=True)
class LowerLogic(Pass):
    """Turn the logic ops into arith, and those with regions into scf.if, which short-circuits."""

    def run(self, root: ir.Operation, report: Report) -> None:
        for op in reversed(ops.walk(root, dialect.named("and", "or", "logical_and", "logical_or"))):
            build, is_and = Integers(op), op.name.endswith("and")
            result = _short_circuit(build, op, is_and) if len(op.regions) else _combine(build, op, is_and)
            ops.replace(op, [build.cast(result, op.result.type)])


def _combine(build: Integers, op: ir.Operation, is_and: bool) -> ir.Value:
    result = build.constant(int(is_and), integer(1))
    for value in map(build.signless, op.operands):
        truth = value if value.type.width == 1 else build.compare("ne", value, build.like(value, 0))
        result = build.arith("andi" if is_and else "ori", result, truth)
    return result


def _short_circuit(build: Integers, op: ir.Operation, is_and: bool) -> ir.Value:
    first, *others = ops.blocks(op)
    result = _move_body(first, op)
    for block in others:
        choice = build.op("scf.if", [result], [integer(1)], regions=2)
        endings = [
            Builder.at_end(region.blocks.append(), op.location).op("scf.yield", [result]) for region in choice.regions
        ]
        goes_on = endings[0 if is_and else 1]
        goes_on.operands[0] = _move_body(block, goes_on)
        result = choice.result
    return result


def _move_body(block: ir.Block, before: ir.Operation) -> ir.Value:
    *body, ending = ops.ops_in(block)
    for op in body:
        op.move_before(before)
    return ending.operands[0]
