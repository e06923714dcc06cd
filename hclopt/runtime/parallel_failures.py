"""Lets a program leave an OpenMP loop in which an assertion has failed, on any of its threads.

No thread may jump out of a parallel region. So the one that fails jumps to the end of its iteration, all skip the
iterations that are left, and the caller leaves once the region has ended.
"""

from collections.abc import Sequence

from hclopt.embedded import linking
from hclopt.ir import ops
from hclopt.ir.builder import Builder, integer, segments
from hclopt.ir.inventory import Inventory
from hclopt.native.bindings import ir
from hclopt.runtime.notices import Request

_WORDS_OF_A_JUMP = 128


def contain(root: ir.Operation, fail: str) -> None:
    inventory = Inventory(root)
    # A thread that left one of these would keep the others waiting for ever.
    if inventory.has("omp.critical", "omp.ordered", "omp.ordered.region"):
        return
    defined = {ops.symbol_name(op) for op in ops.children(root) if op.name == "llvm.func" and ops.blocks(op)}
    for call in inventory.all("llvm.call"):
        if ops.string_attribute(call, "callee") == fail:
            call.attributes["callee"] = ir.FlatSymbolRefAttr.get("hclopt_fail_in_loop")
    may_fail = defined | {"hclopt_fail_in_loop", ""}
    for loop in inventory.all("omp.loop_nest"):
        if any(ops.string_attribute(call, "callee") in may_fail for call in ops.walk(loop, ("llvm.call",))):
            _make_iterations_skippable(loop)
    for region in inventory.all("omp.parallel"):
        build = Builder.after(region)
        build.llvm_call("hclopt_after_region", [build.llvm_number(Request.LEAVE)])
    linking.link(root, "parallel_failures")


def _make_iterations_skippable(loop: ir.Operation) -> None:
    entry, pointer = ops.body(loop), ir.Type.parse("!llvm.ptr")
    body = entry.create_after()
    for op in ops.ops_in(entry):
        body.append(op)
    build = Builder.at_end(entry, loop.location)
    stack = build.value("llvm.intr.stacksave", [], pointer)
    words, word = build.llvm_number(_WORDS_OF_A_JUMP), ir.TypeAttr.get(integer(64))
    way_out = build.value(
        "llvm.alloca", [words], pointer, elem_type=word, alignment=ir.IntegerAttr.get(integer(64), 16)
    )
    outer = build.llvm_call("hclopt_set_iteration", [way_out], [pointer]).result
    has_jumped = build.llvm_call("_setjmp", [way_out], [integer(32)]).result
    must_skip = build.llvm_call("hclopt_must_skip", [has_jumped], [integer(1)]).result
    end = loop.regions[0].blocks.append()
    _branch(build, "llvm.cond_br", [must_skip], [end, body], **segments(1, 0, 0))
    for ending in (ops.terminator(block) for block in ops.blocks(loop)[:-1]):
        if ending.name == "omp.yield":
            _branch(Builder.before(ending), "llvm.br", [], [end])
            ending.erase()
    build = Builder.at_end(end, loop.location)
    build.llvm_call("hclopt_set_iteration", [outer], [pointer])
    build.op("llvm.intr.stackrestore", [stack])
    build.op("omp.yield")


def _branch(
    build: Builder, name: str, operands: Sequence[ir.Value], targets: Sequence[ir.Block], **attributes: ir.Attribute
) -> None:
    ir.Operation.create(name, [], list(operands), attributes, list(targets), 0, build.location, build.point)
