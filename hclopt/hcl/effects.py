"""`ir.effects`, for programs that may have hcl ops."""

from hclopt.hcl import dialect
from hclopt.ir import effects, ops
from hclopt.native.bindings import ir

_PURE = dialect.with_role("pure")


def is_pure(op: ir.Operation) -> bool:
    """Regions included."""
    return all(
        each.name in _PURE or effects.is_pure(each) or (each != op and each.name in (*effects.TERMINATORS, *_CONTROL))
        for each in (ops.walk(op) if len(op.regions) else [op])
    )


_CONTROL = ("scf.if", "affine.if")
