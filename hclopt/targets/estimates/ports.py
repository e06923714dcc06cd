"""How many accesses each bank of an array can serve in a cycle, and so how often a pipeline can start."""

import functools
import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import NamedTuple

from hclopt.analysis.hardware.arrays import Cut, Cuts
from hclopt.analysis.hardware.model import Access, Memory
from hclopt.analysis.linear import Linear
from hclopt.targets.estimates.blocks import Step

# The most reads, writes and accesses in a cycle. Left to itself, Vitis takes two ports that can both do either.
_PORTS: dict[str | None, tuple[int | None, int | None, int | None]] = {
    None: (None, None, 2),
    "ram_t2p": (None, None, 2),
    "ram_2p": (None, 1, 2),
    "ram_s2p": (1, 1, None),
    "ram_1p": (None, None, 1),
    "ram_1wnr": (None, 1, None),
    "rom_1p": (None, None, 1),
    "rom_2p": (None, None, 2),
    "rom_np": (None, None, None),
}
_MOST_BANKS_OF_AN_ACCESS = 256


class Port(NamedTuple):
    bank: Hashable
    kind: str
    """`reads`, `writes` or `accesses`."""
    capacity: int


class Pressure(NamedTuple):
    """The busiest port of an array or a stream."""

    memory: Memory
    port: Port
    demand: int
    steps: Sequence[Step]

    @property
    def interval(self) -> int:
        return math.ceil(self.demand / self.port.capacity)


def _limits(memory: Memory) -> tuple[int | None, int | None, int | None]:
    if memory.is_stream:
        return 1, 1, None
    # Vitis copies a table as often as it needs to.
    is_free = memory.is_registers or (memory.kind == "constant" and memory.storage.ports is None)
    return (None, None, None) if is_free else _PORTS[memory.storage.ports]


def by_memory(steps: Iterable[Step]) -> dict[Memory, list[Step]]:
    """Of those whose ports are limited."""
    groups: dict[Memory, list[Step]] = defaultdict(list)
    for step in steps:
        if (access := step.access) is not None and access.name != "test":
            groups[access.memory].append(step)
    return {memory: own for memory, own in groups.items() if any(_limits(memory))}


def needs(memory: Memory, steps: Sequence[Step], cuts: Cuts | None = None) -> Iterator[list[Port]]:
    """The ports that each of the accesses takes. One whose bank is not constant takes those of all that it may be."""
    accesses = [step.node for step in steps if isinstance(step.node, Access)]
    cuts = tuple(Cut(extent, extent) for extent in memory.shape) if memory.is_stream else cuts or memory.cuts
    columns = [_banks(cut, [each.indices[d] for each in accesses]) for d, cut in enumerate(cuts) if cut.factor > 1]
    columns = [column for column in columns if len(set(column)) > 1]
    reads, writes, total = _limits(memory)

    @functools.cache
    def taken(is_write: bool, *choices: frozenset[int]) -> list[Port]:
        limits = (("writes", writes) if is_write else ("reads", reads), ("accesses", total))
        banks = itertools.islice(itertools.product(*choices), _MOST_BANKS_OF_AN_ACCESS)
        return [Port((memory, bank), kind, capacity) for bank in banks for kind, capacity in limits if capacity]

    return map(taken, [access.writes for access in accesses], *columns)


def _banks(cut: Cut, indices: list[Linear]) -> list[frozenset[int]]:
    """Indices that move together go round the banks together, so it only matters how far apart they are."""
    if (cut.kind == "cyclic" or cut.is_complete) and all(index.terms == indices[0].terms for index in indices):
        return [frozenset((index.constant % cut.factor,)) for index in indices]
    return list(map(cut.banks, indices))


def pressure(memory: Memory, steps: Sequence[Step], cuts: Cuts | None = None) -> Pressure | None:
    demands = _demands(list(zip(steps, needs(memory, steps, cuts), strict=True)), 0)
    if not demands:
        return None
    port = max(demands, key=lambda each: demands[each] / each.capacity)
    return Pressure(memory, port, demands[port], steps)


def _demands(needed: list[tuple[Step, list[Port]]], depth: int) -> Counter[Port]:
    """The two sides of a branch share their ports."""
    total: Counter[Port] = Counter()
    branches: dict[object, tuple[list[tuple[Step, list[Port]]], ...]] = defaultdict(lambda: ([], []))
    for step, ports in needed:
        if len(step.path) > depth:
            branch, side = step.path[depth]
            branches[branch][side].append((step, ports))
        else:
            total.update(ports)
    for first, second in branches.values():
        total.update(_demands(first, depth + 1) | _demands(second, depth + 1))
    return total
