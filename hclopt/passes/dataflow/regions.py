"""Finds the blocks whose kernels run side by side, and makes each kernel one call."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from hclopt.analysis import effects as analysis
from hclopt.analysis.touches import STREAM_USE, Root, Touches, Use
from hclopt.hcl import streams
from hclopt.ir import effects, ops, outlining
from hclopt.ir.builder import Builder
from hclopt.ir.context import error_at, position
from hclopt.native.bindings import ir
from hclopt.passes.dataflow.families import Families, Family

MARK = "dataflow"


class KernelOps(NamedTuple):
    name: str
    members: list[ir.Operation]
    """A call, a loop that uses streams, or the ops that stand between two of those."""


class Region(NamedTuple):
    block: ir.Block
    kernels: list[KernelOps]
    """They reach from the first that uses a stream to the last. What stands around them runs before or after."""


def find(function: ir.Operation, touches: Touches) -> Iterator[Region]:
    """Inner ones first."""
    marked = [op for op in ops.walk(function, ("func.func", *effects.STRUCTURED)) if MARK in op.attributes]
    holders = dict.fromkeys(op for outer in marked for op in ops.walk(outer, ("func.func", *effects.STRUCTURED)))
    for holder in reversed(holders):
        for block in ops.blocks(holder):
            calls = (op for op in ops.ops_in(block) if op.name == "func.call" and touches.uses_streams(op))
            if (MARK in holder.attributes or sum(1 for _ in calls) > 1) and (kernels := _kernels(block, touches)):
                yield Region(block, kernels)


def _kernels(block: ir.Block, touches: Touches) -> list[KernelOps]:
    body = ops.ops_in(block)[:-1]
    streaming = [touches.uses_streams(op) for op in body]
    if not any(streaming):
        return []
    groups: list[list[ir.Operation]] = []
    made, is_open = set[ir.Value](), False
    first, end = streaming.index(True), len(body) - streaming[::-1].index(True)
    for op, uses_streams in zip(body[first:end], streaming[first:end], strict=True):
        if op.name == "memref.dealloc" or (_only_prepares(op) and made.isdisjoint(ops.captured_values(op))):
            continue
        if op.name == "memref.alloca":
            raise error_at(op, "the size of this buffer on the stack comes from a kernel", "use memref.alloc")
        stands_alone = op.name == "func.call" or (uses_streams and len(op.regions) > 0)
        if stands_alone or not is_open:
            groups.append([])
        groups[-1].append(op)
        made.update(op.results)
        is_open = not stands_alone
    return [KernelOps(name, group) for name, group in zip(_names(groups), groups, strict=True)]


def is_unordered(callee: ir.Operation | None) -> bool:
    """Allo marks the kernels that share arrays with the others in no order."""
    return callee is not None and "df.kernel" in callee.attributes


def _only_prepares(op: ir.Operation) -> bool:
    return op.name in streams.CREATORS or (not len(op.regions) and analysis.effects_of(op) == [])


def _names(groups: Sequence[Sequence[ir.Operation]]) -> Iterator[str]:
    names = [_name(group[0]) for group in groups]
    total, seen = Counter(names), Counter[str]()
    for name in names:
        seen[name] += 1
        yield f"{name}#{seen[name]}" if total[name] > 1 else name


def _name(first: ir.Operation) -> str:
    if first.name == "func.call":
        return f"@{ops.string_attribute(first, 'callee')}"
    what = "loop" if first.name.endswith((".for", ".while", ".parallel")) else "code"
    if stage := ops.string_attribute(first, "op_name"):
        return f"the {what} {stage}"
    return f"the {what} at line {where.line}" if (where := position(first.location)) else f"some {what}"


def channels(regions: Sequence[Region], families: Families, touches: Touches) -> set[Family]:
    """The streams that hold no more than their depth: those of a region, and those with both ends in one."""
    bounded: set[Family] = set()
    for region in regions:
        bounded.update(families.created_by(op) for op in ops.ops_in(region.block) if streams.is_creator(op))
        used: dict[Family, Use] = {}
        for op in (op for kernel in region.kernels for op in kernel.members):
            for root, use in touches.of(op).items():
                if use & STREAM_USE and not is_made_inside(root, op):
                    used[families.of(root)] = used.get(families.of(root), Use.NONE) | use
        bounded.update(family for family, use in used.items() if Use.GET | Use.PUT in use)
    return bounded


def is_made_inside(root: Root, op: ir.Operation) -> bool:
    return not isinstance(root, str) and (maker := ops.defining_op(root)) is not None and op in ops.ancestors(maker)


def as_calls(region: Region, function: ir.Operation, fresh_name: Callable[[str], str]) -> Region:
    return region._replace(
        kernels=[kernel._replace(members=[_as_call(kernel.members, function, fresh_name)]) for kernel in region.kernels]
    )


def _as_call(members: list[ir.Operation], function: ir.Operation, fresh_name: Callable[[str], str]) -> ir.Operation:
    if members[0].name == "func.call":
        return members[0]
    inside = {each for op in members for each in ops.walk(op)}
    made = [value for op in members for value in op.results]
    results = [value for value in made if any(user not in inside for user, _ in ops.uses(value))]
    given = [v for v in outlining.captured_values(members) if not outlining.is_made_by(v, ("arith.constant",))]
    build = Builder(ir.InsertionPoint(function), members[0].location)
    _, call = outlining.outline(members, given, results, fresh_name(f"{ops.symbol_name(function)}.kernel"), build)
    call.location = build.location
    return call
