from dataclasses import dataclass

from hclopt.hcl import DIALECTS, dialect, types
from hclopt.ir import ops
from hclopt.ir.context import error_at, position
from hclopt.ir.inventory import Inventory, nested_types, types_of
from hclopt.native.bindings import ir
from hclopt.passes import Check
from hclopt.support.diagnostics import Diagnostic, HcloptError


@dataclass(frozen=True)
class CheckHclLowered(Check):
    """Fail on each op or type of hcl and allo that is left."""

    def check(self, inventory: Inventory) -> None:
        root = inventory.root
        if inventory.has(*DIALECTS):
            help = "it has no meaning on a CPU"
            raise HcloptError(
                Diagnostic(f"cannot lower '{op.name}'", position(op.location), help=help)
                for op in ops.walk(root, dialect.OPS)
                if ops.enclosing(op, dialect.OPS) is None
            )
        if inventory.has_type(_is_stand_in, types.stand_ins().pattern()):
            op, type_ = next(
                (op, type_)
                for op in ops.walk(root)
                for type_ in types_of(op)
                if any(map(_is_stand_in, nested_types(type_)))
            )
            raise error_at(op, f"cannot lower the type {type_} of this '{op.name}'")


def _is_stand_in(type_: ir.Type) -> bool:
    return types.described(type_) is not None
