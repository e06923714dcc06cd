"""The function whose signature the two interface passes change."""

from hclopt.hcl import dialect
from hclopt.ir import ops
from hclopt.ir.context import error_at
from hclopt.ir.inventory import find
from hclopt.native.bindings import ir
from hclopt.support.diagnostics import Diagnostic, Report


def top_function(root: ir.Operation, report: Report) -> ir.Operation | None:
    """The first function with the attribute `top`, or None if there is none or its signature has to stay."""
    top = next((op for op in find(root, ("func.func",)) if "top" in op.attributes and ops.blocks(op)), None)
    if top is None:
        report(Diagnostic("no function has the attribute 'top', so no signature is changed", severity="warning"))
    if top is None or dialect.KEEP_SIGNATURE in top.attributes:
        return None
    for call in ops.walk(top.parent.operation, ("func.call",)):
        if ops.string_attribute(call, "callee") == ops.symbol_name(top):
            raise error_at(call, f"cannot change the signature of @{ops.symbol_name(top)}, since this calls it")
    return top


def returns(function: ir.Operation) -> list[ir.Operation]:
    return [op for op in ops.children(function) if op.name == "func.return"]
