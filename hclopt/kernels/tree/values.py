"""What a store computes: a graph of scalar ops over elements of buffers."""

from __future__ import annotations

import functools
import math
import operator
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from hclopt.analysis.linear import ZERO, Linear, number, variable
from hclopt.ir import arithmetic, predicates, sizes

BYTES = {name: size for name, size in sizes.BYTES.items() if name != "i1"}
"""The element types that lie in a vector as they do in a memref."""
WIDTHS = {"i8": 8, "i16": 16, "i32": 32, "i64": 64, "index": 64}
"""The integer types whose values are reasoned about."""
POINTER = "!llvm.ptr"
"""The type of a buffer that is flat memory. The indices of one of its cells add up to its place."""
GATHER = "memref.load"
SCATTER = "memref.store"
"""The value of a store whose place depends on data. It has the operands of a `GATHER`, but the first is stored."""
DATA = "data"
"""A variable that marks an index as depending on data. The term that has it is no part of the address."""
LAST = "vector.extract"
"""An op that gives what its operand is in the last active lane."""
SHIFT = "vector.shuffle"
"""An op that moves each lane of its second operand up by one, and puts its first into the lowest."""
SCAN = "vector.scan"
"""An op that combines each lane of its operand with all before it, by the op that its attributes name."""
PACKS = "packs"
"""The flag of a `SCATTER` whose active lanes go to neighbouring elements, from its place on."""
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
    is_dense: bool = False
    """Whether it is a memref with the identity layout."""
    products: tuple[tuple[Linear, ...], ...] = ()
    """If the memref is flat but has several indices here, what each is multiplied by."""
    offset: Linear = ZERO
    """What is added to those products."""
    extents: tuple[Linear, ...] = ()
    """Of a given memref without `products`: each index of an element is from zero up to, and without, these."""
    alignment: int = 0
    """Of a `POINTER`, in bytes, if it is more than an element's."""
    scales: tuple[str, ...] = ()
    """Of a `POINTER`: the parameters that the indices just before the last are multiplied by."""

    @property
    def elements(self) -> int | None:
        """None unless it is a constant."""
        known = [extent.number for extent in self.shape if extent is not None and extent.number is not None]
        return math.prod(known) if len(known) == len(self.shape) else None

    def extent_name(self, dimension: int) -> str:
        """The parameter for an extent that only the memref knows."""
        return f"{self.name}d{dimension}"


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

    @property
    def depends_on_data(self) -> bool:
        return DATA in self.variables

    @property
    def known_part(self) -> Cell:
        """Without the marks of data."""
        return Cell(self.buffer, tuple(map(_without_data, self.indices)))

    @property
    def existence(self) -> list[Linear]:
        """Each is at least zero if the element exists. The buffer must have `extents`."""
        pairs = zip(self.indices, self.buffer.extents, strict=True)
        return [condition for index, extent in pairs for condition in (index, extent - index - 1)]

    def substitute(self, values: Mapping[str, Linear]) -> Cell:
        return Cell(self.buffer, tuple(index.substitute(values) for index in self.indices))

    def further(self, elements: Linear | int) -> Cell:
        """Along the last dimension."""
        return Cell(self.buffer, (*self.indices[:-1], self.indices[-1] + elements))


