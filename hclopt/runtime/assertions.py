"""Hands a failed `cf.assert` to the caller's hook, with the number of its site.

Upstream lowers one to `puts(message); abort()`, which sends the message to a buffer that the abort discards.
"""

import itertools

from hclopt.ir import ops
from hclopt.ir.builder import Builder, integer, quoted, relocate
from hclopt.ir.context import position
from hclopt.native.bindings import ir
from hclopt.support.diagnostics import Position

_FAIL = "hclopt_fail"
# Compiled code has no exceptions, so the way out of it is a long jump. A caller from C sets no hook.
_SUPPORT = f"""
llvm.func @_setjmp(!llvm.ptr) -> i32 attributes {{passthrough = ["returns_twice"]}}
llvm.func @_longjmp(!llvm.ptr, i32)
llvm.mlir.global internal @hclopt_way_out(dense<0> : tensor<128xi64>) {{alignment = 16}} : !llvm.array<128 x i64>
llvm.mlir.global internal @hclopt_hook(0 : i64) : i64
llvm.func internal @{_FAIL}(%message: !llvm.ptr, %site: i64) {{
  %holder = llvm.mlir.addressof @hclopt_hook : !llvm.ptr
  %hook = llvm.load %holder : !llvm.ptr -> !llvm.ptr
  %none = llvm.mlir.zero : !llvm.ptr
  %has_hook = llvm.icmp "ne" %hook, %none : !llvm.ptr
  llvm.cond_br %has_hook, ^ask, ^stay
^ask:
  %answer = llvm.call %hook(%message, %site) : !llvm.ptr, (!llvm.ptr, i64) -> i32
  %leaves = llvm.trunc %answer : i32 to i1
  llvm.cond_br %leaves, ^leave, ^stay
^leave:
  %place = llvm.mlir.addressof @hclopt_way_out : !llvm.ptr
  llvm.call @_longjmp(%place, %answer) : (!llvm.ptr, i32) -> ()
  llvm.unreachable
^stay:
  llvm.return
}}
llvm.func internal @hclopt_guarded(%thunk: !llvm.ptr, %table: !llvm.ptr) attributes {{no_inline, optimize_none}} {{
  %holder = llvm.mlir.addressof @hclopt_hook : !llvm.ptr
  %hook = llvm.load %table : !llvm.ptr -> !llvm.ptr
  llvm.store %hook, %holder : !llvm.ptr, !llvm.ptr
  %place = llvm.mlir.addressof @hclopt_way_out : !llvm.ptr
  %answer = llvm.call @_setjmp(%place) : (!llvm.ptr) -> i32
  %has_left = llvm.trunc %answer : i32 to i1
  llvm.cond_br %has_left, ^done, ^call
^call:
  llvm.call %thunk(%table) : !llvm.ptr, (!llvm.ptr) -> ()
  llvm.br ^done
^done:
  %none = llvm.mlir.zero : !llvm.ptr
  llvm.store %none, %holder : !llvm.ptr, !llvm.ptr
  llvm.return
}}
"""


def redirect(root: ir.Operation) -> list[Position | None]:
    """Returns the place of each assertion. If there are any, thunks have to be `guarded`."""
    if not {"puts", "abort"} <= {ops.symbol_name(op) for op in ops.children(root)}:
        return []
    sites: list[Position | None] = []
    for first, second in itertools.pairwise(ops.walk(root, ("llvm.call",))):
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
    if sites:
        support = ir.Module.parse(_SUPPORT).operation
        relocate(support, root.location)
        present = {ops.symbol_name(op) for op in ops.children(root)}
        for op in ops.children(support):
            if ops.symbol_name(op) not in present:
                op.clone(ir.InsertionPoint(ops.body(root)))
    return sites


def guard(thunk: ir.Operation) -> None:
    """Puts a thunk in its place that returns at once if the hook answers true."""
    name, inner = ops.symbol_name(thunk), f"{ops.symbol_name(thunk)}.unguarded"
    thunk.attributes["sym_name"] = ir.StringAttr.get(inner)
    thunk.attributes["linkage"] = ir.Attribute.parse("#llvm.linkage<internal>")
    Builder.after(thunk).declare(f"""
        llvm.func @hclopt_guarded(!llvm.ptr, !llvm.ptr)
        llvm.func @{quoted(inner)}(!llvm.ptr)
        llvm.func @{quoted(name)}(%table: !llvm.ptr) {{
          %thunk = llvm.mlir.addressof @{quoted(inner)} : !llvm.ptr
          llvm.call @hclopt_guarded(%thunk, %table) : (!llvm.ptr, !llvm.ptr) -> ()
          llvm.return
        }}""")
