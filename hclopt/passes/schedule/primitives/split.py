"""One loop becomes two, which run the same iterations in the same order."""

from hclopt.ir import ops
from hclopt.ir.builder import Builder
from hclopt.native.bindings import ir
from hclopt.passes.schedule import loops
from hclopt.passes.schedule.indices import Space, apply_map, as_constant, ceil_div, constant
from hclopt.passes.schedule.loops import Range
from hclopt.passes.schedule.step import Step


def apply(step: Step) -> None:
    step.give_loops(split(step, step.loop(0), step.factor()))


def split(step: Step, loop: ir.Operation, factor: int) -> list[ir.Operation]:
    space, name, zero = Space(), loops.name(loop), [constant(0)]
    old = loops.range_of(space, loop)
    if len(old.lower) != 1:
        raise step.refusal(f"loop '{name}' starts at the largest of several bounds")
    counts = [ceil_div(space.simplify(end - old.lower[0]), old.step) for end in old.upper]

    def labels(suffix: str, *kept: str) -> dict[str, ir.Attribute]:
        kept_labels = {key: value for key, value in loops.labels(loop).items() if key in kept}
        return {**kept_labels, "loop_name": ir.StringAttr.get(f"{name}.{suffix}")}

    tiles = Range(zero, [ceil_div(count, factor) for count in counts])
    outer_labels = labels("outer", "reduction", "op_name")
    outer = loops.create(Builder.before(loop), space, tiles, outer_labels, loops.initial_values(loop))
    done = space.of(loops.index(outer)) * factor
    uneven = [count - done for count in counts if (n := as_constant(count)) is None or n % factor]
    points, carried = Range(zero, [constant(factor), *uneven]), list(ops.body(outer).arguments)[1:]
    inner = loops.create(loops.inside(outer), space, points, labels("inner", "reduction"), carried)
    for number, result in enumerate(inner.results):
        ops.terminator(ops.body(outer)).operands[number] = result

    build = loops.inside(inner)
    total = ir.AffineMap.get(2, 0, [ir.AffineDimExpr.get(0) + ir.AffineDimExpr.get(1)])
    index = apply_map(build, total, [space.apply(build, done), loops.index(inner)])
    if as_constant(old.lower[0]) != 0 or old.step != 1:
        index = space.apply(build, space.of(index) * old.step + old.lower[0])
    loops.take_body(loop, inner, [index, *list(ops.body(inner).arguments)[1:]])
    ops.replace(loop, list(outer.results))
    loops.sink_indices(outer)
    return [outer, inner]
