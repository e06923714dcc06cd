"""Loop nests as immutable trees: loops and conditions around stores, each store with the whole of its computation."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from hclopt.analysis.linear import Linear, tightest, variable

BYTES = {"f32": 4, "f64": 8, "i8": 1, "i16": 2, "i32": 4, "i64": 8, "index": 8}
"""The element types that go into vectors and scratch buffers."""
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
    is_contiguous: bool = True
    """Along its last dimension."""
    strides: tuple[int | None, ...] = ()
    products: tuple[tuple[str, ...], ...] = ()
    """If the memref is flat but has several indices here, the parameters that each is multiplied by."""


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


@dataclass(frozen=True, eq=False)
class Store:
    target: Cell
    value: Value

    @functools.cached_property
    def reads(self) -> tuple[Cell, ...]:
        return reads_of(self.value)

    @functools.cached_property
    def ops(self) -> tuple[Apply, ...]:
        return tuple(part for part in parts(self.value) if isinstance(part, Apply))

    @property
    def cells(self) -> tuple[Cell, ...]:
        return (self.target, *self.reads)

    @property
    def is_masked(self) -> bool:
        """Where its condition fails, the element may be read-only or another thread's."""
        return self.target.buffer.kind == "given" and isinstance(self.value, Apply) and MASKS in self.value.flags


class Reduction(NamedTuple):
    total: Cell
    neutral: Value | None
    """None if a value may be taken in twice."""
    combined: Value
    """Of two partial results, given as `left` and `right`."""


