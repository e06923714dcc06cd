"""Perfect nests: finding them, and building them anew in another order."""

from collections.abc import Sequence

from hclopt.analysis.integer_sets import before, equal
from hclopt.analysis.program import OpAccess
from hclopt.ir.builder import Builder
from hclopt.ir.context import position
from hclopt.native.bindings import ir
from hclopt.passes.schedule import dependences, loops, reductions
from hclopt.passes.schedule.dependences import names
from hclopt.passes.schedule.indices import Constraint, Space, constant
from hclopt.passes.schedule.loops import Range
from hclopt.passes.schedule.step import Step
from hclopt.support.diagnostics import note


def spanning(step: Step, given: Sequence[ir.Operation]) -> list[ir.Operation]:
    """The perfect nest from the outermost of these loops to the innermost."""
    nest = loops.perfect_nest(min(given, key=lambda loop: len(loops.around(loop))))
    for loop in given:
        if loop not in nest:
            where = note("the perfect nest ends with this loop", position(nest[-1].location))
            reason = f"loop '{loops.name(loop)}' is not perfectly nested in '{loops.name(nest[0])}'"
            raise step.refusal(reason, "a loop must hold only the next one, and have no iter_args", [where])
    return nest[: 1 + max(map(nest.index, given))]


def directly_nested(step: Step) -> list[ir.Operation]:
    given = step.several_loops()
    if spanning(step, given) != given:
        raise step.refusal("each loop must lie directly in the one before it")
    return given


def payload(nest: Sequence[ir.Operation]) -> list[ir.Operation]:
    """All that the loops hold, but for each other."""
    return [op for loop in nest for op in _leading(loop, nest)] + [
        op for loop in reversed(nest) for op in loops.contents(loop)[len(_leading(loop, nest)) + 1 :]
    ]


def _leading(loop: ir.Operation, nest: Sequence[ir.Operation]) -> list[ir.Operation]:
    held = loops.contents(loop)
    return held[: next((number for number, op in enumerate(held) if op in nest), len(held))]


def loosened(
    step: Step, space: Space, loop: ir.Operation, outermost: ir.Operation, outer: Sequence[ir.Value]
) -> tuple[Range, list[Constraint]]:
    """Bounds for a loop where, of the values in `outermost`, only `outer` exist; and the guard that makes up for it."""

    def is_available(bound: ir.AffineExpr) -> bool:
        return all(value in outer or not loops.defines(outermost, value) for value in space.values(bound))

    if loops.has_computed_bounds(loop, outermost):
        raise step.refusal(f"a bound of loop '{loops.name(loop)}' is computed inside the nest", "compute it before")
    old, index = loops.range_of(space, loop), space.of(loops.index(loop))
    lower, upper = ([bound for bound in side if is_available(bound)] for side in old[:2])
    guard = [Constraint(index - bound) for bound in old.lower if not is_available(bound)]
    if guard and old.step != 1:
        raise step.refusal(f"loop '{loops.name(loop)}' has both a step and a start that varies")
    guard += [Constraint(bound - index - 1) for bound in old.upper if not is_available(bound)]
    if not (lower and upper):
        if (box := dependences.extremes(space, index, loops.inside(loop).point.ref_operation.operation)) is None:
            raise step.refusal(f"the bounds of loop '{loops.name(loop)}' vary, and have no constant limit")
        lower, upper = lower or [constant(box[0])], upper or [constant(box[1] + 1)]
    return Range(lower, upper, old.step), guard


def permute(step: Step, nest: Sequence[ir.Operation], order: Sequence[ir.Operation]) -> list[ir.Operation]:
    """Returns the new loops."""
    _check(step, nest, order)
    space, build, made, guards = Space(), Builder.before(nest[0]), [], []
    for number, loop in enumerate(order):
        range_, guard = loosened(step, space, loop, nest[0], [loops.index(each) for each in order[:number]])
        labels = loops.labels(loop)
        if "op_name" in nest[0].attributes and loop == nest[0]:
            del labels["op_name"]
        made.append(loops.create(Builder(build.point, loop.location), space, range_, labels))
        build = loops.inside(made[-1])
        guards += guard
    replace(nest, made, [loops.index(made[order.index(loop)]) for loop in nest], space, guards)
    return made


def replace(
    nest: Sequence[ir.Operation],
    made: Sequence[ir.Operation],
    indices: Sequence[ir.Value],
    space: Space,
    guards: Sequence[Constraint],
) -> None:
    """Hands what a nest holds over to new loops, in which `indices` take the place of its own."""
    loops.move(payload(nest), loops.inside(made[-1]))
    loops.guard(made[-1], space, guards)
    for loop, index in zip(nest, indices, strict=True):
        loops.index(loop).replace_all_uses_with(index)
    if "op_name" in nest[0].attributes:
        made[0].attributes["op_name"] = nest[0].attributes["op_name"]
    nest[0].erase()
    loops.sink_indices(made[0])


def _check(step: Step, nest: Sequence[ir.Operation], order: Sequence[ir.Operation]) -> None:
    program = dependences.program_around(nest[0])
    depth, inside = len(program.of(nest[0]).loops), program.accesses(nest[:1])
    old, new = ([depth + nest.index(loop) for loop in each] for each in (nest, order))
    swapped = " and ".join(
        [
            dependences.same_iteration(depth),
            before(names("a", old), names("b", old)),
            before(names("b", new), names("a", new)),
        ]
    )
    free = [n for n, loop in zip(old, nest, strict=True) if not loops.is_reduction(loop)]
    unmarked = f"not ({equal(names('a', free), names('b', free))})"
    updates = reductions.updates_among(access.origin.op for access in inside)

    def shared_update(first: OpAccess, second: OpAccess) -> reductions.Update | None:
        update = updates.get(first.origin.op)
        return update if update is updates.get(second.origin.op) else None

    def matters(first: OpAccess, second: OpAccess) -> str | None:
        if (update := shared_update(first, second)) is None:
            return swapped
        return None if update.is_exact else f"{swapped} and {unmarked}"

    if broken := dependences.find(inside, inside, matters):
        help = "another order rounds differently; mark the loops `reduction` to allow that"
        dependences.forbid(step, broken, help if shared_update(broken.first, broken.second) else "")
