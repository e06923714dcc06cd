"""What the optimiser cannot read."""

from hclopt.native.bindings import ir


class Unsupported(Exception):
    def __init__(self, op: ir.Operation, reason: str, remedy: str = "") -> None:
        self.op, self.reason, self.remedy = op, reason, remedy


def is_scalar(type_: ir.Type) -> bool:
    return isinstance(type_, ir.FloatType | ir.IndexType) or (isinstance(type_, ir.IntegerType) and type_.is_signless)


def is_scalar_op(op: ir.Operation) -> bool:
    return (
        op.name.startswith(("arith.", "math.", "index."))
        and len(op.results) == 1
        and all(is_scalar(value.type) for value in (*op.operands, op.result))
    )
