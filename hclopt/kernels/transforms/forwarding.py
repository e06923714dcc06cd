"""Takes out the registers through which values only pass."""

from collections.abc import Collection, Hashable, Iterable, Sequence
from typing import NamedTuple

from hclopt.kernels import tree
from hclopt.kernels.transforms.decision import require
from hclopt.kernels.tree import Apply, Body, Branch, Cell, If, Loop, Node, Store, Value


def coalesced(body: Sequence[Node], used_later: Iterable[Value]) -> Body:
    """A branch or an inner loop whose result is only copied to a variable updates that variable itself."""
    return _coalesced(tuple(body), {cell for value in used_later for cell in tree.reads_of(value)})


def _coalesced(nodes: Body, elsewhere: set[Cell]) -> Body:
    for copy in (node for node in nodes if isinstance(node, Store) and _is_copy(node)):
        if (merged := _merged(nodes, copy, elsewhere)) is not None:
            return _coalesced(merged, elsewhere)
    if not any(_is_copy(store) for node in nodes for store in tree.stores(tree.children(node))):
        return _pruned(nodes)
    # A result lives within the body that holds its copy, so all that is in this one is out of reach for those inside.
    around = elsewhere.union(tree.cells(node for node in nodes if isinstance(node, Store)))
    return _pruned(tree.with_bodies(node, lambda inner: _coalesced(inner, around)) for node in nodes)


def _is_copy(node: Node) -> bool:
    return type(node) is Store and isinstance(node.value, Cell) and not any(cell.in_memory for cell in node.cells)


def _merged(nodes: Body, copy: Store, elsewhere: Collection[Cell]) -> Body | None:
    variable, result, end = copy.target, copy.reads[0], nodes.index(copy)
    start = next(n for n, node in enumerate(nodes) if result in tree.cells([node]))
    first, span = nodes[start], nodes[start : end + 1]
    is_local = result not in elsewhere and result not in tree.cells(nodes[end + 1 :])
    if start == end or not is_local or variable in tree.cells(nodes[start + 1 : end]):
        return None
    if any(isinstance(node, tree.Test) for node in span):
        return None
    if isinstance(first, If | Branch):
        if not all(_is_last_word(side, result, variable) for side in (first.body, first.otherwise)):
            return None
    elif not (isinstance(first, Store) and (first.target, first.value) == (result, variable)):
        return None
    renamed = tree.redirect(span, lambda cell: variable if cell == result else None)
    return (*nodes[:start], *_pruned(renamed), *nodes[end + 1 :])


def _is_last_word(side: Body, result: Cell, variable: Cell) -> bool:
    """Whether the side sets the result, and leaves the variable alone from then on."""
    place = next((n for n, node in enumerate(side) if isinstance(node, Store) and node.target == result), None)
    return place is not None and variable not in tree.cells(side[place + 1 :])


def _pruned(nodes: Iterable[Node]) -> Body:
    """Without stores that change nothing, or what holds nothing."""
    kept: list[Node] = []
    for node in nodes:
        if isinstance(node, Store):
            kept += [] if _is_copy(node) and node.value == node.target else [node]
        elif node.body or (isinstance(node, If | Branch) and node.otherwise):
            kept.append(node)
    return tuple(kept)


class Step(NamedTuple):
    """What one iteration does, all in terms of what registers and memory held at its start."""

    updates: dict[Cell, Value]
    """Of the registers that it hands on."""
    writes: list[Store]


def step_of(loop: Loop) -> Step:
    """Raises `Illegal`."""
    stores = [node for node in loop.body if type(node) is Store and not node.target.depends_on_data]
    require(len(stores) == len(loop.body), "it holds something other than plain stores")
    held: dict[Cell, Value] = {}
    writes: list[Store] = []
    alike: dict[Hashable, Value] = {}

    def in_terms_of_start(value: Value) -> Value:
        """Parts that are alike become one, so that they can be told by identity."""
        done: dict[Value, Value] = {}
        for part in tree.parts(value):
            if isinstance(part, Apply):
                op = part.with_operands(tuple(done[each] for each in part.operands))
                done[part] = alike.setdefault((op.name, op.operands, op.type, op.attributes, op.flags), op)
            else:
                done[part] = held.get(part, part) if isinstance(part, Cell) else part
        return done[value]

    for store in stores:
        changed, value = {write.target.buffer for write in writes}, in_terms_of_start(store.value)
        require(
            all(cell in held for cell in store.reads if cell.buffer in changed), "it reads what it may have written"
        )
        if store.target.in_memory:
            buffers = {cell.buffer for cell in (store.target, *tree.reads_of(value))}
            require(changed.isdisjoint(buffers), "it touches a buffer that it has written")
            writes.append(Store(store.target, value))
        held[store.target] = value
    carried = [
        store.target for store in stores if not store.target.in_memory and loop.name not in store.target.variables
    ]
    return Step({cell: held[cell] for cell in carried}, writes)
