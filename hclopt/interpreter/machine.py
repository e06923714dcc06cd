"""A module that is ready to run, and the state of the run that is under way."""

import contextlib
import itertools
import math
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from hclopt.interpreter import memory, types
from hclopt.interpreter.faults import Site, TooLong, Unsupported
from hclopt.interpreter.latitude import Latitude, Role
from hclopt.interpreter.memory import Allocation, MemRef, Owner
from hclopt.interpreter.numbers import forbid
from hclopt.interpreter.types import Type
from hclopt.interpreter.values import Lanes, Shape, Value
from hclopt.ir import ops
from hclopt.ir.context import position
from hclopt.native.bindings import ir
from hclopt.native.capsules import address_of

# A step is about the time of one scalar op. numpy does this many elements in that time.
_ELEMENTS_PER_STEP = 200
_OBJECTS_PER_STEP = 4
_MOST_ELEMENTS = 1 << 26
_DEEPEST_CALL = 1000
_PAGE = 1 << 40

SYMBOLIC_TRIPS = 4
"""How often a loop with symbolic bounds is followed."""


class TooManyTrips(TooLong):
    pass


class Event(NamedTuple):
    """Something that the program has done to the world outside it."""

    name: str
    values: list[Value]
    is_in_order: bool
    is_of_unknown_op: bool
    """Upstream's tests use unknown ops as mere consumers, which passes reorder and repeat."""


class StandIns(NamedTuple):
    """Has unknown ops, and these declared functions, answered for instead of refused."""

    functions: Collection[str]
    seed: int = 0


