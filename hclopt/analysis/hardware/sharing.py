"""Which kernels of a region use the same bank of an array, and whether Vitis lets them.

A bank has one kernel to itself. Only if the region declares it may one later kernel read what that one has written.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from hclopt.analysis.hardware import arrays, model
from hclopt.analysis.hardware.arrays import Cut, Cuts
from hclopt.analysis.hardware.model import Access, Call, Memory, Region

MOST_BANKS = 4096
Pairs = NDArray[np.bool_]
"""A truth for each two accesses."""


class SharedArray:
    def __init__(self, memory: Memory, region: Region, accesses: Sequence[tuple[int, Access]]) -> None:
        """Each access comes with the number of its kernel."""
        self.memory, self.accesses = memory, accesses
        self.is_channel = model.is_declared_in(memory, region)
        self.users = sorted({kernel for kernel, _ in accesses})
        self.writers = sorted({kernel for kernel, access in accesses if access.writes})
        self._kernels = np.array([kernel for kernel, _ in accesses])
        self._writes = np.array([access.writes for _, access in accesses])
        self._meetings: dict[tuple[int, Cut], Pairs] = {}

    def clashes(self, cuts: Cuts | None = None) -> list[tuple[int, int]]:
        """The accesses, by their numbers, that meet in a bank against the rule."""
        return [(int(a), int(b)) for a, b in np.argwhere(self._clashing(cuts or self.memory.cuts))]

    def orders(self) -> set[tuple[int, int]]:
        """Each two kernels of which one writes a bank that the other uses."""
        pairs = self._meeting(self.memory.cuts) & (self._writes[:, None] | self._writes) & self._is_earlier
        return {(int(a), int(b)) for a, b in self._kernels[np.argwhere(pairs)]}

    def split(self) -> Cuts | None:
        """Few banks at which nothing clashes, if there are such."""
        cuts = [Cut(extent, extent) for extent in self.memory.shape]
        if self._clashing(tuple(cuts)).any():
            return None
        for dimension in reversed(range(len(cuts))):
            for cut in arrays.refinements(self.memory.cuts[dimension]):
                cuts[dimension] = cut
                if cut.factor > MOST_BANKS:
                    return None
                if not self._clashing(tuple(cuts)).any():
                    break
        return tuple(cuts) if arrays.bank_count(tuple(cuts)) <= MOST_BANKS else None

    @property
    def _is_earlier(self) -> Pairs:
        return self._kernels[:, None] < self._kernels

    def _clashing(self, cuts: Cuts) -> Pairs:
        meeting = self._meeting(cuts)
        if not self.memory.shape:  # Vitis hands a scalar to each of its readers.
            meeting = meeting & (self._writes[:, None] | self._writes)
        is_produced = (meeting & (self._kernels[:, None] == self._kernels) & self._writes).any(axis=1)
        is_handed_on = self.is_channel & is_produced[:, None] & ~self._writes
        return np.asarray(meeting & self._is_earlier & ~is_handed_on)

    def _meeting(self, cuts: Cuts) -> Pairs:
        meeting = np.ones((len(self.accesses),) * 2, bool)
        for dimension, cut in enumerate(cuts):
            if cut.factor > 1:
                meeting &= self._meeting_along(dimension, cut)
        return meeting

    def _meeting_along(self, dimension: int, cut: Cut) -> Pairs:
        if cut.is_complete and (dimension, cut) in self._meetings:
            return self._meetings[dimension, cut]
        indices = [access.indices[dimension] for _, access in self.accesses]
        rows = {index: row for row, index in enumerate(dict.fromkeys(indices))}
        reached = np.zeros((len(rows), cut.factor), np.float32)
        for index, row in rows.items():
            reached[row, list(cut.banks(index))] = 1
        own = [rows[index] for index in indices]
        meeting: Pairs = (reached @ reached.T > 0)[np.ix_(own, own)]
        if cut.is_complete:
            self._meetings[dimension, cut] = meeting
        return meeting


def shared_arrays(region: Region, kernels: Sequence[Call]) -> Iterator[SharedArray]:
    """Those that several of the kernels use. Vitis gives each kernel its own copy of a constant."""
    used: dict[Memory, dict[object, tuple[int, Access]]] = defaultdict(dict)
    for number, kernel in enumerate(kernels):
        for access in model.accesses(kernel.body):
            if not access.memory.is_stream and access.memory.kind != "constant":
                used[access.memory].setdefault((number, access.writes, access.indices), (number, access))
    for memory, accesses in used.items():
        if len({number for number, _ in accesses.values()}) > 1:
            yield SharedArray(memory, region, list(accesses.values()))
