"""The questions that schedules ask of the dependence analysis, and how the answers are put to the user."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from hclopt.analysis import integer_sets
from hclopt.analysis.dependences import Conflict, Dependent, Order, Unknown, any_order, dependence, program_order
from hclopt.analysis.integer_sets import equal, vector
from hclopt.analysis.places import index_name
from hclopt.analysis.program import AccessModel, OpAccess, Site
from hclopt.ir import ops
from hclopt.ir.context import position
from hclopt.native.bindings import ir
from hclopt.passes.schedule import loops
from hclopt.passes.schedule.indices import Space
from hclopt.passes.schedule.step import Step
from hclopt.support.diagnostics import Diagnostic, note

if TYPE_CHECKING:
    import islpy as isl

Dependence = Conflict[Site]


def program_around(op: ir.Operation) -> AccessModel:
    """in_place_calls.py sees to it that the function's arguments do not overlap."""
    return AccessModel(ops.enclosing(op, ("func.func",)), distinct_arguments=True)


def names(side: str, depths: Iterable[int]) -> list[str]:
    """The indices of the loops at these depths: side `a` is the earlier access, and `b` the later one."""
    return [f"{side}_{index_name(depth)}" for depth in depths]


def same_iteration(depth: int) -> str:
    """The condition that the outermost loops have the same indices on both sides."""
    return equal(names("a", range(depth)), names("b", range(depth)))


def later_in_iteration(depth: int) -> Order[Site]:
    """Picks executions that follow each other within one iteration of the outermost loops."""
    return lambda first, second: f"{same_iteration(depth)} and {program_order(first, second)}"


def find(firsts: Sequence[OpAccess], seconds: Sequence[OpAccess], order: Order[Site] = any_order) -> Dependence | None:
    """A dependence that is certain, or else one that is possible."""
    match dependence(firsts, seconds, order):
        case Dependent(conflict) | Unknown(_, conflict):
            return conflict
    return None


def carried_by(program: AccessModel, loop: ir.Operation) -> Dependence | None:
    depth, inside = len(program.of(loop).loops), program.accesses([loop])
    index = index_name(depth)
    return find(inside, inside, lambda *_: f"{same_iteration(depth)} and a_{index} < b_{index}")


def forbid(step: Step, broken: Dependence | None, help: str = "") -> None:
    if broken is None:
        return
    if not broken.doubt:
        raise step.refusal(f"it would break {describe(broken)}", help, notes(broken))
    step.undecided(f"it would break {describe(broken)}", notes(broken))


def describe(broken: Dependence) -> str:
    return f"a {_verb(broken.second)}-after-{_verb(broken.first)} dependence on {_name(broken.first)}"


def notes(broken: Dependence) -> tuple[Diagnostic, Diagnostic]:
    """The two accesses, with an example of when they meet if they certainly do."""
    first, second = broken.first, broken.second
    if broken.doubt:
        return mention(first), mention(second, "and later this")
    example = _example(broken.pairs.wrap().flatten())
    depth = len(first.domain.loops)
    return _execution("this", first, example[:depth]), _execution("and later this", second, example[depth:])


def _example(points: isl.Set) -> list[str]:
    return [str(value) for value, _ in integer_sets.bounds(points.sample_point().to_set())]


def _execution(subject: str, access: OpAccess, indices: Sequence[str]) -> Diagnostic:
    what = _name(access)
    if access.indices:
        own, element = access.domain.indices("a"), list(map(str, access.element("a")))
        what += vector(_example(integer_sets.relation(own, element, equal(own, indices)).range()))
    named = zip(map(loops.name, access.origin.loops), indices, strict=True)
    when = ", ".join(f"{name or f'loop {depth}'} = {value}" for depth, (name, value) in enumerate(named))
    return note(f"{subject} {_verb(access)}s {what}{when and ' when '}{when}", position(access.origin.op.location))


def mention(access: OpAccess, subject: str = "this") -> Diagnostic:
    return note(f"{subject} may {_verb(access)} {_name(access)}{_doubt(access)}", position(access.origin.op.location))


def _verb(access: OpAccess) -> str:
    return "write" if access.writes else "read"


def _name(access: OpAccess) -> str:
    return ops.string_attribute(access.origin.op, "to" if access.writes else "from") or access.buffer.name


def _doubt(access: OpAccess) -> str:
    if access.indices is None or access.buffer.view is None:
        return ""
    if None in access.indices:
        return ", at an index that is not affine"
    return "" if access.domain.is_exact else ", under a condition that is not affine"


def extremes(space: Space, expression: ir.AffineExpr, op: ir.Operation) -> tuple[int, int] | None:
    """The least and the greatest value that an expression has where `op` runs. None if they are unknown."""
    program = program_around(op)
    place = program.of(op)
    (form,), domain = program.forms(place, *space.map([expression])), place.domain
    if form is None:
        return None
    values = integer_sets.relation(
        domain.indices("a"), [domain.text(form, "a")], domain.constraints("a"), program.parameters
    )
    ((low, high),) = integer_sets.bounds(values.range())
    return None if low is None or high is None else (low, high)


def timeline(accesses: Sequence[OpAccess], length: int, shape: Sequence[int]) -> isl.Map:
    """Maps each moment, as a vector of `length` numbers, to the elements that may be touched then."""
    moment, element = [f"t{n}" for n in range(length)], [f"e{n}" for n in range(len(shape))]
    exists = [f"0 <= {e} < {extent}" for e, extent in zip(element, shape, strict=True) if extent >= 0]
    touched = integer_sets.relation(moment, element, "false")
    for access in accesses:
        domain = access.domain
        at = [f"{e} = {index}" for e, index in zip(element, access.element("a"), strict=False) if index]
        when = equal(moment, [*access.moment("a"), *["0"] * length])
        constraints = " and ".join([when, domain.constraints("a"), *at, *exists])
        if domain.loops:
            constraints = f"exists ({', '.join(domain.indices('a'))} : {constraints})"
        touched = touched.union(integer_sets.relation(moment, element, constraints, access.parameters))
    return touched