class Machine(ABC):
    """Reading an op may leave a cached attribute on it, so `root` should be a copy."""

    def __init__(self, root: ir.Operation, is_symbolic: bool = False, assumes_fast_math: bool = False) -> None:
        self.root, self.is_symbolic, self.assumes_fast_math = root, is_symbolic, assumes_fast_math
        self._types: dict[ir.Type, Type] = {}
        self._bodies: dict[int, Callable[..., list[Value]]] = {}
        self._tables: dict[int, dict[str, ir.Operation]] = {}
        self.start(0)

    def start(self, steps: int, latitude: Latitude | None = None, stand_ins: StandIns | None = None) -> None:
        """Forgets the last run."""
        self.steps_left, self.latitude, self.stand_ins = steps, latitude or Latitude(), stand_ins
        self.is_original, self.is_changed = self.latitude.role is Role.ORIGINAL, self.latitude.role.is_changed
        self.used_stand_ins = self.made_up_values = self.has_clamped_mask = self.may_have_raced = False
        self.is_restricted = False
        """Whether the program has said that some buffer is reached in one way only."""
        self.events: list[Event] = []
        self.calls = Counter[str]()
        """How often each stand-in has been asked the same thing."""
        self.write: Callable[[str], object] = lambda _: None
        """Takes what the program prints."""
        self.globals: dict[str, MemRef] = {}
        self.parallel_depth = 0
        self.mask: Lanes | None = None
        """That of the `vector.mask` around the op that runs."""
        self.iteration: Sequence[Value] = ()
        """That of the linalg op around the op that runs."""
        self._stacks: list[list[Allocation]] = []
        self._addresses = itertools.count(_PAGE, _PAGE)

    def call(self, function: ir.Operation, arguments: Sequence[Value]) -> list[Value]:
        with np.errstate(all="ignore"):
            return self.callable(function)(*arguments)

    def callable(self, function: ir.Operation) -> Callable[..., list[Value]]:
        key, end = address_of(function), Site("func.return", position(function.location))

        def call(*arguments: Value) -> list[Value]:
            if function.name != "func.func":
                raise Unsupported(f"{ops.symbol_path(function)} is '{function.name}'")
            if len(self._stacks) > _DEEPEST_CALL:
                raise TooLong(f"calls nest deeper than {_DEEPEST_CALL}")
            if key not in self._bodies:
                self._bodies[key] = self._read(function)
            with self.stack_frame(end):
                return self._bodies[key](*arguments)

        return call

    @abstractmethod
    def _read(self, function: ir.Operation) -> Callable[..., list[Value]]: ...

    def symbol(self, name: str, user: ir.Operation) -> ir.Operation:
        for scope in ops.ancestors(user):
            if scope.name.endswith(".module"):
                if (key := address_of(scope)) not in self._tables:
                    self._tables[key] = {ops.symbol_name(op): op for op in ops.children(scope)}
                if name in self._tables[key]:
                    return self._tables[key][name]
        raise Unsupported(f"refers to @{name}, which is not there")

    def type(self, type_: ir.Type) -> Type:
        if type_ not in self._types:
            self._types[type_] = types.read(type_)
        return self._types[type_]

    def spend(self, steps: int) -> None:
        self.steps_left -= steps
        if self.steps_left < 0:
            raise TooLong("runs for too many steps")

    def spend_on(self, shape: Sequence[int], one_by_one: bool = False) -> None:
        """Comes before an array is made."""
        if (count := math.prod(shape)) > _MOST_ELEMENTS or max(shape, default=0) > _MOST_ELEMENTS:
            raise TooLong(f"has more than {_MOST_ELEMENTS:,} elements")
        self.spend(count // (_OBJECTS_PER_STEP if one_by_one else _ELEMENTS_PER_STEP))

    def expect(self, steps: int) -> None:
        """Gives up at once on work that is sure to be too long."""
        if steps > self.steps_left:
            raise TooLong("runs for too many steps")

    def counting(self, lower: Value, upper: Value, step: Value) -> Iterable[Value]:
        """The values of a loop's counter, which does not wrap around."""
        forbid(step <= 0, "has a step that is not positive")
        if not type(lower) is type(upper) is type(step) is int:
            return _counting_symbols(lower, upper, step)
        self.expect(trips := (upper - lower) // step)
        return self.paced(range(lower, upper, step), trips) if trips > 16 else range(lower, upper, step)

    def paced(self, iterations: Iterable[Value], count: int) -> Iterator[Value]:
        """Gives up early if the first iterations show that the rest will be far too long."""
        start = self.steps_left
        for done, iteration in enumerate(iterations):
            if done == 4:
                self.expect((start - self.steps_left) * count // 16)
            yield iteration

    def allocate(self, type_: Type, shape: Shape, owner: Owner, fill: Callable[[Shape], Lanes], gap: int = 0) -> MemRef:
        offset, strides = memory.layout(type_, shape, gap)
        last = offset + sum(max(stride, 0) * (extent - 1) for stride, extent in zip(strides, shape, strict=True))
        size = 0 if 0 in shape else (last + 1) * math.prod(type_.cell)
        self.spend_on((size,))
        allocation = Allocation(fill((size,)), type_.element, owner, next(self._addresses))
        if owner == "stack":
            self._stacks[-1].append(allocation)
        return MemRef(allocation, offset, shape, strides, type_.cell)

    def buffer_holding(self, lanes: Lanes, type_: Type, owner: Owner = "heap", gap: int = 0) -> MemRef:
        shape = lanes.shape[: len(lanes.shape) - len(type_.cell)]
        if type_.strides is None:
            self.spend_on(lanes.shape)
            return self.allocate(type_, shape, owner, lambda size: lanes.copy().reshape(size))
        buffer = self.allocate(type_, shape, "heap", lambda size: Lanes(np.zeros(size, type_.element.dtype)), gap)
        buffer.write(lanes)
        buffer.allocation.owner, buffer.allocation.is_frozen = owner, owner == "constant"
        return buffer

    def contents(self, buffer: MemRef) -> Lanes:
        self.spend_on(buffer.shape)
        return buffer.read()

    @contextlib.contextmanager
    def stack_frame(self, end: Site) -> Iterator[None]:
        self._stacks.append([])
        yield
        for allocation in self._stacks.pop():
            allocation.freed_at = end

    def in_any_order(self, iterations: Iterable[Value]) -> Iterator[Value]:
        """Those of a parallel loop."""
        self.parallel_depth += 1
        yield from reversed(list(iterations)) if self.latitude.takes_other() else iterations
        self.parallel_depth -= 1

    def record(self, name: str, values: list[Value], is_of_unknown_op: bool = False) -> None:
        self.events.append(Event(name, values, not (is_of_unknown_op or self.parallel_depth), is_of_unknown_op))


def _counting_symbols(counter: Value, upper: Value, step: Value) -> Iterator[Value]:
    for trips in itertools.count():
        if not counter < upper:
            return
        if trips == SYMBOLIC_TRIPS:
            raise TooManyTrips("loops for longer than a proof follows")
        yield counter
        counter = counter + step
