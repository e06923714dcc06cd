"""Lets one iteration of a loop work on a local copy of what it writes."""

from collections.abc import Sequence

from hclopt.ir import ops
from hclopt.ir.builder import Builder
from hclopt.native.bindings import ir
from hclopt.passes.schedule import dependences, indices, loops, windows
from hclopt.passes.schedule.indices import Space, constant
from hclopt.passes.schedule.step import Step
from hclopt.passes.schedule.windows import Span


def apply(step: Step) -> None:
    array, loop, space = step.array(), step.loop(1), Space()
    name, inner = loops.name(loop), ops.walk(loop, (loops.FOR,))[1:]
    if not inner:
        raise step.refusal(f"'{name}' is the innermost loop, so there is nothing to gather")
    if any(map(loops.is_reduction, (*loops.around(loop), loop))):
        raise step.refusal(f"loop '{name}' is a reduction, or lies inside one")
    accesses = windows.affine_accesses(loop, array)
    if all(op.name != "affine.store" for op in accesses) or loops.defines(loop, array):
        raise step.refusal(f"loop '{name}' has no affine.store to this array")
    _check(step, loop, array, accesses)

    spans = windows.spans(space, loop, array, accesses)
    kept = [d for d, span in enumerate(spans) if span.extent > 1]
    stem = next((loops.name(each) for each in inner if not loops.is_reduction(each)), name)
    first, last = Builder.before(loops.contents(loop)[0]), loops.inside(loop)
    local = windows.allocate(first, [spans[d].extent for d in kept] or [1], array)
    zero = _zero(first, array.type.element_type) if _overwrites_all(space, loop, spans, accesses) else None
    marks = windows.signedness_of(array)
    build, near, far = _each_element(first, space, array, spans, f"{stem}_init")
    space.store(build, zero or space.load(build, array, far, **marks), local, near, **marks)
    build, near, far = _each_element(last, space, array, spans, f"{stem}_back")
    space.store(build, space.load(build, local, near, **marks), array, far, **marks)
    last.op("memref.dealloc", [local])
    # This comes last because it erases the accesses, and `first` may point at one of them.
    for number, access in enumerate(accesses):
        space.redirect(access, local, [spans[d].offsets[number] for d in kept] or [constant(0)])
    indices.drop_unused_applies(loop)
    step.give_buffer(local)


def _check(step: Step, loop: ir.Operation, array: ir.Value, redirected: Sequence[ir.Operation]) -> None:
    """Whatever else reaches the array during an iteration would miss the copy."""
    program = dependences.program_around(loop)
    inside = program.accesses([loop])
    ours = [each for each in inside if each.origin.op in redirected]
    others = [each for each in inside if each not in ours and each.buffer.may_overlap(program.buffer(array))]
    writers = [each for each in others if each.writes]
    same_iteration = dependences.later_in_iteration(len(program.of(loop).loops) + 1)
    help = "only the affine loads and stores of this very memref can use the buffer"
    for firsts, seconds in ((ours, others), (writers, ours)):
        dependence = dependences.find(firsts, seconds, same_iteration)
        if dependence:
            dependences.forbid(step, dependence, help)
            return
    # The copy is written back whole, gaps included.
    if writers:
        step.undecided("writing the buffer back would undo another write", [dependences.mention(writers[0])])


def _overwrites_all(space: Space, loop: ir.Operation, spans: Sequence[Span], accesses: Sequence[ir.Operation]) -> bool:
    """Whether the array's old contents cannot matter, because one store is all there is and it fills the window."""
    if len(accesses) != 1:
        return False
    between = [op for op in ops.ancestors(accesses[0]) if op != loop and loops.encloses(loop, op)]
    if not all(op.name == loops.FOR and loops.range_of(space, op).constant() for op in between):
        return False
    ranges = {loops.index(op): op for op in between}
    for span in (span for span in spans if span.extent > 1):
        moving = space.values(span.offsets[0])
        if len(moving) != 1 or moving[0] not in ranges:
            return False
        values = loops.range_of(space, ranges.pop(moving[0])).constant() or range(0)
        if len(values) != span.extent or space.simplify(span.offsets[0] + values.start) != space.of(moving[0]):
            return False
    return True


def _zero(build: Builder, type_: ir.Type) -> ir.Value | None:
    if isinstance(type_, ir.FloatType):
        return build.value("arith.constant", [], type_, value=ir.FloatAttr.get(type_, 0.0))
    return build.constant(0, type_) if getattr(type_, "is_signless", False) else None


def _each_element(
    build: Builder, space: Space, array: ir.Value, spans: Sequence[Span], name: str
) -> tuple[Builder, list[ir.AffineExpr], list[ir.AffineExpr]]:
    """Loops over the window. Returns a builder for their body, and the indices into the buffer and into the array."""
    build, nest = loops.each_cell(build, space, [span.extent for span in spans if span.extent > 1])
    if nest:
        nest[0].attributes["buffer"] = ir.UnitAttr.get()
        nest[0].attributes["loop_name"] = ir.StringAttr.get(name)
        nest[-1].attributes["pipeline_ii"] = loops.i32(1)
    near = [space.of(loops.index(loop)) for loop in nest]
    offsets = iter(near)
    far = [span.start + next(offsets) if span.extent > 1 else span.start for span in spans]
    return windows.within(build, space, array, far), near or [constant(0)], far
