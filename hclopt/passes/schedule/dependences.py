"""Finds the pairs of accesses whose order matters, exactly, with isl.

The loop indices of the earlier access are `a0`, `a1`... and those of the later one `b0`, `b1`...
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

import islpy as isl

from hclopt.ir import ops
from hclopt.ir.context import position
from hclopt.native.bindings import ir
from hclopt.passes.schedule import loops
from hclopt.passes.schedule.accesses import Access, Model
from hclopt.passes.schedule.indices import Space
from hclopt.passes.schedule.step import Step
from hclopt.support.diagnostics import Diagnostic, note

Condition = Callable[[Access, Access], "str | isl.Map"]
"""Which executions of two accesses are of interest."""


def names(prefix: str, numbers: Sequence[int]) -> list[str]:
    return [f"{prefix}{number}" for number in numbers]


def vector(parts: Sequence[str]) -> str:
    return f"[{', '.join(parts)}]"


def equal(left: Sequence[str], right: Sequence[str]) -> str:
    return " and ".join(["true", *(f"{a} = {b}" for a, b in zip(left, right, strict=False))])


def before(left: Sequence[str], right: Sequence[str]) -> str:
    """Lexicographically."""
    cases = (f"({equal(left[:n], right)} and {left[n]} < {right[n]})" for n in range(min(len(left), len(right))))
    return f"({' or '.join(['false', *cases])})"


def same_iteration(depth: int) -> str:
    """Of the outermost loops."""
    return equal(names("a", range(depth)), names("b", range(depth)))


def in_order(first: Access, second: Access) -> str:
    return before([t.replace("@", "a") for t in first.time], [t.replace("@", "b") for t in second.time])


class Dependence(NamedTuple):
    first: Access
    second: Access
    pairs: isl.Map

    @property
    def is_certain(self) -> bool:
        first, second = self.first, self.second
        has_parameters = any("p" in (index or "") for access in (first, second) for index in access.indices or ())
        return first.is_exact and second.is_exact and first.buffer.view == second.buffer.view and not has_parameters

    def __str__(self) -> str:
        first, second = ("write" if access.writes else "read" for access in self[:2])
        return f"a {second}-after-{first} dependence on {_name(self.first)}"

    def notes(self) -> tuple[Diagnostic, Diagnostic]:
        """The two accesses, with an example of when they meet."""
        point = self.pairs.wrap().sample_point()
        depth = len(self.first.place.loops)
        at = [point.get_coordinate_val(isl.dim_type.set, n) for n in range(depth + len(self.second.place.loops))]
        return self._note("this", self.first, at[:depth]), self._note("and later this", self.second, at[depth:])

    def _note(self, subject: str, access: Access, at: Sequence[isl.Val]) -> Diagnostic:
        if not self.is_certain:
            return mention(access, subject)
        verb, what = "write" if access.writes else "read", _name(access)
        if access.indices:
            given = equal(access.place.variables("a"), list(map(str, at)))
            cell = isl.Map(f"{{ {_instance(access, 'a')} -> {_cell(access, 'a')} : {given} }}").range().sample_point()
            what += vector([str(cell.get_coordinate_val(isl.dim_type.set, n)) for n in range(len(access.indices))])
        named = zip(map(loops.name, access.place.loops), at, strict=True)
        when = ", ".join(f"{name or f'loop {depth}'} = {value}" for depth, (name, value) in enumerate(named))
        return note(f"{subject} {verb}s {what}{when and ' when '}{when}", position(access.op.location))


def mention(access: Access, subject: str = "this") -> Diagnostic:
    verb = "write" if access.writes else "read"
    return note(f"{subject} may {verb} {_name(access)}{_doubt(access)}", position(access.op.location))


def _name(access: Access) -> str:
    return ops.string_attribute(access.op, "to" if access.writes else "from") or access.buffer.name


def _doubt(access: Access) -> str:
    if access.indices is None or access.buffer.view is None:
        return ""
    if not all(access.indices):
        return ", at an index that is not affine"
    return "" if access.place.is_certain else ", under a condition that is not affine"


def _instance(access: Access, prefix: str) -> str:
    return vector(access.place.variables(prefix))


def _cell(access: Access, prefix: str) -> str:
    return vector([str(index).replace("@", prefix) for index in access.indices or ()])


def meetings(model: Model, first: Access, second: Access, condition: str = "true") -> isl.Map:
    """The executions of `first`, each with those of `second` that may touch the same element."""
    found = [first.place.constraints("a"), second.place.constraints("b"), f"({condition})"]
    if first.buffer.root is not None and first.buffer.root == second.buffer.root:
        found.append(same_iteration(first.buffer.depth))
    if first.buffer.view is not None and first.buffer.view == second.buffer.view:
        pairs = zip(first.indices or (), second.indices or (), strict=False)
        found += [f"{a.replace('@', 'a')} = {b.replace('@', 'b')}" for a, b in pairs if a and b]
    return relation(model, first.place.variables("a"), second.place.variables("b"), " and ".join(found))


def relation(model: Model, inputs: Sequence[str], outputs: Sequence[str], constraints: str = "true") -> isl.Map:
    return isl.Map(model.declare(f"{vector(inputs)} -> {vector(outputs)} : {constraints}"))


def find(
    model: Model, firsts: Sequence[Access], seconds: Sequence[Access], condition: Condition = lambda *_: "true"
) -> Dependence | None:
    """A certain one, if there is any."""
    possible = None
    for first in firsts:
        for second in seconds:
            if not (first.writes or second.writes) or not first.buffer.may_overlap(second.buffer):
                continue
            wanted = condition(first, second)
            if isinstance(wanted, str):
                pairs = meetings(model, first, second, wanted)
            else:
                pairs = meetings(model, first, second).intersect(wanted)
            if not pairs.is_empty():
                found = Dependence(first, second, pairs)
                if found.is_certain:
                    return found
                possible = possible or found
    return possible


def carried_by(model: Model, loop: ir.Operation) -> Dependence | None:
    depth, inside = len(model.of(loop).loops), model.accesses([loop])
    return find(model, inside, inside, lambda *_: f"{same_iteration(depth)} and a{depth} < b{depth}")


def forbid(step: Step, broken: Dependence | None, help: str = "") -> None:
    if broken is None:
        return
    if broken.is_certain:
        raise step.refusal(f"it would break {broken}", help, broken.notes())
    step.undecided(f"it would break {broken}", broken.notes())


def extremes(space: Space, expression: ir.AffineExpr, op: ir.Operation) -> tuple[int, int] | None:
    """The least and the greatest value that an expression has where `op` runs. None if they are unknown."""
    model = Model.around(op)
    place = model.of(op)
    if (text := model.expression(place, space, expression)) is None:
        return None
    values = relation(model, place.variables("a"), [text.replace("@", "a")], place.constraints("a")).range()
    values = values.project_out(isl.dim_type.param, 0, values.dim(isl.dim_type.param))
    low, high = values.dim_min_val(0), values.dim_max_val(0)
    return (low.to_python(), high.to_python()) if low.is_int() and high.is_int() else None


def timeline(model: Model, accesses: Sequence[Access], length: int, shape: Sequence[int]) -> isl.Map:
    """From each moment, as a vector of `length` numbers, to the elements that may be touched then."""
    moment, cell = names("t", range(length)), names("e", range(len(shape)))
    exists = [f"0 <= {e} < {extent}" for e, extent in zip(cell, shape, strict=True) if extent >= 0]
    found = relation(model, moment, cell, "false")
    for access in accesses:
        at = [f"{e} = {index}" for e, index in zip(cell, access.indices or (), strict=False) if index]
        constraints = " and ".join([equal(moment, [*access.time, *["0"] * length]), *access.place.domain, *at, *exists])
        pairs = relation(model, access.place.variables("a"), [*moment, *cell], constraints.replace("@", "a"))
        both = isl.Map.from_range(pairs.range())
        found = found.union(both.move_dims(isl.dim_type.in_, 0, isl.dim_type.out, 0, length))
    return found
