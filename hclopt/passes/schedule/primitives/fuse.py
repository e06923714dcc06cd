"""Collapses a nest into one loop. The iterations keep their order, and so every dependence holds."""

import math

from hclopt.ir.builder import Builder
from hclopt.native.bindings import ir
from hclopt.passes.schedule import loops, nests
from hclopt.passes.schedule.indices import Space, delinearize
from hclopt.passes.schedule.step import Step


def apply(step: Step) -> None:
    nest, space, ranges, guards = nests.directly_nested(step), Space(), [], []
    for loop in nest:
        range_, guard = nests.loosened(step, space, loop, nest[0], [])
        if (values := range_.constant()) is None:
            raise step.refusal(f"loop '{loops.name(loop)}' needs constant bounds")
        ranges.append(values)
        guards += guard
    counts = [max(0, -((each.start - each.stop) // each.step)) for each in ranges]
    if math.prod(counts) >= 2**63:
        raise step.refusal("the fused loop would have more iterations than an index can count")
    labels = {"loop_name": ir.StringAttr.get("_".join([*map(loops.name, nest), "fused"]))}
    if all(map(loops.is_reduction, nest)):
        labels["reduction"] = nest[0].attributes["reduction"]
    fused = loops.create(Builder.before(nest[0]), space, loops.Range.between(0, math.prod(counts)), labels)
    positions = delinearize(space.of(loops.index(fused)), [max(count, 1) for count in counts])
    build = loops.inside(fused)
    indices = [space.apply(build, at * each.step + each.start) for at, each in zip(positions, ranges, strict=True)]
    # The guards are in terms of the old indices, which must not end up under them.
    for loop, index in zip(nest, indices, strict=True):
        new = space.of(index)
        guards = [g._replace(expression=space.substitute(g.expression, loops.index(loop), new)) for g in guards]
    nests.replace(nest, [fused], indices, space, guards)
    step.give_loops([fused])
