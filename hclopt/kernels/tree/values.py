"""What a store computes: a graph of scalar ops over elements of buffers."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from hclopt.analysis.linear import Linear
from hclopt.ir import arithmetic, predicates, sizes

BYTES = {name: size for name, size in sizes.BYTES.items() if name != "i1"}
"""The element types that lie in a vector as they do in a memref."""
POINTER = "!llvm.ptr"
"""The type of a buffer that is flat memory. The indices of one of its cells add up to its place."""
GATHER = "memref.load"
SHIFT = "vector.shuffle"
"""An op that moves each lane of its second operand up by one, and puts its first into the lowest."""
MASKS = "masks"
"""The flag of a select between a new value and the old one, which in a given buffer must not be written back."""


@dataclass(frozen=True, eq=False)
class Buffer:
    """A `register` is a scalar. It is indexed by the loops around it, so that each iteration has one of its own.

    The last index of a buffer of `lanes` is likewise that of a vector loop, and it has room for one vector of them.
    """

    name: str
    element: str
    kind: Literal["given", "scratch", "register", "lanes"]
    shape: tuple[Linear | None, ...] = ()
    """None for an extent that only a given buffer itself knows."""
    type: str = ""
    """A memref type, or `POINTER`."""
    is_contiguous: bool = True
    """Along its last dimension."""
    strides: tuple[int | None, ...] = ()
    products: tuple[tuple[str, ...], ...] = ()
    """If the memref is flat but has several indices here, the parameters that each is multiplied by."""
    alignment: int = 0
    """Of a `POINTER`, in bytes, if it is more than an element's."""
    scales: tuple[str, ...] = ()
    """Of a `POINTER`: the parameters that the indices just before the last are multiplied by."""


class Cell(NamedTuple):
    """One element; as a value, what it holds."""

    buffer: Buffer
    indices: tuple[Linear, ...]

    @property
    def type(self) -> str:
        return self.buffer.element

    @property
    def variables(self) -> frozenset[str]:
        return frozenset().union(*(index.variables for index in self.indices))

    @property
    def in_memory(self) -> bool:
        return self.buffer.kind != "register"

    def substitute(self, values: Mapping[str, Linear]) -> Cell:
        return Cell(self.buffer, tuple(index.substitute(values) for index in self.indices))


@dataclass(frozen=True, eq=False)
class Apply:
    """A scalar op without effects.

    A `GATHER` reads a buffer that the nest does not write. Its first operand is a cell that is not itself read: its
    other operands take the place of those indices that its attributes number.
    """

    name: str
    operands: tuple[Value, ...]
    type: str
    attributes: str = ""
    flags: frozenset[str] = frozenset()
    predicate: int | None = None

    def with_operands(self, operands: tuple[Value, ...]) -> Apply:
        if all(map(operator.is_, operands, self.operands)):
            return self
        return Apply(self.name, operands, self.type, self.attributes, self.flags, self.predicate)

    @property
    def traits(self) -> arithmetic.Traits:
        return arithmetic.traits(self.name)

    @property
    def is_call(self) -> bool:
        return self.traits.is_call and not ("afn" in self.flags and self.name.startswith("math."))

    @functools.cached_property
    def variables(self) -> frozenset[str]:
        return frozenset().union(*(operand.variables for operand in self.operands))


class Given(NamedTuple):
    """A scalar from outside."""

    name: str
    type: str
    variables: frozenset[str] = frozenset()

    @property
    def as_index(self) -> str:
        """The name of an integer in bounds and subscripts."""
        return self.name if self.type == "index" else f"{self.name}n"


class Index(NamedTuple):
    """Loop indices used as data."""

    linear: Linear
    type: str = "index"

    @property
    def variables(self) -> frozenset[str]:
        return self.linear.variables


Value = Cell | Apply | Given | Index


def parts(value: Value) -> list[Value]:
    """Each once, operands first. A value is a graph, which as a tree could be exponentially larger."""
    seen: dict[Value, None] = {}

    def visit(part: Value) -> None:
        if part not in seen:
            if isinstance(part, Apply):
                for operand in part.operands:
                    visit(operand)
            seen[part] = None

    visit(value)
    return list(seen)


def reads_of(value: Value) -> tuple[Cell, ...]:
    return tuple(part for part in parts(value) if isinstance(part, Cell))


def rewriter(change: Callable[[Value], Value | None]) -> Callable[[Value], Value]:
    """Where `change` gives None, the part stays and its operands are asked. What values share stays shared."""
    done: dict[Value, Value] = {}

    def visit(part: Value) -> Value:
        if (changed := done.get(part)) is None:
            changed = change(part)
            if changed is None:
                changed = part.with_operands(tuple(map(visit, part.operands))) if isinstance(part, Apply) else part
            done[part] = changed
        return changed

    return visit


def rewrite(value: Value, change: Callable[[Value], Value | None]) -> Value:
    return rewriter(change)(value)


def scratch(element: str, shape: Sequence[Linear]) -> Buffer:
    extents = "".join(f"{'?' if extent.number is None else extent.number}x" for extent in shape)
    return Buffer("scratch", element, "scratch", tuple(shape), f"memref<{extents}{element}>")


def register(element: str, around: Iterable[Linear]) -> Cell:
    return Cell(Buffer("scalar", element, "register"), tuple(around))


def masked(condition: Value, new: Value, old: Value) -> Apply:
    return Apply("arith.select", (condition, new, old), old.type, flags=frozenset({MASKS}))


def constant(spelling: object, type_: str) -> Apply:
    return Apply("arith.constant", (), type_, f"value = {spelling} : {type_}")


def zero(type_: str) -> Apply:
    return constant("0.0" if is_real(type_) else "0", type_)


def is_real(type_: str) -> bool:
    return type_[0] != "i"


def compare(predicate: str, left: Value, right: Value) -> Apply:
    """Of integers."""
    code = predicates.integer(predicate).code
    return Apply("arith.cmpi", (left, right), "i1", f"predicate = {code} : i64", predicate=code)
