"""Hands a failed `cf.assert` to the caller's hook, with the number of its site, and so too a `notices.Request`.

Upstream lowers one to `puts(message); abort()`, which sends the message to a buffer that the abort discards.
"""

import itertools
import re

from hclopt.ir import linking, ops
from hclopt.ir.builder import Builder, condition_type, integer, quoted, relocate
from hclopt.ir.context import position
from hclopt.ir.inventory import Inventory
from hclopt.ir.retype import element_of
from hclopt.native.bindings import ir
from hclopt.runtime.notices import DIVISION, Request
from hclopt.support.diagnostics import Position

_FAIL = "hclopt_fail"
_DIVISIONS = ("llvm.sdiv", "llvm.udiv", "llvm.srem", "llvm.urem")
_HOST, _WATCH = "hclopt.messages.Host", "hclopt.records.Watch"
_RELEASES = (("hclopt.kernels.release", "%has_failed", "i64"), ("hclopt.scheduler.release", "", ""))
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
llvm.mlir.global internal constant @hclopt_division("{DIVISION}\\00")
llvm.func internal @hclopt_check_division(%traps: i1, %site: i64) attributes {{always_inline}} {{
  llvm.cond_br %traps weights([1, 100000]), ^fail, ^leave
^fail:
  %message = llvm.mlir.addressof @hclopt_division : !llvm.ptr
  llvm.call @{_FAIL}(%message, %site) : (!llvm.ptr, i64) -> ()
  llvm.intr.trap
  llvm.unreachable
^leave:
  llvm.return
}}
llvm.func internal @hclopt_guarded(%thunk: !llvm.ptr, %table: !llvm.ptr) attributes {{no_inline, optimize_none}} {{
  %holder = llvm.mlir.addressof @hclopt_hook : !llvm.ptr
  %hook = llvm.load %table : !llvm.ptr -> !llvm.ptr
  llvm.store %hook, %holder : !llvm.ptr, !llvm.ptr
  llvm.call @hclopt_attach() : () -> ()
  %place = llvm.mlir.addressof @hclopt_way_out : !llvm.ptr
  %answer = llvm.call @_setjmp(%place) : (!llvm.ptr) -> i32
  %has_left = llvm.trunc %answer : i32 to i1
  llvm.cond_br %has_left, ^done, ^call
^call:
  llvm.call %thunk(%table) : !llvm.ptr, (!llvm.ptr) -> ()
  llvm.br ^done
^done:
  %none = llvm.mlir.zero : !llvm.ptr
  %has_failed = llvm.zext %answer : i32 to i64
  llvm.call @hclopt_detach(%has_failed) : (i64) -> ()
  llvm.store %none, %holder : !llvm.ptr, !llvm.ptr
  llvm.return
}}
"""


def redirect(root: ir.Operation, is_guest: bool = False) -> list[Position | None]:
    """Returns the place of each assertion. Thunks then have to be given to `guard`.

    A guest must not end its process, so its divisions are checked, and it can leave an OpenMP loop.
    """
    present = {ops.symbol_name(op) for op in ops.children(root)}
    sites = _redirect_assertions(root) if {"puts", "abort"} <= present else []
    for division in ops.walk(root, _DIVISIONS) if is_guest else ():
        if _check_division(division, len(sites)):
            sites.append(position(division.location))
    if sites or _HOST in present:
        support = ir.Module.parse(_SUPPORT + _attachment(present)).operation
        relocate(support, root.location)
        linking.add(support, ops.body(root))
        if is_guest and Inventory(root).has("omp.parallel"):
            from hclopt.runtime import parallel_failures

            parallel_failures.contain(root, _FAIL)
    return sites


def _attachment(present: set[str]) -> str:
    """The functions that let the caller listen to the run-time support, and clean up after it."""
    declared, attach, detach = [], [], []
    for name, request in ((_HOST, Request.ATTACH_HOST), (_WATCH, Request.ATTACH_WATCH)):
        if name in present:
            declared.append(f"llvm.mlir.global external @{name}() : i64")
            attach.append(f"""%at{-request} = llvm.mlir.addressof @{name} : !llvm.ptr
                %request{-request} = llvm.mlir.constant({request:d}) : i64
                llvm.call @{_FAIL}(%at{-request}, %request{-request}) : (!llvm.ptr, i64) -> ()""")
    for name, operand, type_ in _RELEASES:
        if name in present:
            declared.append(f"llvm.func @{name}({type_})")
            detach.append(f"llvm.call @{name}({operand}) : ({type_}) -> ()")
    for lines, leave in ((attach, "addressof @hclopt_stop"), (detach, "zero")) if _HOST in present else ():
        lines.append(f"""%listen = llvm.mlir.addressof @{_HOST} : !llvm.ptr
            %leave = llvm.getelementptr %listen[1] : (!llvm.ptr) -> !llvm.ptr, i64
            %stop = llvm.mlir.{leave} : !llvm.ptr
            llvm.store %stop, %leave : !llvm.ptr, !llvm.ptr""")
    detach += ["llvm.store %stop, %listen : !llvm.ptr, !llvm.ptr"] * (_HOST in present)
    attaching, detaching, declarations = map("\n".join, (attach, detach, declared))
    return f"""{declarations}
        llvm.func internal @hclopt_stop() {{
          %none = llvm.mlir.zero : !llvm.ptr
          %request = llvm.mlir.constant({Request.STOP:d}) : i64
          llvm.call @{_FAIL}(%none, %request) : (!llvm.ptr, i64) -> ()
          llvm.return
        }}
        llvm.func internal @hclopt_attach() {{ {attaching}\n llvm.return }}
        llvm.func internal @hclopt_detach(%has_failed: i64) {{ {detaching}\n llvm.return }}"""


def _redirect_assertions(root: ir.Operation) -> list[Position | None]:
    sites: list[Position | None] = []
    for first, second in itertools.pairwise(ops.walk(root, ("llvm.call",))):
        callees = [ops.string_attribute(call, "callee") for call in (first, second)]
        if callees == ["puts", "abort"] and first.location == second.location and not first.results:
            build = Builder.before(first)
            build.llvm_call(_FAIL, [first.operands[0], build.llvm_number(len(sites))])
            sites.append(position(first.location))
    return sites


def _check_division(op: ir.Operation, site: int) -> bool:
    """The CPU would end the process. False where there is nothing to check."""
    type_, maker = op.result.type, ops.defining_op(op.operands[1])
    constant = maker.attributes["value"] if maker is not None and maker.name == "llvm.mlir.constant" else None
    is_safe = constant is not None and not re.search(r"(?<!\w)(0|-1|false|true)\b", str(constant))
    if is_safe or any(ops.symbol_name(each).startswith("hclopt.") for each in ops.ancestors(op)):
        return False
    flag, lowest = condition_type(type_), -(1 << element_of(type_).width - 1)

    def number(value: int) -> str:
        return f"llvm.mlir.constant({f'dense<{value}>' if flag != 'i1' else value} : {type_}) : {type_}"

    is_signed = op.name in ("llvm.sdiv", "llvm.srem")
    text = f"""%zero = {number(0)}
        %minus_one = {number(-1 if is_signed else 0)}
        %lowest = {number(lowest)}
        %by_zero = llvm.icmp "eq" %b, %zero : {type_}
        %by_minus_one = llvm.icmp "eq" %b, %minus_one : {type_}
        %of_lowest = llvm.icmp "eq" %a, %lowest : {type_}
        %overflows = llvm.and %by_minus_one, %of_lowest : {flag}
        %traps = llvm.or %by_zero, %overflows : {flag}"""
    build = Builder.before(op)
    (traps,) = build.snippet(text, dict(zip("ab", op.operands, strict=True)), {"traps": ir.Type.parse(flag)})
    if flag != "i1":
        traps = build.value("llvm.intr.vector.reduce.or", [traps], integer(1))
    build.llvm_call("hclopt_check_division", [traps, build.llvm_number(site)])
    return True


def guard(thunk: ir.Operation) -> ir.Operation:
    """Puts a thunk in its place that returns at once if the hook answers true, where the program has use for one."""
    if not any(ops.symbol_name(op) == _FAIL for op in ops.children(thunk.parent)):
        return thunk
    name, inner = ops.symbol_name(thunk), f"{ops.symbol_name(thunk)}.unguarded"
    thunk.attributes["sym_name"] = ir.StringAttr.get(inner)
    thunk.attributes["linkage"] = ir.Attribute.parse("#llvm.linkage<internal>")
    return Builder.after(thunk).declare(f"""
        llvm.func @hclopt_guarded(!llvm.ptr, !llvm.ptr)
        llvm.func @{quoted(inner)}(!llvm.ptr)
        llvm.func @{quoted(name)}(%table: !llvm.ptr) {{
          %thunk = llvm.mlir.addressof @{quoted(inner)} : !llvm.ptr
          llvm.call @hclopt_guarded(%thunk, %table) : (!llvm.ptr, !llvm.ptr) -> ()
          llvm.return
        }}""")
