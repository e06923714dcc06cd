"""Finds the iterations in which each op of a function runs, and what its indices are there."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from hclopt.analysis import affine_forms
from hclopt.analysis.accesses import Domain
from hclopt.analysis.linear import Linear, variable
from hclopt.ir import ops
from hclopt.native.bindings import ir

_RUN_AT_MOST_ONCE = ("scf.if", "scf.index_switch", "memref.alloca_scope")


def index_name(depth: int) -> str:
    """The variable for the index of a loop that has this many loops around it."""
    return f"i{depth}"


@dataclass(frozen=True)
class Place:
    loops: tuple[ir.Operation, ...] = ()
    """The ops around it that may run their regions more than once, outermost first. Each has one variable."""
    domain: Domain = field(default_factory=Domain)
    known: Mapping[ir.Value, Linear | None] = field(default_factory=dict)
    """The loop indices, and the arguments of the calls that lead here."""


class Places:
    """The places of one function's ops."""

    def __init__(self, function: ir.Operation) -> None:
        self.function = function
        self.parameters: dict[str, ir.Value] = {}
        """The values outside all loops that expressions have mentioned so far, by their variables."""
        self._names: dict[ir.Value, str] = {}

    def of(self, op: ir.Operation) -> Place:
        parent = op.parent.operation
        if parent == self.function:
            return Place()
        return self.enter(self.of(parent), parent, list(parent.regions).index(op.block.region))

    def enter(self, place: Place, op: ir.Operation, region: int) -> Place:
        """The place inside a region of an op that stands at `place`."""
        if op.name in _RUN_AT_MOST_ONCE:
            return replace(place, domain=place.domain.given([None]))
        if op.name == "affine.if":
            return replace(place, domain=self._branch(place, op, region))
        name = index_name(len(place.loops))
        loops, domain = (*place.loops, op), replace(place.domain, loops=(*place.domain.loops, name))
        if op.name not in ("affine.for", "scf.for"):
            return Place(loops, domain.given([None]), place.known)
        (range_,) = affine_forms.read_loop(op, lambda value: self.form(place, value))
        index = variable(name)
        return Place(loops, domain.given(range_.constraints(index)), {**place.known, range_.variable: index})

    def _branch(self, place: Place, op: ir.Operation, region: int) -> Domain:
        conditions = affine_forms.read_condition(op, lambda value: self.form(place, value))
        if region == 0:
            return place.domain.given(conditions)
        known = tuple(each for each in conditions if each is not None)
        if len(known) < len(conditions):
            return place.domain.given([None])
        return replace(place.domain, refuted=(*place.domain.refuted, known))

    def form(self, place: Place, value: ir.Value) -> Linear | None:
        """An index as an affine expression, if it is one."""
        if value in place.known:
            return place.known[value]
        if not isinstance(value.type, ir.IndexType):
            return None
        maker = ops.defining_op(value)
        if maker is not None and (computed := affine_forms.read_op(maker, lambda each: self.form(place, each))):
            return computed
        if (value.owner.owner.operation if maker is None else maker.parent) != self.function:
            return None
        name = self._names.setdefault(value, f"p{len(self._names)}")
        self.parameters[name] = value
        return variable(name)

    def forms(self, place: Place, map_: ir.AffineMap, operands: Sequence[ir.Value]) -> list[Linear | None]:
        return affine_forms.read_map(map_, [self.form(place, value) for value in operands])
