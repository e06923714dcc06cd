"""Keeps a sliding window over an array, so that a loop loads each element once."""

from collections.abc import Sequence

from hclopt.ir import ops
from hclopt.ir.accesses import AFFINE_ELEMENTWISE, access_of
from hclopt.ir.builder import Builder
from hclopt.native.bindings import ir
from hclopt.passes.schedule import dependences, indices, loops, windows
from hclopt.passes.schedule.indices import Constraint, Space, as_constant, constant
from hclopt.passes.schedule.step import Step, stage_name
from hclopt.passes.schedule.windows import Span

_LONGEST_UNROLLED_SHIFT = 64


def apply(step: Step) -> None:
    array, loop, stage, space = step.array(), step.loop(1), step.stage_of(1), Space()
    name, index, old = loops.name(loop), loops.index(loop), loops.range_of(space, loop)
    if list(map(as_constant, old.lower)) != [0] or old.step != 1 or len(loop.results):
        raise step.refusal(f"loop '{name}' must start at 0, have step 1 and have no iter_args")
    loads = [
        op
        for op in windows.affine_accesses(loop, array)
        if op.name == "affine.load" and index in space.values(*space.indices(op))
    ]
    if not loads or loops.defines(loop, array):
        raise step.refusal(f"no affine.load of this array is indexed by loop '{name}'")
    spans = windows.spans(space, loop, array, loads)
    axis, stride = _sliding_axis(step, space, spans, loop)
    _check(step, loop, loads)

    spans[axis + 1 :] = map(_whole_if_fixed, spans[axis + 1 :], array.type.shape[axis + 1 :])
    kept = [d for d, span in enumerate(spans) if span.extent > 1]
    label = ir.StringAttr.get(f"{stage_name(stage)}_reuse_{len(loops.around(loop))}")
    window = windows.allocate(Builder.before(stage), [spans[d].extent for d in kept], array, name=label)
    Builder.before(ops.terminator(stage.block)).op("memref.dealloc", [window])
    for number, load in enumerate(loads):
        if "from" in load.attributes:
            load.attributes["from"] = label
        space.redirect(load, window, [spans[d].offsets[number] for d in kept])

    # From here on the index counts elements, and the body runs whenever a window is complete.
    lag, starts = spans[axis].extent - 1, [span.start for span in spans]
    origin = space.substitute(starts[axis], index, constant(0))
    ends = [(end - 1) * stride + lag + 1 for end in old.upper]
    loop = loops.with_range(space, loop, old._replace(upper=ends))
    late = space.of(loops.index(loop)) - lag
    starts[axis] = origin + space.of(loops.index(loop))
    _rebase(space, loop, indices.floor_div(late, stride))
    complete = [Constraint(late), *([Constraint(late % stride, True)] if stride > 1 else [])]
    loops.move(loops.contents(loop), loops.when(loops.inside(loop), space, complete))
    _slide(Builder.before(loops.contents(loop)[0]), space, array, window, starts, kept, axis)
    indices.drop_unused_applies(loop)
    step.give_buffer(window)


def _sliding_axis(step: Step, space: Space, spans: Sequence[Span], loop: ir.Operation) -> tuple[int, int]:
    """The dimension along which the window moves, and by how much."""
    name, index = loops.name(loop), loops.index(loop)
    moving = [d for d, span in enumerate(spans) if index in space.values(span.start)]
    if len(moving) == 1:
        start = spans[moving[0]].start
        stride = as_constant(space.simplify(space.substitute(start, index, space.of(index) + 1) - start))
        if stride is not None and stride > 0:
            if spans[moving[0]].extent == 1:
                raise step.refusal(f"loop '{name}' reads one element at a time, so there is nothing to reuse")
            return moving[0], stride
    raise step.refusal(
        f"the loads do not form a window that slides with loop '{name}'",
        f"in one dimension, each index must be the same positive multiple of {name}, plus an offset",
    )


def _check(step: Step, loop: ir.Operation, loads: Sequence[ir.Operation]) -> None:
    """The window would not see what the loop writes."""
    program = dependences.program_around(loop)
    inside, same_run = program.accesses([loop]), dependences.later_in_iteration(len(program.of(loop).loops))
    writes, reads = [each for each in inside if each.writes], [each for each in inside if each.origin.op in loads]
    stale = dependences.find(writes, reads, same_run)
    dependences.forbid(step, stale, "the window would still hold the old value")


def _whole_if_fixed(span: Span, extent: int) -> Span:
    """As in hcl-opt, a line buffer holds whole lines."""
    start = as_constant(span.start)
    if start is None or start < 0 or start + span.extent > extent:
        return span
    return Span(constant(0), extent, [offset + start for offset in span.offsets])


def _rebase(space: Space, loop: ir.Operation, meaning: ir.AffineExpr) -> None:
    """Makes each use of the loop's index a use of this expression of it."""
    users = ops.uses(loops.index(loop))
    value = space.apply(Builder.at_start(ops.body(loop), loop.location), meaning)
    for user, number in users:
        user.operands[number] = value
    for access in ops.walk(loop, AFFINE_ELEMENTWISE):
        if value in access_of(access).subscripts:
            space.redirect(access, access_of(access).buffer, space.indices(access))


def _slide(
    build: Builder,
    space: Space,
    array: ir.Value,
    window: ir.Value,
    starts: Sequence[ir.AffineExpr],
    kept: Sequence[int],
    axis: int,
) -> None:
    """Shifts the window by one, and loads its newest slice."""
    extents, marks = dict(zip(kept, window.type.shape, strict=True)), windows.signedness_of(array)
    across = [d for d in kept if d != axis]
    build, nest = loops.each_cell(build, space, [extents[d] for d in across])
    for loop in nest:
        loop.attributes["spatial"] = ir.UnitAttr.get()
    offsets = {d: space.of(loops.index(loop)) for d, loop in zip(across, nest, strict=True)}

    def cell(position: ir.AffineExpr) -> list[ir.AffineExpr]:
        return [offsets.get(d, position) for d in kept]

    last, shifting = extents[axis] - 1, build
    positions = [constant(number) for number in range(min(last, _LONGEST_UNROLLED_SHIFT))]
    if last > _LONGEST_UNROLLED_SHIFT:
        shifting, (along,) = loops.each_cell(build, space, [last])
        positions = [space.of(loops.index(along))]
    for at in positions:
        space.store(shifting, space.load(shifting, window, cell(at + 1), **marks), window, cell(at), **marks)
    source = [start + offsets.get(d, 0) for d, start in enumerate(starts)]
    build = windows.within(build, space, array, source)
    space.store(build, space.load(build, array, source, **marks), window, cell(constant(last)), **marks)
