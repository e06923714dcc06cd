"""The kernels of a region, and the streams and arrays between them."""

import functools
import heapq
from collections import defaultdict
from collections.abc import Iterable, Iterator

from hclopt.analysis.hardware import model, sharing
from hclopt.analysis.hardware.model import Access, Call, Fifo, Region

Edge = tuple[int, int]
Ends = dict[Fifo, dict[int, Access]]
"""The kernels at one end of each stream, by their numbers, with the first access of each."""


class Network:
    def __init__(self, region: Region, is_opened: bool = False) -> None:
        """With `is_opened`, a kernel that is a region itself gives way to its own kernels."""
        self.region, self.kernels = region, list(_leaves(region)) if is_opened else model.kernels(region)
        self.writers: Ends = defaultdict(dict)
        self.readers: Ends = defaultdict(dict)
        self.streaming: set[int] = set()
        """The kernels that use a stream which is not their own."""
        self.polls = False
        for number, kernel in enumerate(self.kernels):
            for access in model.accesses(kernel.body):
                if access.memory.is_stream and not model.is_declared_in(access.memory, kernel):
                    self._add(number, access)
        self.fifos = list(self.writers | self.readers)

    def _add(self, kernel: int, access: Access) -> None:
        self.streaming.add(kernel)
        self.polls |= not access.blocks
        if access.name != "test":
            for fifo in access.fifos:
                (self.writers if access.writes else self.readers)[fifo].setdefault(kernel, access)

    @functools.cached_property
    def arrays(self) -> list[sharing.SharedArray]:
        return list(sharing.shared_arrays(self.region, self.kernels))

    @functools.cached_property
    def channels(self) -> dict[Fifo, Edge]:
        """The streams from one kernel to one other."""
        ends = {fifo: (list(self.writers[fifo]), list(self.readers[fifo])) for fifo in self.fifos}
        return {
            fifo: (writers[0], readers[0])
            for fifo, (writers, readers) in ends.items()
            if len(writers) == len(readers) == 1 and writers != readers
        }

    @functools.cached_property
    def crowded(self) -> list[Fifo]:
        """The streams with several writers, or several readers."""
        return [fifo for fifo in self.fifos if max(len(self.writers[fifo]), len(self.readers[fifo])) > 1]

    @functools.cached_property
    def stream_edges(self) -> list[Edge]:
        pairs = ((a, b) for fifo in self.fifos for a in self.writers[fifo] for b in self.readers[fifo])
        return [(writer, reader) for writer, reader in pairs if writer != reader]

    @functools.cached_property
    def array_edges(self) -> set[Edge]:
        """The second kernel starts when the first has ended."""
        return {edge for array in self.arrays if array.writers for edge in array.orders()}

    def order(self, fixed: Iterable[Edge]) -> list[int]:
        """Writers before readers, as far as that goes. The `fixed` edges all point forwards, and are kept."""
        waiting, after = [0] * len(self.kernels), defaultdict(list)
        for first, second in {*self.stream_edges, *fixed}:
            waiting[second] += 1
            after[first].append(second)
        ready, left = [number for number, count in enumerate(waiting) if not count], dict.fromkeys(range(len(waiting)))
        order = []
        while left:
            order.append(done := heapq.heappop(ready) if ready else next(iter(left)))
            del left[done]
            for number in after[done]:
                waiting[number] -= 1
                if not waiting[number] and number in left:
                    heapq.heappush(ready, number)
        return order

    @functools.cached_property
    def feedback(self) -> set[int]:
        """The kernels on circles of streams, and between such circles."""
        return _core(self.stream_edges, is_directed=True)

    def entangled(self, more: Iterable[Edge] = ()) -> set[int]:
        """Likewise for circles in which direction does not count. Only there can a full stream block for ever."""
        holding = set(self.streaming)
        for first, second in sorted(self.array_edges):
            if first in holding:
                holding.add(second)
        waits = [edge for edge in self.array_edges if edge[0] in holding]
        return _core([*self.stream_edges, *waits, *more], is_directed=False)


def _leaves(region: Region) -> Iterator[Call]:
    for kernel in model.kernels(region):
        yield from _leaves(kernel) if kernel.is_region else [kernel]


def _core(edges: list[Edge], is_directed: bool) -> set[int]:
    """What is left once the ends of the graph have been taken away, again and again."""
    before, after = defaultdict[int, list[int]](list), defaultdict[int, list[int]](list)
    for first, second in edges:
        after[first].append(second)
        before[second].append(first)
    left = {*before, *after}
    pending = list(left)
    while pending:
        node = pending.pop()
        ins, outs = ([each for each in side[node] if each in left] for side in (before, after))
        if node in left and (not (ins and outs) if is_directed else len(ins) + len(outs) < 2):
            left.remove(node)
            pending += ins + outs
    return left
