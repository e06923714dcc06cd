"""Reports a failed `cf.assert` at its source line.

Upstream lowers one to `puts(message); abort()`, which sends the message to a buffer that the abort discards.
"""

import ctypes
import itertools
import re
from collections.abc import Callable
from typing import Any

from hclopt.diagnostics import Diagnostic, Position
from hclopt.ir import ops
from hclopt.ir.bindings import ir
from hclopt.ir.builder import Builder, integer
from hclopt.ir.context import position

HOOK = "hclopt_assertion_failed"
# generate-runtime-verification wraps its message in the op and its location, which the diagnostic shows anyway.
_RUNTIME_CHECK = re.compile(r"ERROR: Runtime op verification failed.*?^\^ ([^\n]*)", re.DOTALL | re.MULTILINE)


def redirect(root: ir.Operation, on_failure: Callable[[Diagnostic], None]) -> Any:
    """Returns the C function to register as HOOK, or None if the program has no assertions."""
    if not {"puts", "abort"} <= {ops.symbol_name(op) for op in ops.children(root)}:
        return None
    sites: list[Position | None] = []
    calls = ops.walk(root, ("llvm.call",))
    for first, second in itertools.pairwise(calls):
        callees = [ops.string_attribute(call, "callee") for call in (first, second)]
        if callees == ["puts", "abort"] and first.location == second.location and not first.results:
            build = Builder.before(first)
            site = build.value("llvm.mlir.constant", [], integer(64), value=ir.IntegerAttr.get(integer(64), len(sites)))
            build.op(
                "llvm.call",
                [first.operands[0], site],
                callee=ir.FlatSymbolRefAttr.get(HOOK),
                operandSegmentSizes=ir.DenseI32ArrayAttr.get([2, 0]),
                op_bundle_sizes=ir.DenseI32ArrayAttr.get([]),
            )
            sites.append(position(first.location))
    if not sites:
        return None
    Builder.at_end(ops.body(root), root.location).declare(f"llvm.func @{HOOK}(!llvm.ptr, i64)")

    def failed(message: bytes, site: int) -> None:
        ctypes.CDLL(None).fflush(None)
        text = message.decode(errors="replace").rstrip()
        check = _RUNTIME_CHECK.match(text)
        on_failure(Diagnostic(check[1] if check else f"assertion failed: {text}", sites[site]))

    return ctypes.CFUNCTYPE(None, ctypes.c_char_p, ctypes.c_int64)(failed)
