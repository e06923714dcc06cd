"""Reports a failed `cf.assert` at its source line.

Upstream lowers one to `puts(message); abort()`, which sends the message to a buffer that the abort discards.
"""

import ctypes
import itertools
import re
from collections.abc import Callable
from typing import Any

from hclopt.ir import ops
from hclopt.ir.builder import Builder, integer, relocate
from hclopt.ir.context import position
from hclopt.native.bindings import ir
from hclopt.support.diagnostics import Diagnostic, Position

HOOK = "hclopt_assertion_failed"
GUARDED = "hclopt_guarded_call"

_FAIL = "hclopt_fail"
# Compiled code has no exceptions, so the way out of it is a long jump.
_SUPPORT = f"""
llvm.func @THUNK(!llvm.ptr)
llvm.func @{HOOK}(!llvm.ptr, i64) -> i32
llvm.func @_setjmp(!llvm.ptr) -> i32 attributes {{passthrough = ["returns_twice"]}}
llvm.func @_longjmp(!llvm.ptr, i32)
llvm.mlir.global internal @hclopt_way_out(dense<0> : tensor<128xi64>) {{alignment = 16}} : !llvm.array<128 x i64>
llvm.func internal @{_FAIL}(%message: !llvm.ptr, %site: i64) {{
  %answer = llvm.call @{HOOK}(%message, %site) : (!llvm.ptr, i64) -> i32
  %leaves = llvm.trunc %answer : i32 to i1
  llvm.cond_br %leaves, ^leave, ^stay
^leave:
  %place = llvm.mlir.addressof @hclopt_way_out : !llvm.ptr
  llvm.call @_longjmp(%place, %answer) : (!llvm.ptr, i32) -> ()
  llvm.unreachable
^stay:
  llvm.return
}}
llvm.func @{GUARDED}(%table: !llvm.ptr) {{
  %place = llvm.mlir.addressof @hclopt_way_out : !llvm.ptr
  %answer = llvm.call @_setjmp(%place) : (!llvm.ptr) -> i32
  %has_left = llvm.trunc %answer : i32 to i1
  llvm.cond_br %has_left, ^done, ^call
^call:
  llvm.call @THUNK(%table) : (!llvm.ptr) -> ()
  llvm.br ^done
^done:
  llvm.return
}}
"""
# generate-runtime-verification wraps its message in the op and its location, which the diagnostic shows anyway.
_RUNTIME_CHECK = re.compile(r"ERROR: Runtime op verification failed.*?^\^ ([^\n]*)", re.DOTALL | re.MULTILINE)


def redirect(root: ir.Operation, on_failure: Callable[[Diagnostic], bool], thunk: str) -> Any:
    """Returns the C function to register as HOOK, or None if the program has no assertions.

    If it has any, GUARDED calls the thunk, and returns at once if `on_failure` gives true.
    """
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
                callee=ir.FlatSymbolRefAttr.get(_FAIL),
                operandSegmentSizes=ir.DenseI32ArrayAttr.get([2, 0]),
                op_bundle_sizes=ir.DenseI32ArrayAttr.get([]),
            )
            sites.append(position(first.location))
    if not sites:
        return None
    support = ir.Module.parse(_SUPPORT.replace("THUNK", thunk)).operation
    relocate(support, root.location)
    present = {ops.symbol_name(op) for op in ops.children(root)}
    for op in ops.children(support):
        if ops.symbol_name(op) not in present:
            op.clone(ir.InsertionPoint(ops.body(root)))

    def failed(message: bytes, site: int) -> bool:
        ctypes.CDLL(None).fflush(None)
        text = message.decode(errors="replace").rstrip()
        check = _RUNTIME_CHECK.match(text)
        return on_failure(Diagnostic(check[1] if check else f"assertion failed: {text}", sites[site]))

    return ctypes.CFUNCTYPE(ctypes.c_int32, ctypes.c_char_p, ctypes.c_int64)(failed)
