"""Runs upstream passes and transform-dialect scripts."""

from hclopt.ir.context import native_errors
from hclopt.native.bindings import PassManager, ir


class NativePipeline:
    """Upstream passes in mlir-opt's text, parsed once and run on any number of ops of one kind."""

    def __init__(self, anchor: str, passes: str, verify: bool = True) -> None:
        self._passes = passes
        self.manager = PassManager.parse(f"{anchor}({passes})")
        self.manager.enable_verifier(verify)

    def run(self, op: ir.Operation) -> None:
        with native_errors(f"{self._passes} failed without saying why"):
            self.manager.run(op)


def run_passes(op: ir.Operation, passes: str, verify: bool = True) -> None:
    NativePipeline(op.name, passes, verify).run(op)


def run_transform(op: ir.Operation, body: str) -> None:
    """Applies transform ops, in which `%root` is `op`. Some upstream rewrites exist in no other form."""
    from mlir.dialects.transform import interpreter

    script = ir.Module.parse(
        f"""module attributes {{transform.with_named_sequence}} {{
          transform.named_sequence @script(%root: !transform.any_op {{transform.readonly}}) {{
            {body}
            transform.yield
          }}
        }}"""
    )
    with native_errors("a rewrite failed without saying why"):
        interpreter.apply_named_sequence(op, script.body.operations[0], script)
