"""How many items some code puts into each stream and takes out, and how many the stream holds meanwhile."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from hclopt.analysis.hardware import traces
from hclopt.analysis.hardware.model import Access, Branch, Call, Fifo, Item, Loop, Memory
from hclopt.analysis.linear import Linear

DEFAULT_DEPTH = 2
"""Vitis's, for a stream that has no pragma."""


class Traffic(NamedTuple):
    """Upper bounds, for code that runs in the order of the program and finds the stream empty."""

    puts: int = 0
    gets: int = 0
    left: int = 0
    """Negative if it takes more than it gives."""
    peak: int = 0
    low: int = 0
    """The least that it holds, which is only known if it is exact."""
    is_exact: bool = True

    def then(self, later: Traffic) -> Traffic:
        peak, low = max(self.peak, self.left + later.peak), min(self.low, self.left + later.low)
        puts, gets, left = self.puts + later.puts, self.gets + later.gets, self.left + later.left
        return Traffic(puts, gets, left, peak, low, self.is_exact and later.is_exact)

    def either(self, other: Traffic) -> Traffic:
        puts, gets, left, peak = map(max, self[:4], other[:4])
        return Traffic(puts, gets, left, peak, self.low, self.is_exact and self == other)

    def repeated(self, least: int, most: int) -> Traffic:
        if most == 0:
            return Traffic()
        left, drift = self.left * (most if self.left > 0 else least), self.left * (most - 1)
        extremes = self.peak + max(drift, 0), self.low + min(drift, 0)
        return Traffic(self.puts * most, self.gets * most, left, *extremes, self.is_exact and least == most)


Flows = dict[Fifo, Traffic]
_NONE = Traffic()
_ONE = {"put": Traffic(1, 0, 1, 1), "get": Traffic(0, 1, -1, 0, -1), "test": _NONE}


def of(items: Sequence[Item]) -> Flows:
    unknowable: set[Memory] = set()
    flows = _bounded(items, unknowable)
    for memory in dict.fromkeys(fifo.memory for fifo, traffic in flows.items() if not traffic.is_exact):
        if memory not in unknowable:
            with contextlib.suppress(traces.Undecided):
                flows |= _counted(items, memory, [fifo for fifo in flows if fifo.memory is memory])
    return flows


def _bounded(items: Iterable[Item], unknowable: set[Memory]) -> Flows:
    """Notes the streams whose traffic plainly depends on data."""
    flows: Flows = {}
    for item in items:
        for fifo, traffic in _of_item(item, unknowable).items():
            flows[fifo] = flows.get(fifo, _NONE).then(traffic)
    return flows


def _of_item(item: Item, unknowable: set[Memory]) -> Flows:
    if isinstance(item, Access) and item.memory.is_stream:
        fifos, one = list(item.fifos), _ONE[item.name]
        is_sure = len(fifos) == 1 and item.blocks
        return dict.fromkeys(fifos, one if is_sure else one.either(_NONE)._replace(is_exact=False))
    if isinstance(item, Loop):
        inside = _bounded(item.body, unknowable)
        unknowable.update(fifo.memory for fifo in inside if not item.is_static)
        return {fifo: traffic.repeated(*item.trip_range) for fifo, traffic in inside.items()}
    if isinstance(item, Branch):
        first, second = (_bounded(side, unknowable) for side in item.sides)
        if not all(each.is_counter for each in item.test.variables):
            unknowable.update(fifo.memory for fifo in first.keys() ^ second.keys())
        return {fifo: first.get(fifo, _NONE).either(second.get(fifo, _NONE)) for fifo in first | second}
    return _bounded(item.body, unknowable) if isinstance(item, Call) else {}


def _counted(items: Sequence[Item], memory: Memory, fifos: list[Fifo]) -> Flows:
    def code_of(access: Access) -> Linear | None:
        return traces.place_of(access) * 2 + int(access.writes) if access.memory is memory else None

    codes, flows = traces.trace(items, code_of).code, {}
    codes = codes[np.argsort(codes // 2, kind="stable")]
    places = codes // 2
    for fifo in fifos:
        first, end = np.searchsorted(places, [fifo.number, fifo.number + 1])
        are_puts = codes[first:end] % 2
        held, puts = np.cumsum(2 * are_puts - 1), int(are_puts.sum())
        gets = len(are_puts) - puts
        flows[fifo] = Traffic(puts, gets, puts - gets, int(held.max(initial=0)), int(held.min(initial=0)))
    return flows