@dataclass(frozen=True, eq=False)
class Loop:
    """From the largest of `lower` up to, and without, the smallest of `upper`."""

    name: str
    lower: tuple[Linear, ...]
    upper: tuple[Linear, ...]
    body: Body
    step: int = 1
    lanes: int = 1
    """This many iterations run as one, in vectors."""
    reductions: tuple[Reduction, ...] = ()
    """With lanes, each has a part of these."""
    threads: int = 1
    is_remainder: bool = False
    """Too short for LLVM to unroll or vectorise with profit."""
    may_unroll: bool = True
    """Unrolling what gains nothing from it is most of LLVM's time."""
    prefetched: tuple[Cell, ...] = ()
    """At the start of each iteration. They need not exist."""
    label: str = ""
    """What remarks call it."""

    @property
    def index(self) -> Linear:
        return variable(self.name)

    @property
    def bound_variables(self) -> frozenset[str]:
        return frozenset().union(*(bound.variables for bound in (*self.lower, *self.upper)))

    @property
    def constraints(self) -> tuple[Linear, ...]:
        """Each is at least zero in the body."""
        return (*(self.index - low for low in self.lower), *(high - self.index - 1 for high in self.upper))

    @property
    def entry_conditions(self) -> tuple[Linear, ...]:
        return tuple(high - low - 1 for low in self.lower for high in self.upper)

    @property
    def trips(self) -> int | None:
        """None unless it is a constant."""
        spans = [(high - low).number for low in self.lower for high in self.upper]
        return None if len(spans) > 1 or spans[0] is None else max(0, -(-spans[0] // self.step))

    def holding(self, body: Iterable[Node]) -> Loop:
        return replace(self, body=tuple(body))

    def within(self, lower: Iterable[Linear] = (), upper: Iterable[Linear] = ()) -> Loop:
        return replace(self, lower=tightest((*self.lower, *lower), max), upper=tightest((*self.upper, *upper), min))


@dataclass(frozen=True, eq=False)
class If:
    """`body` runs if every condition is at least zero."""

    conditions: tuple[Linear, ...]
    body: Body
    otherwise: Body = ()

    @property
    def bound_variables(self) -> frozenset[str]:
        return frozenset().union(*(condition.variables for condition in self.conditions))


@dataclass(frozen=True, eq=False)
class Scope:
    """The life of some scratch buffers."""

    buffers: tuple[Buffer, ...]
    body: Body


Node = Store | Loop | If | Scope
Body = tuple[Node, ...]


def guarded(conditions: Iterable[Linear], body: Iterable[Node], otherwise: Iterable[Node] = ()) -> Body:
    """An `If`, unless its outcome is plain or it holds nothing. So every node of a tree has a store in it."""
    body, otherwise = tuple(body), tuple(otherwise)
    open_ = [each for each in tightest(conditions, min) if each.number is None or each.number < 0]
    if any(each.number is not None for each in open_):
        return otherwise
    return (If(tuple(open_), body, otherwise),) if open_ and (body or otherwise) else body


def nest(headers: Sequence[Loop], body: Iterable[Node]) -> Body:
    inner = tuple(body)
    for header in reversed(headers):
        inner = (header.holding(inner),)
    return inner


def band(loop: Loop) -> list[Loop]:
    """The loop, and those that are perfectly nested in it."""
    only = loop.body[0] if len(loop.body) == 1 else None
    return [loop, *band(only)] if isinstance(only, Loop) else [loop]


def children(node: Node) -> Body:
    return () if isinstance(node, Store) else node.body + (node.otherwise if isinstance(node, If) else ())


def with_bodies(node: Node, change: Callable[[Body], Body]) -> Node:
    if isinstance(node, If):
        return If(node.conditions, change(node.body), change(node.otherwise))
    return node if isinstance(node, Store) else replace(node, body=change(node.body))


def walk(nodes: Iterable[Node]) -> Iterator[Node]:
    for node in nodes:
        yield node
        yield from walk(children(node))


def stores(nodes: Iterable[Node]) -> list[Store]:
    return [node for node in walk(nodes) if isinstance(node, Store)]


def loops(nodes: Iterable[Node]) -> list[Loop]:
    return [node for node in walk(nodes) if isinstance(node, Loop)]


def cells(nodes: Iterable[Node]) -> list[Cell]:
    return list(dict.fromkeys(cell for store in stores(nodes) for cell in store.cells))


def innermost(nodes: Iterable[Node]) -> list[Loop]:
    return [loop for loop in loops(nodes) if not loops(loop.body)]


def steers(name: str, nodes: Iterable[Node]) -> bool:
    """Whether a bound or a condition depends on the variable."""
    return any(name in node.bound_variables for node in walk(nodes) if isinstance(node, Loop | If))


def writes_vary_with(loop: Loop) -> bool:
    """Whether the target of each store moves with the loop. Lanes and threads cannot hand back one that does not."""
    return all(loop.name in store.target.variables for store in stores(loop.body))


def parts(value: Value) -> list[Value]:
    """Each once, operands first. A value is a graph, which as a tree could be exponentially larger."""
    found: dict[Value, None] = {}

    def visit(part: Value) -> None:
        if part not in found:
            for operand in part.operands if isinstance(part, Apply) else ():
                visit(operand)
            found[part] = None

    visit(value)
    return list(found)


def reads_of(value: Value) -> tuple[Cell, ...]:
    return tuple(part for part in parts(value) if isinstance(part, Cell))


def rewrite(value: Value, change: Callable[[Value], Value | None]) -> Value:
    """Where `change` gives None, the part stays and its operands are asked."""

    @functools.cache
    def visit(part: Value) -> Value:
        if (changed := change(part)) is not None:
            return changed
        if isinstance(part, Apply) and part.operands:
            return replace(part, operands=tuple(map(visit, part.operands)))
        return part

    return visit(value)


def substitute(nodes: Iterable[Node], values: Mapping[str, Linear]) -> Body:
    def leaf(part: Value) -> Value | None:
        if isinstance(part, Cell):
            return part.substitute(values)
        return Index(part.linear.substitute(values)) if isinstance(part, Index) else None

    def each(linears: Iterable[Linear]) -> tuple[Linear, ...]:
        return tuple(linear.substitute(values) for linear in linears)

    found: list[Node] = []
    for node in nodes:
        if isinstance(node, Store):
            found.append(Store(node.target.substitute(values), rewrite(node.value, leaf)))
        elif isinstance(node, If):
            found += guarded(each(node.conditions), substitute(node.body, values), substitute(node.otherwise, values))
        elif isinstance(node, Loop):
            found.append(
                replace(node, lower=each(node.lower), upper=each(node.upper), body=substitute(node.body, values))
            )
        else:
            found.append(Scope(node.buffers, substitute(node.body, values)))
    return tuple(found)


def redirect(nodes: Iterable[Node], move: Callable[[Cell], Cell | None]) -> Body:
    """Reads and writes go to the cell that `move` gives, if it gives one."""

    def leaf(part: Value) -> Value | None:
        return move(part) if isinstance(part, Cell) else None

    return tuple(
        Store(move(node.target) or node.target, rewrite(node.value, leaf))
        if isinstance(node, Store)
        else with_bodies(node, lambda body: redirect(body, move))
        for node in nodes
    )


def scratch(element: str, shape: Sequence[Linear]) -> Buffer:
    extents = "".join(f"{'?' if extent.number is None else extent.number}x" for extent in shape)
    return Buffer("scratch", element, "scratch", tuple(shape), f"memref<{extents}{element}>")


def register(element: str, around: Iterable[Linear]) -> Cell:
    return Cell(Buffer("scalar", element, "register"), tuple(around))


def masked(condition: Value, new: Value, old: Value) -> Apply:
    return Apply("arith.select", (condition, new, old), old.type, flags=frozenset({MASKS}))


def zero(type_: str) -> Value:
    return Apply("arith.constant", (), type_, f"value = {'0.0' if type_[0] == 'f' else '0'} : {type_}")
