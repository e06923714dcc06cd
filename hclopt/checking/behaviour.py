"""Runs one version of a function on one input, and keeps all that can be seen of it."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import NamedTuple

from hclopt.interpreter.faults import Undefined
from hclopt.interpreter.kinds import Kind
from hclopt.interpreter.latitude import Latitude, Role
from hclopt.interpreter.machine import Event, Machine, StandIns
from hclopt.interpreter.memory import MemRef
from hclopt.interpreter.swings import Swings
from hclopt.interpreter.types import Type
from hclopt.interpreter.values import Poison, Value
from hclopt.ir import ops
from hclopt.native.bindings import ir


class Input(NamedTuple):
    values: tuple[Value, ...]
    """A buffer is given as the `Lanes` that it holds."""
    seed: int = 0
    """For what stand-ins make up, and for the layout of buffers whose type leaves that open."""
    shared: tuple[int, int] | None = None
    """Two arguments that are one buffer."""


class Seen(NamedTuple):
    value: Value
    kind: Kind


@dataclass
class Behaviour:
    results: list[Seen]
    buffers: dict[int, Seen]
    """What the arguments that are buffers hold afterwards."""
    printed: str
    globals: dict[str, Seen] = field(default_factory=dict)
    events: list[Event] | None = None
    """None where the program was compiled, so that only its text is known."""
    returned_arguments: set[int] = field(default_factory=set)
    """The results that are just an argument's buffer."""
    cost: int = 0
    had_choice: bool = False
    was_inexact: bool = False
    used_stand_ins: bool = False
    made_up_values: bool = False


class Version:
    """A function in one snapshot."""

    def __init__(self, function: ir.Operation, machine: Machine, declared: Collection[str]) -> None:
        """Raises `Unsupported` for a type that the interpreter lacks. `declared` are the functions to stand in for."""
        self.function, self.machine, self._declared = function, machine, declared
        self.parameters: list[Type] = [machine.type(type_) for type_ in ops.body(function).arguments.types]
        self.results: list[Type] = [machine.type(type_) for type_ in ops.result_types(function)]

    def run(self, given: Input, role: Role, steps: int, variant: int = 0, swings: Swings | None = None) -> Behaviour:
        """Raises `Stop`."""
        machine, printed = self.machine, list[str]()
        latitude = Latitude(role, variant, machine.is_symbolic, swings)
        machine.start(steps, latitude, StandIns(self._declared, given.seed))
        machine.write = printed.append
        arguments = [
            machine.buffer_holding(value, type_, gap=given.seed % 3) if type_.form == "memref" else value
            for value, type_ in zip(given.values, self.parameters, strict=True)
        ]
        if given.shared:
            arguments[given.shared[1]] = arguments[given.shared[0]]
        results = machine.call(self.function, arguments)
        if given.shared and machine.is_restricted and role is Role.ORIGINAL:
            raise Undefined("is promised that its buffers are apart")
        buffers = {number: each for number, each in enumerate(arguments) if isinstance(each, MemRef)}
        return Behaviour(
            [self._seen(value, type_.element) for value, type_ in zip(results, self.results, strict=False)],
            {number: self._seen(buffer, buffer.allocation.kind) for number, buffer in buffers.items()},
            "".join(printed),
            {
                path: self._seen(each, each.allocation.kind)
                for path, each in machine.globals.items()
                if _may_change(each)
            },
            machine.events,
            {
                n
                for n, each in enumerate(results)
                if isinstance(each, MemRef) and any(map(each.is_same_view, buffers.values()))
            },
            steps - machine.steps_left,
            machine.latitude.had_choice,
            machine.latitude.was_inexact,
            machine.used_stand_ins,
            machine.made_up_values,
        )

    def _seen(self, value: Value, kind: Kind) -> Seen:
        if not isinstance(value, MemRef):
            return Seen(value, kind)
        if (end := value.allocation.root.freed_at) is not None:
            return Seen(Poison.of("which has freed it", end), kind)
        return Seen(self.machine.contents(value), kind)


def _may_change(buffer: MemRef) -> bool:
    return buffer.allocation.owner != "constant"
