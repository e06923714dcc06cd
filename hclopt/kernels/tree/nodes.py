"""Loops and conditions around stores, each store with the whole of its computation. Nothing is ever changed."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from hclopt.analysis.linear import ZERO, Axis, Linear, number, tightest, variable
from hclopt.kernels.tree.values import (
    BYTES,
    GATHER,
    MASKS,
    POINTER,
    SCATTER,
    Apply,
    Buffer,
    Cell,
    Given,
    Index,
    Value,
    parts,
    reads_of,
    register,
    rewriter,
    with_data,
)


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

    def changed(self, target: Cell, visit: Callable[[Value], Value]) -> Store:
        return Store(target, visit(self.value))

    @property
    def gathers(self) -> bool:
        return any(op.name in (GATHER, SCATTER) for op in self.ops)

    @property
    def has_vector_form(self) -> bool:
        for cell in self.cells:
            if cell.type not in BYTES and cell.in_memory and cell.buffer.type != POINTER:
                return False
        types = {self.value.type, *(each.type for op in self.ops for each in op.operands)}
        return types <= {*BYTES, "i1"} and not any(op.name.startswith("index.") for op in self.ops)

    @property
    def cells(self) -> tuple[Cell, ...]:
        return (self.target, *self.reads)

    @property
    def is_masked(self) -> bool:
        """Where its condition fails, the element may be read-only or another thread's."""
        return self.target.buffer.kind == "given" and isinstance(self.value, Apply) and MASKS in self.value.flags


@dataclass(frozen=True, eq=False)
class Assertion(Store):
    """Ends the program unless the value holds. The target is a register that nothing reads."""

    message: str
    """As a string literal."""
    location: str

    def changed(self, target: Cell, visit: Callable[[Value], Value]) -> Store:
        return replace(self, target=target, value=visit(self.value))


@dataclass(frozen=True, eq=False)
class Fold(Store):
    """Combines the target with `part`, which each lane of a vector loop has one of, in any order."""

    part: Value

    def changed(self, target: Cell, visit: Callable[[Value], Value]) -> Store:
        return Fold(target, visit(self.value), visit(self.part))


@dataclass(frozen=True, eq=False)
class Test(Store):
    """Decides a `Branch`, or ends the loop that it stands directly in unless it holds. Nothing reads the target."""

    def changed(self, target: Cell, visit: Callable[[Value], Value]) -> Store:
        return Test(target, visit(self.value))


