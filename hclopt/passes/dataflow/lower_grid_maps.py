from collections.abc import Iterator
from dataclasses import dataclass

from hclopt.analysis.touches import Touches, Use
from hclopt.ir import effects, layouts, ops
from hclopt.ir.builder import Builder, segments
from hclopt.ir.context import error_at
from hclopt.native.bindings import ir
from hclopt.passes import Pass
from hclopt.passes.hcl import buffers
from hclopt.support.diagnostics import Report

_TAKE_ANY_LAYOUT = (*effects.LOADS, *effects.STORES, "memref.copy", "memref.dim", "linalg.", "allo.print_memref")


@dataclass(frozen=True)
class LowerGridMaps(Pass):
    """Turn allo.grid_map into loops over its grid, whose body works on each point's shards."""

    def run(self, root: ir.Operation, report: Report) -> None:
        for op in reversed(ops.walk(root, ("allo.grid_map",))):
            if problem := next(_problems(op), None):
                raise error_at(op, f"cannot lower '{op.name}': it {problem}")
            _lower(op)


def _problems(op: ir.Operation) -> Iterator[str]:
    grid, sharding = list(op.attributes["grid"]), list(op.attributes["sharding"])
    if len(ops.blocks(op)) != 1:
        yield "needs a body of one block"
    elif min(grid, default=1) < 1:
        yield "needs a grid of positive extents"
    elif not len(op.operands) == len(sharding) == len(ops.body(op).arguments):
        yield "needs one list of axes, and one argument of its body, for each operand"
    else:
        for number, (whole, shard) in enumerate(zip(op.operands, ops.body(op).arguments, strict=True)):
            for problem in _shard_problems(whole.type, shard.type, sharding[number], grid):
                yield f"has an operand #{number} that {problem}"


def _shard_problems(whole: ir.Type, shard: ir.Type, axes: ir.Attribute, grid: list[int]) -> Iterator[str]:
    if not isinstance(whole, ir.MemRefType) or not whole.has_static_shape:
        yield f"must be a memref of static shape, but is {whole}"
    elif not isinstance(axes, ir.ArrayAttr) or [isinstance(a, ir.IntegerAttr) for a in axes] != [True] * whole.rank:
        yield "needs a grid axis, or -1, for each of its dimensions"
    elif any(axis.value >= len(grid) for axis in axes):
        yield f"is sharded along an axis that the grid {grid} does not have"
    else:
        parts = [grid[axis.value] if axis.value >= 0 else 1 for axis in axes]
        shape = [extent // part for extent, part in zip(whole.shape, parts, strict=True)]
        if any(extent % part for extent, part in zip(whole.shape, parts, strict=True)):
            yield f"cannot be divided evenly: {whole.shape} into {parts} parts"
        elif not isinstance(shard, ir.MemRefType) or (shard.shape, shard.element_type) != (shape, whole.element_type):
            yield f"has shards of shape {shape}, but the body takes {shard}"


def _lower(op: ir.Operation) -> None:
    build, point, body, used = Builder.before(op), [], ops.body(op), Touches().of(op)
    for extent in op.attributes["grid"]:
        build, index = build.loop(build.index(0), build.index(extent))
        point.append(index)
    copies = []
    for whole, shard, axes in zip(op.operands, body.arguments, op.attributes["sharding"], strict=True):
        view = _shard(build, whole, shard.type.shape, [point[a.value] if a.value >= 0 else None for a in axes], op)
        if view.type != shard.type and not all(user.name.startswith(_TAKE_ANY_LAYOUT) for user, _ in ops.uses(shard)):
            copy = buffers.allocate(build, shard.type)
            build.op("memref.copy", [view, copy])
            copies.append((copy, view, Use.WRITE in used.get(shard, Use.NONE)))
            view = copy
        shard.replace_all_uses_with(view)
    for inner in ops.ops_in(body):
        if inner.name != "allo.yield":
            build.point.insert(inner.detach_from_parent())
    for copy, view, is_written in copies:
        if is_written:
            build.op("memref.copy", [copy, view])
        build.op("memref.dealloc", [copy])
    op.erase()


def _shard(build: Builder, whole: ir.Value, shape: list[int], at: list[ir.Value | None], op: ir.Operation) -> ir.Value:
    if shape == whole.type.shape:
        return whole
    if (layout := layouts.strides_and_offset(whole.type)) is None:
        raise error_at(op, f"cannot take shards of {whole.type}", "its layout has to be strided")
    dynamic = ir.ShapedType.get_dynamic_stride_or_offset()
    offsets = [build.arith("muli", index, build.index(n)) for index, n in zip(at, shape, strict=True) if index]
    strides = [dynamic if stride is None else stride for stride in layout[0]]
    type_ = ir.MemRefType.get(
        shape, whole.type.element_type, ir.StridedLayoutAttr.get(dynamic, strides), whole.type.memory_space
    )
    return build.value(
        "memref.subview",
        [whole, *offsets],
        type_,
        static_offsets=ir.DenseI64ArrayAttr.get([dynamic if index else 0 for index in at]),
        static_sizes=ir.DenseI64ArrayAttr.get(shape),
        static_strides=ir.DenseI64ArrayAttr.get([1] * len(shape)),
        **segments(1, len(offsets), 0, 0),
    )
