from collections.abc import Iterator
from dataclasses import dataclass

from hclopt.hcl.signedness import is_unsigned
from hclopt.ir import ops
from hclopt.ir.builder import CAST, Builder, integer
from hclopt.ir.context import position
from hclopt.ir.symbols import Symbols
from hclopt.native.bindings import ir
from hclopt.passes.repair.fault import Fault, Repair


@dataclass(frozen=True)
class RepairIndexCasts(Repair):
    """Turn an unrealized_conversion_cast between an integer and an index into the real cast that was meant."""

    def mend(self, root: ir.Operation) -> Iterator[Fault]:
        symbols = Symbols()
        for op in [op for op in ops.walk(root, (CAST,)) if _is_index_cast(op) and not _cancels(op)]:
            source, result = op.operands[0], op.result.type
            name = "arith.index_castui" if is_unsigned(source, symbols) else "arith.index_cast"
            problem = f"an unrealized_conversion_cast from {source.type} to {result} converts nothing"
            fault = Fault(problem, position(op.location), (), f"the front end should emit {name}", f"uses {name}")
            build = Builder.before(op)
            cast = build.value(
                name, [build.cast(source, _signless(source.type))], _signless(result), **ops.attributes(op)
            )
            ops.replace(op, [build.cast(cast, result)])
            yield fault


def _signless(type_: ir.Type) -> ir.Type:
    return integer(type_.width) if isinstance(type_, ir.IntegerType) else type_


def _is_index_cast(op: ir.Operation) -> bool:
    """Between index and i64 such a cast is what half-lowered IR is made of, and it lowers."""
    ends = [value.type for value in (*op.operands, *op.results)]
    others = [type_ for type_ in ends if not isinstance(type_, ir.IndexType)]
    is_pair = len(op.operands) == len(op.results) == len(others) == 1
    return is_pair and isinstance(others[0], ir.IntegerType) and others[0].width != 64


def _cancels(op: ir.Operation) -> bool:
    def undoes(first: ir.Operation, second: ir.Operation) -> bool:
        return bool(first.name == second.name == CAST and [v.type for v in first.operands] == second.results.types)

    def is_undone(cast: ir.Operation) -> bool:
        return all(undoes(cast, user) for user, _ in ops.uses(cast.result))

    source = ops.defining_op(op.operands[0])
    return is_undone(op) or (source is not None and undoes(source, op) and is_undone(source))
