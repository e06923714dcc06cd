"""What a dialect's file works with: an op as it is being read, and the table of meanings."""

import functools
import importlib
import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np

from hclopt.interpreter.faults import Site, Undefined
from hclopt.interpreter.kinds import Kind
from hclopt.interpreter.machine import Machine
from hclopt.interpreter.types import DYNAMIC, Type
from hclopt.interpreter.values import Lanes, Poison, Symbol, Value
from hclopt.ir import ops
from hclopt.ir.context import position
from hclopt.native.bindings import ir

Behaviour = Callable[..., Value]
"""From the operands' values to the result, or to a list of results."""
Region = Callable[..., list[Value]]
"""From the entry block's arguments to the operands of the terminator that leaves it."""
Reader = Callable[["Op"], Behaviour]


@dataclass(slots=True)
class Jump:
    """What the behaviour of a branch returns."""

    successor: int
    arguments: Sequence[Value]


class Meaning(NamedTuple):
    read: Reader
    takes_lanes: bool
    """Whether it can be given `Lanes` for scalars, to do many iterations at once."""


_FILES = {"allo": "hcl"} | {
    dialect: dialect
    for dialect in (
        *("affine", "arith", "bufferization", "builtin", "cf", "complex", "func", "hcl", "index", "linalg", "math"),
        *("memref", "scf", "tensor", "tosa", "ub", "vector"),
    )
}
UNWRITTEN = "and has never been written"
_MEANINGS: dict[str, Meaning] = {}


def meaning(*names: str, takes_lanes: bool = False) -> Callable[[Reader], Reader]:
    """The function is called once for each op, and what it returns each time that the op runs."""

    def register(read: Reader) -> Reader:
        _MEANINGS.update(dict.fromkeys(names, Meaning(read, takes_lanes)))
        return read

    return register


def meaning_of(name: str) -> Meaning | None:
    if name not in _MEANINGS and (file := _FILES.get(name.partition(".")[0])):
        importlib.import_module(f"hclopt.interpreter.dialects.{file}")
    return _MEANINGS.get(name) or _MEANINGS.get(f"{name.partition('.')[0]}.*")


class Surroundings(Protocol):
    """The function that an op stands in."""

    machine: Machine

    def region(self, region: ir.Region) -> Region: ...


class Op:
    def __init__(self, operation: ir.Operation, body: Surroundings) -> None:
        self.operation, self.body = operation, body
        self.name: str = operation.name
        self.machine: Machine = body.machine

    @property
    def short_name(self) -> str:
        return self.name.partition(".")[2]

    @functools.cached_property
    def site(self) -> Site:
        return Site(self.name, position(self.operation.location))

    @functools.cached_property
    def operands(self) -> list[Type]:
        return [self.machine.type(value.type) for value in self.operation.operands]

    @functools.cached_property
    def results(self) -> list[Type]:
        return [self.machine.type(value.type) for value in self.operation.results]

    @property
    def result(self) -> Type:
        return self.results[0]

    @property
    def kind(self) -> Any:
        """The element type of the first result, of a class that the verifier has made sure of."""
        return self.results[0].element

    def operand_kind(self, number: int = 0) -> Any:
        return self.operands[number].element

    def has(self, name: str) -> bool:
        return name in self.operation.attributes

    def has_property(self, name: str) -> bool:
        """Of a unit property that is no attribute, and that the bindings therefore only print."""
        return name in self.operation.get_asm(print_generic_op_form=True, use_local_scope=True).partition("<{")[2]

    def attribute(self, name: str) -> Any:
        return ops.attribute(self.operation, name)

    def value(self, name: str, default: Any = None) -> Any:
        return self.attribute(name).value if self.has(name) else default

    def integers(self, name: str) -> list[int]:
        """Of any kind of array attribute. Empty if it is absent."""
        return [int(getattr(item, "value", item)) for item in self.attribute(name)] if self.has(name) else []

    def words(self, name: str) -> list[str]:
        """The cases of an enumeration, such as `nsw` and `nuw`. The bindings have them only as text."""
        return enumerated(self.attribute(name)) if self.has(name) else []

    def grouping(self) -> Callable[[Sequence[Value]], list[Sequence[Value]]]:
        """Splits the operands' values into the groups that the op's definition names."""
        return splitting(self.integers("operandSegmentSizes"))

    def region(self, number: int = 0) -> Region:
        return self.body.region(self.operation.regions[number])

    def terminator(self, region: int = 0) -> "Op":
        return Op(ops.terminator(ops.body(self.operation, region)), self.body)

    def poison(self, why: str) -> Poison:
        return Poison.of(why, self.site)

    def poison_if(self, condition: Value, value: Value, why: str) -> Value:
        """To be the last thing that is done to a result."""
        if isinstance(condition, Symbol):
            return condition.primitive("poison_if", condition, value)
        if isinstance(condition, bool) and not isinstance(value, np.ndarray | Lanes):
            return self.poison(why) if condition else value
        if not np.any(condition):
            return value
        lanes = value if isinstance(value, Lanes) else Lanes(np.asarray(value))
        return Lanes(lanes.values, np.where(condition, np.int32(self.poison(why).number), lanes.marks))

    def unspecified_if(self, condition: Value, value: Value, why: str) -> Value:
        """MLIR does not say what the result is then. An original must not rely on it."""
        return self.poison_if(condition, value, why) if self.machine.is_original else value

    def drawn_to(self, target: Value, x: Value) -> Value:
        """For a real at which the op does something else if it is just `target`: roundings may make it that."""
        return self.machine.latitude.drawn_to(target, x, self)

    def unspecified(self, why: str) -> None:
        """MLIR does not say what happens now. An original must not get here."""
        if self.machine.is_original:
            raise Undefined(why)

    def breaks_rule(self, fault: Undefined) -> None:
        """Undefined by the op's description, but with an obvious outcome, on which passes rely."""
        if not self.machine.is_changed:
            raise fault

    def filled(self, shape: tuple[int, ...], scalar: Value, kind: Kind | None = None) -> Lanes:
        self.machine.spend_on(shape)
        return Lanes.full(shape, scalar, (kind or self.kind).dtype)

    def unwritten(self, shape: tuple[int, ...], kind: Kind | None = None) -> Lanes:
        self.machine.spend_on(shape)
        return self.machine.latitude.unwritten(kind or self.kind, shape, self.poison(UNWRITTEN))


def splitting(sizes: Sequence[int]) -> Callable[[Sequence[Value]], list[Sequence[Value]]]:
    """Cuts a list into groups of these sizes."""
    spans = list(itertools.pairwise(itertools.accumulate(sizes, initial=0)))
    return lambda values: [values[start:end] for start, end in spans]


def enumerated(attribute: ir.Attribute) -> list[str]:
    inside = str(attribute).rpartition("<")[2].rstrip(">")
    return inside.replace(",", " ").split()


def mixed(static: Sequence[int], dynamic: Sequence[Value]) -> list[Value]:
    """A list that is partly an attribute and partly operands."""
    given = iter(dynamic)
    return [next(given) if number == DYNAMIC else number for number in static]


def mixed_integers(static: Sequence[int], dynamic: Sequence[Value]) -> tuple[int, ...]:
    return tuple(map(int, mixed(static, dynamic))) if DYNAMIC in static else tuple(static)
