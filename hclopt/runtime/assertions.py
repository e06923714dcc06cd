"""Hands a failed `cf.assert` to the caller's hook, with the number of its site, and so too a `notices.Request`.

Upstream lowers one to `puts(message); abort()`, which sends the message to a buffer that the abort discards.
"""

import itertools
import re

from hclopt.embedded import linking
from hclopt.ir import ops
from hclopt.ir.builder import Builder, condition_type, integer, quoted
from hclopt.ir.context import position
from hclopt.ir.inventory import Inventory
from hclopt.ir.retype import element_of
from hclopt.native.bindings import ir
from hclopt.runtime import attachment
from hclopt.runtime.attachment import FAIL
from hclopt.support.diagnostics import Position

_DIVISIONS = ("llvm.sdiv", "llvm.udiv", "llvm.srem", "llvm.urem")


def redirect(root: ir.Operation, is_guest: bool = False) -> list[Position | None]:
    """Returns the place of each assertion. Thunks then have to be given to `guard`.

    A guest must not end its process, so its divisions are checked, and it can leave an OpenMP loop.
    """
    present = {ops.symbol_name(op) for op in ops.children(root)}
    sites = _redirect_assertions(root) if {"puts", "abort"} <= present else []
    if is_guest:
        for division in ops.walk(root, _DIVISIONS):
            if _check_division(division, len(sites)):
                sites.append(position(division.location))
    if sites or attachment.has_messages(present):
        linking.link(root, "assertions")
        attachment.add(root)
        if is_guest and Inventory(root).has("omp.parallel"):
            from hclopt.runtime import parallel_failures

            parallel_failures.contain(root, FAIL)
    return sites


def _redirect_assertions(root: ir.Operation) -> list[Position | None]:
    sites: list[Position | None] = []
    for first, second in itertools.pairwise(ops.walk(root, ("llvm.call",))):
        callees = [ops.string_attribute(call, "callee") for call in (first, second)]
        if callees == ["puts", "abort"] and first.location == second.location and not first.results:
            build = Builder.before(first)
            build.llvm_call(FAIL, [first.operands[0], build.llvm_number(len(sites))])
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
    if not any(ops.symbol_name(op) == FAIL for op in ops.children(thunk.parent)):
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
