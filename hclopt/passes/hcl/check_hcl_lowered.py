from dataclasses import dataclass

from hclopt.hcl import DIALECTS, dialect, types
from hclopt.ir import ops
from hclopt.ir.context import error_at, position
from hclopt.ir.inventory import Inventory
from hclopt.native.bindings import ir
from hclopt.passes import Pass
from hclopt.support.diagnostics import Diagnostic, HcloptError, Report


@dataclass(frozen=True)
class CheckHclLowered(Pass):
    """Fail on each op or type of hcl and allo that is left."""

    only_checks = True

    def run(self, root: ir.Operation, report: Report) -> None:
        found = Inventory(root)
        if found.has(*DIALECTS):
            help = "it has no meaning on a CPU"
            raise HcloptError(
                Diagnostic(f"cannot lower '{op.name}'", position(op.location), help=help)
                for op in ops.walk(root, dialect.OPS)
                if ops.enclosing(op, dialect.OPS) is None
            )
        if not found.mentions(types.STAND_IN_PATTERN):
            return
        for op in ops.walk(root):
            attributes = (ops.attribute(op, name) for name in op.attributes)
            declared = [each.value for each in attributes if isinstance(each, ir.TypeAttr)]
            for text in map(str, (*declared, *op.results.types)):
                if types.restore(text) != text:
                    raise error_at(op, f"cannot lower the type {text} of this '{op.name}'")
        raise HcloptError("an hcl type is left in an attribute or a block argument")
