"""Finds the registers that hold the same in all lanes. An address or a test that is made of them needs no vector."""

import itertools
from collections.abc import Sequence

from hclopt.analysis.linear import ZERO
from hclopt.kernels import tree
from hclopt.kernels.tree import Apply, Branch, Cell, If, Index, Loop, Node, Store, Test, Value, dependences
from hclopt.kernels.tree.dependences import Site


def with_scalars(loop: Loop) -> Loop:
    sites = dependences.sites(loop.body)
    if not any(site.store.gathers or isinstance(site.store, Test) for site in sites):
        return loop
    varying = _varying(sites, loop.name)

    def change(part: Value) -> Value | None:
        if isinstance(part, Cell) and not part.in_memory and part not in varying:
            return part.substitute({loop.name: ZERO})
        if isinstance(part, Apply) and part.name == tree.GATHER:
            return tree.gather(part.source, {place: visit(each) for place, each in part.computed.items()})
        return None

    def changed(store: Store) -> Store:
        target = visit(store.target)
        assert isinstance(target, Cell)
        store = store.changed(target, visit)
        if isinstance(store.value, Apply) and store.value.name == tree.SCATTER:
            return Store(tree.with_data(target, store.value.computed), store.value)
        return store

    visit = tree.rewriter(change)
    return loop.holding(tree.map_stores(loop.body, changed))


def _varying(sites: Sequence[Site], lane: str) -> set[Cell]:
    homes: dict[Cell, int] = {}
    """How many nodes around a register hold all that touches it."""
    firsts: dict[Cell, Site] = {}
    for site in sites:
        for cell in (each for each in site.store.cells if not each.in_memory):
            pairs = zip(firsts.setdefault(cell, site).path, site.path, strict=False)
            shared = sum(1 for _ in itertools.takewhile(lambda pair: pair[0] == pair[1], pairs))
            homes[cell] = min(homes.get(cell, shared), shared)
    varying: set[Cell] = set()

    def varies(value: Value) -> bool:
        return any(
            lane in part.variables
            if isinstance(part, Index)
            else isinstance(part, Cell) and (lane in part.known_part.variables if part.in_memory else part in varying)
            for part in tree.parts(value)
        )

    def diverges(node: Node) -> bool:
        if isinstance(node, Loop | If) and lane in node.bound_variables:
            return True
        return isinstance(node, Loop | Branch) and any(
            isinstance(each, Test) and each.target in varying for each in tree.children(node)
        )

    while more := {
        cell
        for site in sites
        if not (cell := site.store.target).in_memory
        and cell not in varying
        and (varies(site.store.value) or any(diverges(node) for _, node in site.path[homes[cell] :]))
    }:
        varying |= more
    return varying