@dataclass(frozen=True, eq=False)
class Apply:
    """A scalar op without effects.

    The first operand of a `GATHER` is a cell that is not itself read. Its other operands are added to those of the
    cell's indices that its attributes number.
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

    @functools.cached_property
    def number(self) -> int | None:
        """Of an integer constant, as signed."""
        if self.name not in ("arith.constant", "index.constant") or self.type not in WIDTHS:
            return None
        spelt, half = re.search(r"value = (\S+) :", self.attributes), 1 << WIDTHS[self.type] - 1
        return (int(spelt[1], 0) + half) % (2 * half) - half if spelt else None

    @property
    def truth(self) -> bool | None:
        """Of a constant `i1`."""
        return self.attributes.endswith("true") if self.name == "arith.constant" and self.type == "i1" else None

    @property
    def source(self) -> Cell:
        """Of a `GATHER`."""
        assert isinstance(self.operands[0], Cell)
        return self.operands[0]

    @property
    def computed(self) -> dict[int, Value]:
        """Of a `GATHER` or a `SCATTER`, what is added to the indices of those numbers."""
        return dict(zip(map(int, self.attributes.split()), self.operands[1:], strict=True))

    @property
    def has_positive_divisor(self) -> bool:
        """Whether it is a division by a constant, which is done as a product."""
        divisor = self.operands[1] if self.traits.may_trap and not self.traits.is_call else None
        return isinstance(divisor, Apply) and (divisor.number or 0) > 0

    @property
    def is_narrow_division(self) -> bool:
        is_division = self.name in ("arith.divsi", "arith.remsi", "arith.divui", "arith.remui")
        return is_division and WIDTHS.get(self.type, 64) <= 32

    @property
    def gains_from_vectors(self) -> bool:
        is_approximated = "afn" in self.flags and not self.traits.may_trap
        return self.traits.gains_from_vectors or is_approximated or self.is_narrow_division

    @property
    def may_trap(self) -> bool:
        return self.traits.may_trap and not self.has_positive_divisor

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


def gather(cell: Cell, computed: Mapping[int, Value]) -> Apply:
    return Apply(GATHER, (with_data(cell, computed), *computed.values()), cell.type, " ".join(map(str, computed)))


def with_data(cell: Cell, computed: Mapping[int, Value]) -> Cell:
    """Marks each index that has a computed part, with a term that moves unevenly with the same loops."""
    indices = list(cell.known_part.indices)
    for place, value in computed.items():
        indices[place] += sum(map(variable, sorted({*value.variables, DATA})), ZERO) // 2
    return Cell(cell.buffer, tuple(indices))


def _without_data(index: Linear) -> Linear:
    if DATA not in index.variables:
        return index
    known = {term: n for term, n in index.terms.items() if isinstance(term, str) or DATA not in term.dividend.variables}
    return Linear(known, index.constant)


def scratch(element: str, shape: Sequence[Linear]) -> Buffer:
    extents = "".join(f"{'?' if extent.number is None else extent.number}x" for extent in shape)
    return Buffer("scratch", element, "scratch", tuple(shape), f"memref<{extents}{element}>", is_dense=True)


def lanes_buffer(element: str, shape: Sequence[Linear], lanes: int) -> Buffer:
    return replace(scratch(element, [*shape, number(lanes)]), name="lanes", kind="lanes")


def register(element: str, around: Iterable[Linear]) -> Cell:
    return Cell(Buffer("scalar", element, "register"), tuple(around))


def masked(condition: Value, new: Value, old: Value) -> Apply:
    return Apply("arith.select", (condition, new, old), old.type, flags=frozenset({MASKS}))


def constant(spelling: object, type_: str) -> Apply:
    if type_ == "i1":
        return truth(int(str(spelling), 0) != 0)
    return Apply("arith.constant", (), type_, f"value = {spelling} : {type_}")


def zero(type_: str) -> Apply:
    return constant("0.0" if is_real(type_) else "0", type_)


def is_real(type_: str) -> bool:
    return type_[0] != "i"


def compare(predicate: str, left: Value, right: Value) -> Apply:
    """Of integers."""
    code = predicates.integer(predicate).code
    return Apply("arith.cmpi", (left, right), "i1", f"predicate = {code} : i64", predicate=code)


def compare_reals(predicate: str, left: Value, right: Value) -> Apply:
    code = next(each.code for each in predicates.FLOAT if each.name == predicate)
    return Apply("arith.cmpf", (left, right), "i1", f"predicate = {code} : i64", predicate=code)


def select(condition: Value, chosen: Value, other: Value) -> Apply:
    return Apply("arith.select", (condition, chosen, other), chosen.type)


def truth(holds: bool) -> Apply:
    return Apply("arith.constant", (), "i1", f"value = {str(holds).lower()}")


def negated(condition: Value) -> Apply:
    return arith("xori", condition, truth(True))


def both(first: Value, second: Value) -> Apply:
    """Unlike `and`, this does not pass on the poison of a second test that was never meant to be made."""
    return select(first, second, truth(False))


def arith(name: str, *operands: Value) -> Apply:
    """An op whose result has the type of its operands."""
    return Apply(f"arith.{name}", operands, operands[0].type)


def resized(value: Value, type_: str) -> Value:
    """A signed integer, as another integer type."""
    if value.type == type_:
        return value
    if "index" in (value.type, type_):
        return Apply("arith.index_cast", (value,), type_)
    return Apply("arith.extsi" if int(type_[1:]) > int(value.type[1:]) else "arith.trunci", (value,), type_)
