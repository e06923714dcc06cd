"""The text of a function while it is being written, and what its current block can use."""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from hclopt.analysis.linear import Linear, number, variable
from hclopt.kernels import tree
from hclopt.kernels.emit.abilities import Abilities
from hclopt.kernels.tree import Buffer, Cell, Value
from hclopt.kernels.tree.neighbours import Group


class Held(NamedTuple):
    """An SSA value."""

    name: str
    element: str
    lanes: int = 1

    @property
    def type(self) -> str:
        return f"vector<{self.lanes}x{self.element}>" if self.lanes > 1 else self.element


class Lanes(NamedTuple):
    """The vector loop that is being written."""

    name: str = ""
    width: int = 1
    starts_at_zero: bool = False
    mask: Held | None = None
    """The lanes that are active, if not all are. At least one is."""

    def at(self, lane: int) -> dict[str, Linear]:
        """Turns an index into that of one lane."""
        return {self.name: number(lane) if self.starts_at_zero else variable(self.name) + lane}


@dataclass
class Visible:
    names: dict[str | Buffer, Held] = field(default_factory=dict)
    registers: dict[Cell, Held] = field(default_factory=dict)
    loaded: dict[Buffer, dict[Cell, Held]] = field(default_factory=dict)
    computed: dict[str, str] = field(default_factory=dict)
    lanes: Lanes = field(default_factory=Lanes)
    made_under: dict[Cell, Held | None] = field(default_factory=dict)
    """The mask under which each register was first set."""
    groups: dict[Cell, Group] = field(default_factory=dict)
    held_back: dict[Buffer, dict[Cell, Held]] = field(default_factory=dict)
    """What is yet to be written."""

    def nested(self) -> Visible:
        loaded = {buffer: dict(cells) for buffer, cells in self.loaded.items()}
        names, registers, computed = dict(self.names), dict(self.registers), dict(self.computed)
        return Visible(names, registers, loaded, computed, self.lanes, dict(self.made_under))

    def forget(self, buffers: Iterable[Buffer]) -> None:
        for buffer in buffers:
            self.loaded.pop(buffer, None)


