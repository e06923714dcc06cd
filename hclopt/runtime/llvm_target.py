"""Readies a module of the llvm dialect for translation to LLVM IR, and explains a translation that fails."""

import contextlib
import math
import re
from collections.abc import Callable, Iterator
from typing import NoReturn

from hclopt.ir import ops
from hclopt.ir.context import collected_errors, error_at
from hclopt.native import llvm_api
from hclopt.native.bindings import ir
from hclopt.native.capture import native_stderr
from hclopt.support.diagnostics import Diagnostic, HcloptError

_MOST_ELEMENTS = 1 << 31
# The sizes and alignments that every supported host shares.
_COMMON_LAYOUT = b"e-i64:64-i128:128-f80:128-n32:64-S128"


def prepare(root: ir.Operation, cpu: str | None) -> None:
    """Without a data layout, translation folds `sizeof` too small for wide integers and structs."""
    _check_constants(root)
    layout = _COMMON_LAYOUT
    if llvm_api.available():
        machine = llvm_api.TargetMachine(cpu)
        layout = machine.data_layout
        root.attributes["llvm.target_triple"] = ir.StringAttr.get(machine.triple)
    root.attributes["llvm.data_layout"] = ir.StringAttr.get(layout)
    if cpu:
        for function in ops.children(root):
            if function.name == "llvm.func" and not ops.is_declaration(function):
                _tune(function, cpu)


def _check_constants(root: ir.Operation) -> None:
    """One short line can ask for terabytes of ones, which LLVM would set out to write."""
    for op in ops.children(root):
        value = ops.attribute(op, "value") if op.name == "llvm.mlir.global" else None
        is_huge = isinstance(value, ir.DenseElementsAttr) and math.prod(value.type.shape) > _MOST_ELEMENTS
        if is_huge and not re.match(r"dense<(0|0\.0+e\+00|false)>", str(value)):
            raise error_at(op, f"this constant has more elements than the limit of {_MOST_ELEMENTS}")


def _tune(function: ir.Operation, cpu: str) -> None:
    function.attributes["target_cpu"] = ir.StringAttr.get(cpu)
    if "target_features" not in function.attributes:
        # An empty list means the CPU's own features; none at all would mean the host's.
        no_features = ir.Attribute.parse('["target-features", ""]')
        earlier = ops.attribute(function, "passthrough") or []
        function.attributes["passthrough"] = ir.ArrayAttr.get([*earlier, no_features])


@contextlib.contextmanager
def code_generation_errors() -> Iterator[Callable[[], NoReturn]]:
    """The bindings raise only "Failure while creating the ExecutionEngine"; the reasons go elsewhere."""

    def fail() -> NoReturn:
        raise RuntimeError

    try:
        with native_stderr() as captured, collected_errors() as errors:
            yield fail
    except RuntimeError:
        raise HcloptError(errors or [Diagnostic(f"LLVM cannot compile this: {captured.text.strip()}")]) from None
