"""The tree's stores as accesses, and the questions that transformations ask of them. Its buffers never overlap."""

from __future__ import annotations

import functools
import itertools
import math
import operator
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import NamedTuple

from hclopt.analysis import dependences, integer_sets
from hclopt.analysis.accesses import Access, Domain, Memory
from hclopt.analysis.aliases import Storage
from hclopt.analysis.linear import Linear, number, variable
from hclopt.kernels.tree.nodes import Branch, If, Loop, Node, Store, children
from hclopt.kernels.tree.values import DATA, Buffer, Cell

# Each `else` splits a statement's iterations into cases, which multiply. To forget a condition is safe: it can only
# add dependences.
_MOST_CASES = 8
# Each pair of unlike accesses is a question for isl. With more pairs than this, a dependence is presumed.
_MOST_RIVALS = 50
_FEW_DIFFERENCES = 8
_Offset = tuple[int, ...]


class Context(NamedTuple):
    """What is known around a piece of the tree."""

    loops: tuple[Loop, ...] = ()
    facts: tuple[Linear, ...] = ()
    """Each is at least zero."""
    temporaries: tuple[Buffer, ...] = ()
    """Nothing but the piece, run once, sees what these hold."""

    def for_part(self) -> Context:
        return Context(self.loops, self.facts)

    def inside(self, *loops: Loop) -> Context:
        return Context(self.loops + loops, self.facts + tuple(each for loop in loops for each in loop.constraints))

    def given(self, facts: Iterable[Linear]) -> Context:
        return Context(self.loops, (*self.facts, *facts))

    @property
    def indices(self) -> tuple[Linear, ...]:
        return tuple(loop.index for loop in self.loops)

    def implies(self, condition: Linear) -> bool:
        return dependences.implies(self.facts, condition)

    def open(self, conditions: Iterable[Linear]) -> list[Linear]:
        return [condition for condition in conditions if not self.implies(condition)]


class Site(NamedTuple):
    """A store, with what lies between it and the piece of the tree in question."""

    store: Store
    path: tuple[tuple[int, Node], ...] = ()
    """Each node on the way, the store included, with its place among its siblings."""
    facts: tuple[Linear, ...] = ()
    refuted: tuple[tuple[Linear, ...], ...] = ()
    """The conditions of the branches that were not taken."""

    @property
    def loops(self) -> list[Loop]:
        return [node for _, node in self.path if isinstance(node, Loop)]

    @property
    def is_guarded(self) -> bool:
        return self.is_up_to_data or any(isinstance(node, If) for _, node in self.path)

    @property
    def is_up_to_data(self) -> bool:
        """Whether data decides if it runs."""
        return any(isinstance(node, Branch) or (isinstance(node, Loop) and not node.upper) for _, node in self.path)

    def access(self, cell: Cell, writes: bool) -> Access[Site]:
        """Reads come before the write. The context's loops are parameters."""
        buffer = Memory(cell.buffer.name, Storage("distinct", cell.buffer), cell.buffer)
        domain = Domain(tuple(loop.name for loop in self.loops), self.facts, self.refuted, not self.is_guarded)
        time = []
        for place, node in self.path:
            time += [number(place), node.index] if isinstance(node, Loop) else [number(place)]
        indices = tuple(None if DATA in index.variables else index for index in cell.indices)
        return Access(buffer, writes, indices, domain, (*time, number(int(writes))), self)

    @property
    def accesses(self) -> list[Access[Site]]:
        return [*(self.access(cell, False) for cell in self.store.reads), self.access(self.store.target, True)]


class _Family(NamedTuple):
    """Accesses that differ only by the constants in their indices. One site and one cell stand for them all."""

    site: Site
    cell: Cell
    """Without the constants."""
    offsets: frozenset[_Offset]


def sites(nodes: Sequence[Node]) -> list[Site]:
    def visit(body: Sequence[Node], outer: Site, first: int = 0) -> Iterator[Site]:
        for place, node in enumerate(body, first):
            here = outer._replace(path=(*outer.path, (place, node)))
            if isinstance(node, Store):
                yield here._replace(store=node)
            elif isinstance(node, If):
                yield from visit(node.body, here._replace(facts=here.facts + node.conditions))
                refuted = (*here.refuted, node.conditions)
                others = here._replace(refuted=refuted) if math.prod(map(len, refuted)) <= _MOST_CASES else here
                yield from visit(node.otherwise, others, len(node.body))
            else:
                facts = node.constraints if isinstance(node, Loop) else ()
                yield from visit(children(node), here._replace(facts=here.facts + facts))

    return list(visit(nodes, Site(None, (), (), ())))  # type: ignore[arg-type]


def depends(context: Context, firsts: Sequence[Site], seconds: Sequence[Site], condition: str) -> bool:
    """Whether some pair touches one element that at least one of them writes.

    The condition is on `a_NAME` and `b_NAME`, the loop indices of the first site and the second.
    """
    pairs = itertools.chain(
        itertools.product(_families(firsts, written=True), _families(seconds, written=True, read=True)),
        itertools.product(_families(firsts, read=True), _families(seconds, written=True)),
    )
    rivals = [(a, b) for a, b in pairs if a.cell.buffer is b.cell.buffer]
    return len(rivals) > _MOST_RIVALS or any(_families_meet(context, a, b, condition) for a, b in rivals)


