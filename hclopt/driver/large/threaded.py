"""Runs function passes and the verifier on MLIR's threads."""

from hclopt.driver.large.retry import RetrySerially
from hclopt.engine.native_runner import NativeRunner
from hclopt.native import threads
from hclopt.native.bindings import ir


class ThreadedRunner(NativeRunner):
    # A pass manager that runs a module pass would verify on one thread.
    managers_verify = False

    def run_on_children(self, nest: str, op: ir.Operation) -> None:
        if not threads.run_silently(self._pipeline(nest, op).manager, op):
            raise RetrySerially

    def verify(self, root: ir.Operation) -> None:
        if not threads.verify_silently(root):
            raise RetrySerially
