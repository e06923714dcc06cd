"""A design as a tree. Each call has a body of its own, and each access names the array that it reaches."""

from __future__ import annotations

import functools
import itertools
import math
import operator
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from hclopt.analysis.hardware import signals
from hclopt.analysis.hardware.arrays import Cut, Cuts, Storage
from hclopt.analysis.hardware.signals import Test, Variable
from hclopt.analysis.linear import Linear, row_major
from hclopt.ir import ops
from hclopt.native.bindings import ir

# Vitis makes registers of a local array that is no larger.
_MOST_IN_REGISTERS = 4


@dataclass(eq=False)
class Memory:
    """An array, or an array of streams. As an item of a body, it is its declaration."""

    name: str
    home: ir.Value | ir.Operation
    """The value that stands for it where it is made, or the op of a global."""
    op: ir.Operation
    """Where a message about it points."""
    type: ir.Type
    kind: Literal["port", "local", "global", "constant"]
    shape: tuple[int, ...]
    cuts: Cuts = ()
    storage: Storage = field(default_factory=Storage)
    is_stream: bool = False
    depth: int | None = None
    """None leaves it to Vitis."""
    spelling: str = ""
    """The name of its value in the source, where somebody has looked that up."""
    serial: int = field(default_factory=signals.next_serial)

    def another(self) -> Memory:
        """As the same op declares it in another call or copy."""
        other = object.__new__(Memory)
        vars(other).update(vars(self), serial=signals.next_serial())
        return other

    @functools.cached_property
    def is_registers(self) -> bool:
        is_small = self.kind == "local" and math.prod(self.shape) <= _MOST_IN_REGISTERS and self.storage == Storage()
        return not self.is_stream and (is_small or all(cut.is_complete for cut in self.cuts))


class Fifo(NamedTuple):
    """One stream of an array of them."""

    memory: Memory
    place: tuple[int, ...] = ()

    @property
    def name(self) -> str:
        return self.memory.name + "".join(f"[{index}]" for index in self.place)

    @property
    def number(self) -> int:
        return sum(map(operator.mul, self.place, row_major(self.memory.shape)))


class Signal(NamedTuple):
    """A scalar. Constants, counters and what is computed from those alone have no node."""

    node: Node | None = None
    form: Linear | None = None
    test: Test | None = None
    least_of: tuple[Linear, ...] = ()
    """Where it is a minimum, the numbers that it is the least of."""
    literal: ir.Attribute | None = None
    """A constant that is no integer."""


@dataclass(eq=False)
class Node:
    """An op that computes; with `name` "input", a value that comes from outside, or from the last iteration."""

    op: ir.Operation
    name: str
    inputs: list[Signal]
    serial: int = field(default_factory=signals.next_serial)


@dataclass(eq=False)
class Access(Node):
    """`name` is load or store; or put, get or test. What is stored or put is the first input."""

    memory: Memory = field(kw_only=True)
    indices: tuple[Linear, ...] = field(kw_only=True)
    blocks: bool = field(default=True, kw_only=True)

    @property
    def writes(self) -> bool:
        return self.name in ("store", "put")

    @property
    def reach(self) -> list[list[int]]:
        """The values that each index may have."""
        pairs = zip(self.memory.shape, self.indices, strict=True)
        return [sorted(Cut(extent, extent).banks(index)) for extent, index in pairs]

    @property
    def fifos(self) -> Iterator[Fifo]:
        return (Fifo(self.memory, place) for place in itertools.product(*self.reach))


@dataclass(eq=False)
class Loop:
    op: ir.Operation
    name: str
    counter: Variable
    counts: tuple[Linear, ...]
    """It runs as often as the least of these says."""
    body: list[Item] = field(default_factory=list)
    carried: list[tuple[Node, Signal]] = field(default_factory=list)
    """Each value that an iteration is handed, with the one that it hands on."""
    target: int = 0
    """The interval that its pipeline aims at, or 0."""
    factor: int = 1
    """How many of the source's iterations the body holds."""
    is_region: bool = False

    @property
    def serial(self) -> int:
        return self.counter.serial

    @property
    def trip_range(self) -> tuple[int, int]:
        low, high = (max(0, min(side)) for side in zip(*map(signals.bounds, self.counts), strict=True))
        return low, high

    @property
    def trips(self) -> int | None:
        """Where that is constant."""
        low, high = self.trip_range
        return low if low == high else None

    @property
    def is_static(self) -> bool:
        return self.trips is not None or all(map(signals.is_static, self.counts))


@dataclass(eq=False)
class Unrolled:
    """Stands before the copies of a loop's body, where no loop is left."""

    op: ir.Operation
    name: str
    trips: int
    depth: int
    """How many such loops stand around it."""


@dataclass(eq=False)
class Branch:
    op: ir.Operation
    condition: Signal
    test: Test
    sides: tuple[list[Item], list[Item]]


@dataclass(eq=False)
class Call:
    op: ir.Operation
    """For the top function, that function."""
    function: ir.Operation
    body: list[Item]
    is_region: bool
    target: int = 0
    inputs: list[Signal] = field(default_factory=list)
    buffers: list[Memory | None] = field(default_factory=list)
    """What each operand is a view of."""
    returned: list[Memory] = field(default_factory=list)
    serial: int = field(default_factory=signals.next_serial)
    """All that is in it has a higher one."""

    @property
    def name(self) -> str:
        return f"@{ops.symbol_name(self.function)}"


Item = Node | Memory | Loop | Unrolled | Branch | Call
Region = Loop | Call


def bodies(item: Item) -> tuple[list[Item], ...]:
    return item.sides if isinstance(item, Branch) else (item.body,) if isinstance(item, Loop | Call) else ()


def walk(items: Iterable[Item]) -> Iterator[Item]:
    """In the order of the program. It keeps a stack, since nested generators would be slow in deep trees."""
    stack = [iter(items)]
    while stack:
        for item in stack[-1]:
            yield item
            if isinstance(item, (Branch, Loop, Call)):
                stack.append(itertools.chain(*bodies(item)))
                break
        else:
            stack.pop()


def accesses(items: Iterable[Item]) -> Iterator[Access]:
    return (item for item in walk(items) if isinstance(item, Access))


def regions(top: Region) -> list[Region]:
    """Outer ones first."""
    return [item for item in walk([top]) if isinstance(item, Loop | Call) and item.is_region]


def kernels(region: Region) -> list[Call]:
    """Those of a region that holds only declarations and calls."""
    return [item for item in region.body if isinstance(item, Call)]


def holder(region: Region) -> ir.Operation:
    """The function or loop that has the attribute `dataflow`."""
    return region.function if isinstance(region, Call) else region.op


def is_declared_in(memory: Memory, scope: Region) -> bool:
    is_returned = isinstance(scope, Call) and memory in scope.returned
    return memory.kind == "local" and memory.serial > scope.serial and not is_returned


def scopes(top: Call) -> Iterator[tuple[list[Item], list[Memory]]]:
    """Each body that declares streams, with those streams."""
    for body in (body for item in walk([top]) for body in bodies(item)):
        if declared := [item for item in body if isinstance(item, Memory) and item.is_stream]:
            yield body, declared