def _families(places: Sequence[Site], written: bool = False, read: bool = False) -> list[_Family]:
    members: dict[Hashable, tuple[Site, Cell, set[_Offset]]] = {}
    for site in places:
        domain = (tuple(loop.name for loop in site.loops), site.facts, site.refuted)
        cells = [site.store.target] if written else []
        if read:
            cells += site.store.reads
        for cell in cells:
            shape, offset = _without_constants(cell)
            members.setdefault((domain, shape), (site, shape, set()))[2].add(offset)
    return [_Family(site, shape, frozenset(offsets)) for site, shape, offsets in members.values()]


@functools.lru_cache(maxsize=4096)
def _without_constants(cell: Cell) -> tuple[Cell, _Offset]:
    indices = [variable(DATA) if DATA in index.variables else index for index in cell.indices]
    offset = tuple(index.constant for index in indices)
    return Cell(cell.buffer, tuple(index - index.constant for index in indices)), offset


@functools.lru_cache(maxsize=256)
def _differences(firsts: frozenset[_Offset], seconds: frozenset[_Offset]) -> list[_Offset]:
    differences = {tuple(map(operator.sub, first, second)) for first in firsts for second in seconds}
    return sorted(differences, key=lambda each: (sum(map(abs, each)), each))


def _families_meet(context: Context, first: _Family, second: _Family, condition: str) -> bool:
    """That depends on the difference of two offsets alone, and most of many differences are plainly too large."""
    differences = _differences(first.offsets, second.offsets)
    if len(differences) > _FEW_DIFFERENCES:
        anywhere = Cell(first.cell.buffer, ())
        accesses = first.site.access(anywhere, True), second.site.access(anywhere, True)
        conflict = dependences.Conflict(*accesses, condition, context.facts)
        if conflict.is_possible is False:
            return False
        for axis, (low, high) in enumerate(dependences.distances(conflict, first.cell.indices, second.cell.indices)):
            differences = [
                each
                for each in differences
                if (low is None or each[axis] >= low) and (high is None or each[axis] <= high)
            ]
    moved = (Cell(first.cell.buffer, tuple(map(operator.add, first.cell.indices, each))) for each in differences)
    return any(meet(context, first.site, cell, second.site, second.cell, condition) for cell in moved)


def meet(context: Context, first: Site, a: Cell, second: Site, b: Cell, condition: str = "true") -> bool:
    """Whether `a` at the first site can be the element that `b` is at the second."""
    moving = {DATA, *(loop.name for site in (first, second) for loop in site.loops)}
    if any((x - y).number and x.variables.isdisjoint(moving) for x, y in zip(a.indices, b.indices, strict=False)):
        return False
    conflict = dependences.Conflict(first.access(a, True), second.access(b, True), condition, context.facts)
    return conflict.is_possible is not False


def earlier(names: Sequence[str], first: str = "a", second: str = "b", or_equal: bool = False) -> str:
    """Lexicographically."""
    return integer_sets.before([f"{first}_{name}" for name in names], [f"{second}_{name}" for name in names], or_equal)


def carries(context: Context, loop: Loop) -> bool:
    """Whether any two iterations depend on each other."""
    if loop.is_independent:
        return False
    all_sites = sites([loop])
    return depends(context, all_sites, all_sites, f"a_{loop.name} < b_{loop.name}")


def allows_order(context: Context, band: Sequence[Loop], wanted: Sequence[Loop]) -> bool:
    """Whether perfectly nested loops may be nested in another order."""
    all_sites, (old, new) = sites(band[:1]), ([loop.name for loop in each] for each in (band, wanted))
    return not depends(context, all_sites, all_sites, f"{earlier(old)} and {earlier(new, 'b', 'a')}")


def allows_lockstep(
    context: Context, loop: Loop, width: int, is_shared: Callable[[Node], bool], as_lanes: bool
) -> bool:
    """Whether `width` iterations may go through the body together.

    They share the nodes for which `is_shared` holds, and take each other node in turns. As lanes of a vector, they
    take a store at once, with all its reads before its writes.
    """
    if loop.is_independent:
        return True
    near = f"a_{loop.name} < b_{loop.name} < a_{loop.name} + {width}"

    def overtakes(first: Site, second: Site) -> str | None:
        shared: list[str] = []
        for (a, node), (b, _) in zip(first.path[1:], second.path[1:], strict=False):
            if a != b or not is_shared(node):
                is_swapped = b < a
                return f"{near} and {earlier(shared, 'b', 'a', is_swapped)}" if shared or is_swapped else None
            if isinstance(node, Loop):
                shared.append(node.name)
        raise AssertionError("a path ends in a store, which is never shared")

    all_sites = sites([loop])
    for first in all_sites:
        target, names = first.store.target, [each.name for each in first.loops[1:]]
        at_once = f"{near} and {integer_sets.equal([f'a_{n}' for n in names], [f'b_{n}' for n in names])}"
        rivals = [cell for cell in first.store.cells if cell.buffer is target.buffer] if as_lanes else []
        if not target.in_memory and loop.name in target.variables:
            rivals = []
        if any(meet(context, first, target, first, cell, at_once) for cell in rivals):
            return False
        for condition, seconds in itertools.groupby(all_sites, functools.partial(overtakes, first)):
            if condition is not None and depends(context, [first], list(seconds), condition):
                return False
    return True
