"""The kernels and streams of a design, for Graphviz."""

from collections import defaultdict
from collections.abc import Iterator

from hclopt.analysis.touches import STREAM_USE, Root, Use
from hclopt.hcl import streams, types
from hclopt.ir import ops
from hclopt.native.bindings import ir
from hclopt.passes.dataflow import regions
from hclopt.passes.dataflow.design import Design, designs
from hclopt.reader.unit import Unit
from hclopt.support.diagnostics import HcloptError
from hclopt.targets.action import Output, Target


class Dot(Target):
    def lowering(self, unit: Unit) -> str:
        return "schedule"

    def finish(self, unit: Unit) -> Output:
        drawn = [(design, *each) for design in designs(unit.root) for each in _regions(design)]
        if not drawn:
            help = "kernels are the calls in a function with the attribute `dataflow`, before it is lowered"
            raise HcloptError("there is no dataflow region to draw", help=help)
        lines = [line for number, each in enumerate(drawn) for line in _cluster(f"r{number}", *each)]
        return Output("\n".join(["digraph design {", "  rankdir=LR;", "  node [shape=box];", *lines, "}\n"]).encode())


def _regions(design: Design) -> Iterator[tuple[ir.Operation, list[regions.KernelOps]]]:
    """Unlike the scheduler, this also wants the calls that use no stream."""
    by_block = {region.block: (function, region.kernels) for function, region in design.regions}
    for function in design.members:
        if regions.MARK in function.attributes and ops.blocks(function):
            _, kernels = by_block.pop(ops.body(function), (function, []))
            known = {kernel.members[0] for kernel in kernels}
            calls = [op for op in ops.ops_in(ops.body(function)) if op.name == "func.call" and op not in known]
            others = [regions.KernelOps(f"@{ops.string_attribute(call, 'callee')}", [call]) for call in calls]
            if kernels or others:
                yield function, kernels + others
    yield from by_block.values()


def _cluster(prefix: str, design: Design, function: ir.Operation, kernels: list[regions.KernelOps]) -> Iterator[str]:
    yield f"  subgraph cluster_{prefix} {{"
    yield f"    label={_quoted('@' + ops.symbol_name(function))};"
    users: dict[Root, dict[str, Use]] = defaultdict(dict)
    for number, kernel in enumerate(kernels):
        node = f"{prefix}_k{number}"
        callee = design.touches.callee(kernel.members[0])
        is_region = callee is not None and regions.MARK in callee.attributes
        shape = ", shape=box3d" if is_region else ""
        yield f"    {node} [label={_quoted(kernel.name)}{shape}];"
        for op in kernel.members:
            for root, use in design.touches.of(op).items():
                if use & STREAM_USE and not regions.is_made_inside(root, op):
                    users[root][node] = users[root].get(node, Use.NONE) | use
    for number, (root, uses) in enumerate(users.items()):
        name, label, is_array = _describe(design, root)
        writers, readers = ([node for node, use in uses.items() if end in use] for end in (Use.PUT, Use.GET))
        if is_array or not writers or not readers:
            yield f"    {(node := f'{prefix}_s{number}')} [label={_quoted(name, label)}, shape=ellipse];"
            yield from (f"    {writer} -> {node};" for writer in writers)
            yield from (f"    {node} -> {reader};" for reader in readers)
        else:
            yield from (f"    {a} -> {b} [label={_quoted(name, label)}];" for a in writers for b in readers)
    yield "  }"


def _describe(design: Design, root: Root) -> tuple[str, str, bool]:
    """Its name, what it holds, and whether it is an array."""
    creators = design.families.of(root).creators
    creator = next(iter(creators), None) if isinstance(root, str) else ops.defining_op(root)
    if creator is not None and streams.is_creator(creator):
        name, type_, shape = streams.name_of(creator), streams.created_type(creator), streams.created_shape(creator)
    else:
        assert not isinstance(root, str)
        name = "stream" if creator is not None else f"argument {ir.BlockArgument(root).arg_number}"
        type_, shape = root.type, []
    label = f"{types.restore(str(streams.item_type(type_)))}, depth {streams.depth_of(type_) or 'none'}"
    return name + "".join(f"[{extent}]" for extent in shape), label, bool(shape)


def _quoted(*lines: str) -> str:
    escaped = (line.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;") for line in lines)
    return '"' + "\\n".join("".join(c if c.isprintable() else "?" for c in line) for line in escaped) + '"'
