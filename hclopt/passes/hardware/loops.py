"""Vitis unrolls a loop fully only if its length is constant. It has to, for every loop in a pipeline."""

from collections.abc import Iterator, Sequence

from hclopt.analysis.hardware import directives, model
from hclopt.analysis.hardware.model import Call, Item, Loop
from hclopt.ir import ops
from hclopt.ir.builder import Builder, segments
from hclopt.native.bindings import ir
from hclopt.passes.hardware.subject import Subject

_MOST_GUARDED = 1024


def bound_unrolled_loops(design: Subject) -> None:
    """Gives each such loop its greatest length, and puts its body under a guard."""
    functions = design.functions()
    loops = [op for function in functions for op in ops.walk(function, directives.LOOPS)]
    is_asked = any(directives.interval(op) or directives.unroll_factor(op) == 0 for op in (*functions, *loops))
    if not is_asked or all(directives.constant_trips(op) is not None for op in loops):
        return
    longest: dict[ir.Operation, int] = {}
    for loop in _unrolled([design.tree], False):
        if loop.trips is None and loop.op.name in directives.LOOPS:
            longest[loop.op] = 0
    for item in model.walk([design.tree]):
        if isinstance(item, Loop) and item.op in longest:
            longest[item.op] = max(longest[item.op], item.trip_range[1])
    for op, trips in list(longest.items()):
        if trips <= _MOST_GUARDED and _can_be_guarded(op):
            _guard(op, trips)
        else:
            problem = "Vitis cannot unroll this loop, since its length varies, nor pipeline one around it (HLS 214-187)"
            design.warn(op, problem, "pipeline this loop instead, or give it a constant bound and test the index")
    design.changed()


def _unrolled(items: Sequence[Item], is_in_pipeline: bool) -> Iterator[Loop]:
    for item in items:
        if isinstance(item, Loop) and (is_in_pipeline or directives.unroll_factor(item.op) == 0):
            yield item
        is_pipeline = isinstance(item, Loop | Call) and bool(directives.interval(model.holder(item)))
        for body in model.bodies(item):
            yield from _unrolled(body, is_in_pipeline or is_pipeline)


def _can_be_guarded(loop: ir.Operation) -> bool:
    if loop.name == "affine.for":
        return len(loop.attributes["lowerBoundMap"].value.results) == 1
    if loop.name != "scf.for" or "unsignedCmp" in loop.attributes:
        return False
    # A narrow counter could wrap around in the iterations that are added.
    start = loop.operands[0]
    return isinstance(start.type, ir.IndexType) or ops.constant_integer(start) is not None


def _guard(loop: ir.Operation, trips: int) -> None:
    """The body moves into an scf.if, within a new loop that counts from 0."""
    build, old, types = Builder.before(loop), ops.body(loop), list(loop.results.types)
    operands, labels = list(loop.operands), ops.attributes(loop)
    initial = operands[len(operands) - len(types) :]
    bounds = {
        "lowerBoundMap": ir.AffineMapAttr.get(ir.AffineMap.get_constant(0)),
        "upperBoundMap": ir.AffineMapAttr.get(ir.AffineMap.get_constant(trips)),
        "step": ir.IntegerAttr.get(ir.IndexType.get(), 1),
        **segments(0, 0, len(initial)),
    }
    if loop.name == "affine.for":
        new = build.op(loop.name, initial, types, regions=1, **(labels | bounds))
    else:
        limits = [build.constant(number, operands[0].type) for number in (0, trips, 1)]
        new = build.op(loop.name, limits + initial, types, regions=1, **labels)
    body = new.regions[0].blocks.append()
    count, *carried = (body.add_argument(value.type, loop.location) for value in old.arguments)
    inside = Builder.at_end(body, loop.location)
    index, end = _index_and_end(inside, loop, count)
    guard = inside.op("scf.if", [inside.compare("slt", index, end)], types, regions=2)
    inside.op(ops.terminator(old).name, list(guard.results))
    for argument, value in zip(old.arguments, (index, *carried), strict=True):
        argument.replace_all_uses_with(value)
    taken, (*work, yielded) = guard.regions[0].blocks.append(), ops.ops_in(old)
    for op in work:
        taken.append(op)
    Builder.at_end(taken, loop.location).op("scf.yield", list(yielded.operands))
    if carried:
        Builder.at_end(guard.regions[1].blocks.append(), loop.location).op("scf.yield", carried)
    ops.replace(loop, list(new.results))


def _index_and_end(build: Builder, loop: ir.Operation, count: ir.Value) -> tuple[ir.Value, ir.Value]:
    operands = list(loop.operands)
    if loop.name == "scf.for":
        return build.arith("addi", operands[0], build.arith("muli", count, operands[2])), operands[1]
    lows, highs, _ = loop.attributes["operandSegmentSizes"]
    lower, step = loop.attributes["lowerBoundMap"].value, int(loop.attributes["step"].value)
    position = lower.results[0] + ir.AffineDimExpr.get(lower.n_dims) * step
    map_ = ir.AffineMapAttr.get(ir.AffineMap.get(lower.n_dims + 1, lower.n_symbols, [position]))
    inputs = [*operands[: lower.n_dims], count, *operands[lower.n_dims : lows]]
    end = build.value("affine.min", operands[lows : lows + highs], count.type, map=loop.attributes["upperBoundMap"])
    return build.value("affine.apply", inputs, count.type, map=map_), end
