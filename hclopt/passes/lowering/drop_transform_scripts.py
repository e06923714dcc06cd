from dataclasses import dataclass

from hclopt.ir import ops
from hclopt.native.bindings import ir
from hclopt.passes import Pass
from hclopt.support.diagnostics import Report


@dataclass(frozen=True)
class DropTransformScripts(Pass):
    """Remove transform-dialect scripts, which say how to compile the program and are no part of it."""

    def run(self, root: ir.Operation, report: Report) -> None:
        for op in ops.children(root):
            if op.name.startswith("transform."):
                op.erase()
            elif op.name == "builtin.module":
                was_script = "transform.with_named_sequence" in op.attributes
                self.run(op, report)
                if was_script and not ops.children(op):
                    op.erase()
        if "transform.with_named_sequence" in root.attributes:
            del root.attributes["transform.with_named_sequence"]