@dataclass(frozen=True, eq=False)
class Loop:
    """From the largest of `lower` up to, and without, the smallest of `upper`. With none, until its `Test` fails."""

    name: str
    lower: tuple[Linear, ...]
    upper: tuple[Linear, ...]
    body: Body
    step: int = 1
    lanes: int = 1
    """This many iterations run as one, in vectors."""
    steps_back: bool = False
    """Its last vector ends where it ends, and so does some iterations again. It has at least one whole vector."""
    threads: int = 1
    is_independent: bool = False
    """It is known, without asking isl, that no iteration touches what another writes."""
    is_final: bool = False
    """Neither the planner nor LLVM is to unroll or vectorise it, as if it is a short remainder."""
    is_fallback: bool = False
    """It stands as it was, for sizes that a better version cannot take. It is left to LLVM."""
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
        if any(span is not None and span <= 0 for span in spans):
            return 0
        return None if len(spans) != 1 or spans[0] is None else -(-spans[0] // self.step)

    @property
    def is_one_vector(self) -> bool:
        """Such a loop is written as straight code, and its registers live on into the next of the same name."""
        return isinstance(self.name, Axis) and self.lanes == self.name.extent > 1

    def holding(self, body: Iterable[Node]) -> Loop:
        return replace(self, body=tuple(body))

    def within(self, lower: Iterable[Linear] = (), upper: Iterable[Linear] = ()) -> Loop:
        return replace(self, lower=tightest((*self.lower, *lower), max), upper=tightest((*self.upper, *upper), min))


@dataclass(frozen=True, eq=False)
class If:
    """`body` runs if every condition is at least zero. In a vector loop, that may differ from lane to lane."""

    conditions: tuple[Linear, ...]
    body: Body
    otherwise: Body = ()

    @property
    def bound_variables(self) -> frozenset[str]:
        return frozenset().union(*(condition.variables for condition in self.conditions))


@dataclass(frozen=True, eq=False)
class Branch:
    """On data. Only the side that is taken runs."""

    test: Store
    body: Body
    otherwise: Body = ()


@dataclass(frozen=True, eq=False)
class Scope:
    """The life of some scratch buffers."""

    buffers: tuple[Buffer, ...]
    body: Body

    @property
    def bound_variables(self) -> frozenset[str]:
        extents = [extent for buffer in self.buffers for extent in buffer.shape if extent is not None]
        return frozenset().union(*(extent.variables for extent in extents))


Node = Store | Loop | If | Branch | Scope
Body = tuple[Node, ...]


def test(holds: Value, around: Iterable[Linear]) -> Test:
    return Test(register("i1", around), holds)


def scatter(cell: Cell, computed: Mapping[int, Value], value: Value, flags: Iterable[str] = ()) -> Store:
    places = " ".join(map(str, computed))
    return Store(
        with_data(cell, computed), Apply(SCATTER, (value, *computed.values()), cell.type, places, frozenset(flags))
    )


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
    if isinstance(node, Branch):
        return (node.test, *node.body, *node.otherwise)
    return () if isinstance(node, Store) else node.body + (node.otherwise if isinstance(node, If) else ())


def with_bodies(node: Node, change: Callable[[Body], Body]) -> Node:
    if isinstance(node, If):
        return If(node.conditions, change(node.body), change(node.otherwise))
    if isinstance(node, Branch):
        (test,) = stores(change((node.test,)))
        return Branch(test, change(node.body), change(node.otherwise))
    return node if isinstance(node, Store) else replace(node, body=change(node.body))


def without_empty_loops(body: Body) -> Body:
    """At any depth. What held nothing else goes too."""
    kept = (node for node in body if not (isinstance(node, Loop) and node.trips == 0))
    pruned = (with_bodies(node, without_empty_loops) for node in kept)
    return tuple(node for node in pruned if isinstance(node, Store) or children(node))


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


def size(nodes: Iterable[Node]) -> int:
    """About how many ops are written."""
    return sum(len(store.cells) + len(store.ops) for store in stores(nodes))


def innermost(nodes: Iterable[Node]) -> list[Loop]:
    return [loop for loop in loops(nodes) if not loops(loop.body)]


def is_regular(nodes: Iterable[Node]) -> bool:
    """Whether data decides neither what runs, nor where a buffer that is written here is touched."""
    all_stores = stores(nodes)
    written = {store.target.buffer for store in all_stores}
    return not any(
        isinstance(store, Test) or any(cell.depends_on_data and cell.buffer in written for cell in store.cells)
        for store in all_stores
    )


def steers(name: str, nodes: Iterable[Node]) -> bool:
    """Whether a bound or a condition depends on the variable."""
    return any(name in node.bound_variables for node in walk(nodes) if isinstance(node, Loop | If))


def writes_vary_with(loop: Loop) -> bool:
    """Whether the target of each store moves with the loop. Lanes and threads cannot hand back one that does not."""
    return all(loop.name in store.target.variables for store in stores(loop.body))


def substitute(nodes: Iterable[Node], values: Mapping[str, Linear]) -> Body:
    def leaf(part: Value) -> Value | None:
        if isinstance(part, Apply | Given):
            return None
        if part.variables.isdisjoint(values):
            return part
        return part.substitute(values) if isinstance(part, Cell) else Index(part.linear.substitute(values))

    def each(linears: Iterable[Linear]) -> tuple[Linear, ...]:
        return tuple(linear.substitute(values) for linear in linears)

    def visit(body: Iterable[Node]) -> Iterator[Node]:
        for node in body:
            if isinstance(node, Store):
                yield node.changed(node.target.substitute(values), in_value)
            elif isinstance(node, If):
                yield from guarded(each(node.conditions), visit(node.body), visit(node.otherwise))
            elif isinstance(node, Loop):
                ahead = tuple(cell.substitute(values) for cell in node.prefetched)
                inside = tuple(visit(node.body))
                yield replace(node, lower=each(node.lower), upper=each(node.upper), body=inside, prefetched=ahead)
            else:
                yield with_bodies(node, lambda inner: tuple(visit(inner)))

    in_value = rewriter(leaf)
    return tuple(visit(nodes))


def redirect(nodes: Iterable[Node], move: Callable[[Cell], Cell | None]) -> Body:
    """Reads and writes go to the cell that `move` gives, if it gives one."""
    in_value = rewriter(lambda part: move(part) if isinstance(part, Cell) else None)
    return map_stores(nodes, lambda store: store.changed(move(store.target) or store.target, in_value))


def map_stores(nodes: Iterable[Node], change: Callable[[Store], Store]) -> Body:
    return tuple(
        change(node) if isinstance(node, Store) else with_bodies(node, lambda body: map_stores(body, change))
        for node in nodes
    )


def over(axis: Axis, body: Iterable[Node], is_independent: bool = False) -> Body:
    """A loop that is to stay as it is written. The body uses `axis.position`."""
    if axis.extent <= 1:
        return tuple(body) if axis.extent else ()
    return (Loop(axis, (ZERO,), (number(axis.extent),), tuple(body), is_independent=is_independent, is_final=True),)


@functools.cache
def lane_axis(lanes: int) -> Axis:
    return Axis(lanes, "lane")


def one_vector(lanes: int, body: Iterable[Node]) -> Body:
    """The body uses the position of `lane_axis(lanes)`."""
    if lanes == 1:
        return tuple(body)
    return (Loop(lane_axis(lanes), (ZERO,), (number(lanes),), tuple(body), lanes, lanes, is_final=True),)