class Code:
    def __init__(self, abilities: Abilities | None = None) -> None:
        self.abilities = abilities or Abilities()
        self.now = Visible()
        self.lines: list[str] = []
        self.at_entry: list[str] = []
        self._numbers = itertools.count()

    def fresh(self) -> str:
        return f"%{next(self._numbers)}"

    def op(self, text: str) -> str:
        self.lines.append(f"{(name := self.fresh())} = {text}")
        return name

    def pure(self, text: str) -> str:
        """Writes the op only if the block cannot see one like it."""
        if (name := self.now.computed.get(text)) is None:
            name = self.now.computed[text] = self.op(text)
        return name

    @contextlib.contextmanager
    def block(self) -> Iterator[list[str]]:
        """Gives the lines of a nested block, for the caller to place."""
        outside = self.now, self.lines
        self.now, self.lines = self.now.nested(), []
        yield self.lines
        self.now, self.lines = outside

    @contextlib.contextmanager
    def in_lanes(self, lanes: Lanes) -> Iterator[None]:
        outside, self.now.lanes = self.now.lanes, lanes
        yield
        self.now.lanes = outside

    def varies(self, value: Value) -> bool:
        return self.now.lanes.name in value.variables

    def number(self, value: int, type_: str = "index") -> Held:
        return Held(self.pure(f"arith.constant {value} : {type_}"), type_)

    def numbers(self, values: Sequence[int], type_: str = "index") -> Held:
        vector = Held("", type_, len(values))
        return vector._replace(name=self.pure(f"arith.constant dense<{list(values)}> : {vector.type}"))

    def zeros(self, element: str, lanes: int) -> Held:
        return self.widened(self.apply("arith.constant", element, [], tree.zero(element).attributes), lanes)

    def widened(self, held: Held, lanes: int) -> Held:
        if held.lanes == lanes:
            return held
        wide = Held("", held.element, lanes)
        return wide._replace(name=self.pure(f"vector.broadcast {held.name} : {held.type} to {wide.type}"))

    def apply(self, name: str, element: str, operands: Sequence[Held], attributes: str = "") -> Held:
        """On vectors, if any operand is one."""
        lanes = max([each.lanes for each in operands], default=1)
        if lanes > 1:
            operands = [self.widened(each, lanes) for each in operands]
        type_ = Held("", element, lanes).type
        text = f'"{name}"({names(operands)}) {{{attributes}}} : ({types(operands)}) -> {type_}'
        return Held(self.pure(text), element, lanes)

    def arith(self, name: str, left: Held, right: Held, flags: str = "") -> Held:
        """For an op whose result has the type of its operands."""
        lanes = max(left.lanes, right.lanes)
        left, right = self.widened(left, lanes), self.widened(right, lanes)
        return left._replace(name=self.pure(f"arith.{name} {left.name}, {right.name}{flags} : {left.type}"))

    def compare(self, predicate: str, left: Held, right: Held) -> Held:
        return self.arith(f"cmpi {predicate},", left, right)._replace(element="i1")

    def both(self, first: Held, second: Held) -> Held:
        """Unlike `and`, this does not pass on the poison of a second test that was never meant to be made."""
        return self.select(first, second, self.number(0, "i1"))

    def select(self, condition: Held, chosen: Held, other: Held) -> Held:
        return self.apply("arith.select", chosen.element, [condition, chosen, other])

    def across(self, how: str, held: Held) -> Held:
        """Combines all lanes, by a kind of vector.reduction."""
        if held.lanes == 1:
            return held
        text = f"vector.reduction <{how}>, {held.name} : {held.type} into {held.element}"
        return Held(self.pure(text), held.element)

    def lane(self, held: Held, lane: int) -> Held:
        if held.lanes == 1:
            return held
        return Held(self.pure(f"vector.extract {held.name}[{lane}] : {held.element} from {held.type}"), held.element)

    def lane_at(self, held: Held, lane: Held) -> Held:
        if held.lanes == 1:
            return held
        text = f"vector.extract {held.name}[{lane.name}] : {held.element} from {held.type}"
        return Held(self.pure(text), held.element)

    def last_active_lane(self) -> Held:
        lanes = self.now.lanes
        if lanes.mask is None:
            return self.number(lanes.width - 1)
        numbers = self.select(lanes.mask, self.numbers(range(lanes.width), "i16"), self.number(0, "i16"))
        return self.apply("arith.index_castui", "index", [self.across("maxui", numbers)])

    def extent(self, buffer: Buffer, dimension: int) -> Held:
        memref, which = self.now.names[buffer].name, self.number(dimension).name
        return Held(self.pure(f"memref.dim {memref}, {which} : {buffer.type}"), "index")

    def vector_of(self, lanes: Sequence[Held]) -> Held:
        whole = lanes[0]._replace(lanes=len(lanes))
        return whole._replace(name=self.pure(f"vector.from_elements {names(lanes)} : {whole.type}"))

    def shuffled(self, first: Held, second: Held, chosen: Iterable[int]) -> Held:
        mask = list(chosen)
        if len(mask) == 1:
            return self.lane(first, mask[0])
        text = f"vector.shuffle {first.name}, {second.name} {mask} : {first.type}, {second.type}"
        return Held(self.pure(text), first.element, len(mask))

    def reversed(self, held: Held) -> Held:
        return self.shuffled(held, held, range(held.lanes)[::-1])


def names(values: Iterable[Held]) -> str:
    return ", ".join([each.name for each in values])


def types(values: Iterable[Held]) -> str:
    return ", ".join([each.type for each in values])


def typed(values: Sequence[Held]) -> str:
    """As a terminator lists them."""
    return f"{names(values)} : {types(values)}" if values else ""
