"""Runs the kernels of a region against the depths of its streams, cycle by cycle but without any data.

An item can be read one cycle after it was written, and its place written one cycle after that. A kernel that waits
does everything later by as much. Where the run repeats itself, the repetitions are skipped.
"""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from hclopt.analysis.hardware import model, traces
from hclopt.analysis.hardware.model import Access, Fifo, Memory
from hclopt.analysis.hardware.network import Network
from hclopt.analysis.hardware.traces import Column, Timing, Undecided
from hclopt.analysis.linear import Linear

_MOST_STEPS = 3_000_000


class Process(NamedTuple):
    codes: Column
    """Twice the number of a channel, plus 1 for a put."""
    times: Column
    cycles: int
    follows: list[int]


class Result(NamedTuple):
    cycles: int
    depths: dict[Fifo, int]
    """As they have grown."""
    limiting: list[Fifo]
    """Those whose being full has delayed the end, the worst first."""
    waits: dict[Fifo, int]
    """The cycles for which its writer found it full, and its reader found it empty."""
    stuck: list[tuple[int, Fifo | None]]
    """Kernels that wait for ever, each for the next: to use a stream, or else for an array."""


class Simulation:
    """Raises `Undecided` if data decides the order in which a kernel uses the channels."""

    def __init__(self, network: Network, timing: Timing | None = None, cycles: Sequence[int] = ()) -> None:
        self.fifos, self.ends = list(network.channels), list(network.channels.values())
        self.steps = 0
        """The work of all its runs."""
        if network.crowded:
            raise Undecided
        self._first: dict[Memory, int] = {}
        size = 0
        for memory in dict.fromkeys(fifo.memory for fifo in self.fifos):
            self._first[memory], size = size, size + math.prod(memory.shape)
        numbers = np.full(size, -1)
        numbers[[self._first[fifo.memory] + fifo.number for fifo in self.fifos]] = range(len(self.fifos))
        follows: list[list[int]] = [[] for _ in network.kernels]
        for first, second in network.array_edges:
            follows[second].append(first)
        self.processes = []
        for number, kernel in enumerate(network.kernels):
            _, codes, times = traces.trace(kernel.body, self._code_of, timing or Timing())
            channels = numbers[codes // 2 % max(size, 1)]
            codes, times = (channels * 2 + codes % 2)[channels >= 0], times[channels >= 0]
            self.processes.append(Process(codes, times, cycles[number] if cycles else 0, follows[number]))
        self.is_exact = not any(map(self._forks, network.kernels))
        """The kernels of an inner region are taken in turn, so they may be found to wait where they would not."""

    def _code_of(self, access: Access) -> Linear | None:
        if (first := self._first.get(access.memory)) is not None and not access.indices:
            return Linear({}, 2 * first + access.writes)
        return None if first is None else (traces.place_of(access) + first) * 2 + int(access.writes)

    def _forks(self, kernel: model.Call) -> bool:
        def is_linked(inner: model.Call) -> bool:
            return any(access.memory in self._first for access in model.accesses(inner.body))

        return any(sum(map(is_linked, model.kernels(region))) > 1 for region in model.regions(kernel))

    def run(self, depths: Mapping[Fifo, int], grows: bool = False) -> Result:
        """With `grows`, a full stream that would block for ever is doubled."""
        return _Run(self, [depths[fifo] for fifo in self.fifos]).finish(grows)


class _State(NamedTuple):
    positions: list[int]
    delays: list[int]
    queues: list[list[tuple[int, int]]]
    waits: list[int]
    fresh: list[int]


class _Run:
    """A moment is a cycle with its causes: a bit for each channel whose being full has led to it."""

    def __init__(self, simulation: Simulation, depths: list[int]) -> None:
        self._simulation, self._processes, self._depths = simulation, simulation.processes, depths
        count = len(self._processes)
        self._positions, self._delays, self._causes = [0] * count, [0] * count, [0] * count
        self._is_started, self._is_done = [False] * count, [False] * count
        self._fresh = list(depths)
        """The places that have never been written."""
        self._queues = [deque[tuple[int, int]]() for _ in range(2 * len(depths))]
        """By an event's code, the moments at which the next such events can happen."""
        self._waits = [0] * len(self._queues)
        self._views = [(each.codes.data, each.times.data) for each in self._processes]
        self._marks: list[tuple[_State, int, int]] = []
        """For repetitions, and repetitions of those: a past state, its age, and the age at which it is replaced."""

    def finish(self, grows: bool) -> Result:
        active, steps, stuck = list(range(len(self._processes))), 0, list[tuple[int, int | None]]()
        while active and not stuck:
            moved = sum(map(self._advance, active))
            if (steps := steps + moved + len(active)) > _MOST_STEPS:
                raise Undecided
            active = [number for number in active if not self._is_done[number]]
            if moved:
                self._look_back(0)
            else:
                chain = self._chain(active[0])
                stuck = [] if grows and self._grow(chain) else chain
        self._simulation.steps += steps + len(self._queues)
        cycles, causes = max(map(self._end, range(len(self._processes))), default=(0, 0), key=lambda end: end[0])
        fifos, waits = self._simulation.fifos, self._waits
        limiting = sorted((n for n in range(len(fifos)) if causes >> n & 1), key=lambda n: -waits[2 * n + 1])
        return Result(
            cycles,
            dict(zip(fifos, self._depths, strict=True)),
            [fifos[number] for number in limiting],
            {fifo: waits[2 * number] + waits[2 * number + 1] for number, fifo in enumerate(fifos)},
            [(kernel, None if code is None else fifos[code // 2]) for kernel, code in stuck],
        )

    def _end(self, number: int) -> tuple[int, int]:
        return self._processes[number].cycles + self._delays[number], self._causes[number]

    def _advance(self, number: int) -> int:
        """Runs a kernel until it has to wait. Returns how much has happened."""
        if not self._is_started[number]:
            if not all(self._is_done[other] for other in self._processes[number].follows):
                return 0
            ends = map(self._end, self._processes[number].follows)
            self._delays[number], self._causes[number] = max(ends, default=(0, 0))
            self._is_started[number] = True
        (codes, times), queues, fresh = self._views[number], self._queues, self._fresh
        first = position = self._positions[number]
        delay, causes = self._delays[number], self._causes[number]
        while position < len(codes):
            code, now = codes[position], times[position] + delay
            if code & 1 and fresh[code >> 1]:
                fresh[code >> 1] -= 1
            elif not queues[code]:
                break
            elif (moment := queues[code].popleft())[0] > now:
                self._waits[code] += moment[0] - now
                delay, now, causes = delay + moment[0] - now, moment[0], moment[1] | (code & 1) << (code >> 1)
            queues[code ^ 1].append((now + 1, causes))
            position += 1
        self._positions[number], self._delays[number], self._causes[number] = position, delay, causes
        self._is_done[number] = position == len(codes)
        return position - first + self._is_done[number]

    def _chain(self, number: int) -> list[tuple[int, int | None]]:
        """Kernels with the codes of their events: a circle of them, or else one that waits for one that has ended."""
        chain: dict[int, int | None] = {}
        while number not in chain and not self._is_done[number]:
            if self._is_started[number]:
                chain[number] = code = int(self._processes[number].codes[self._positions[number]])
                number = self._simulation.ends[code // 2][code % 2]
            else:
                chain[number] = None
                number = next(other for other in self._processes[number].follows if not self._is_done[other])
        return list(chain.items())[list(chain).index(number) if number in chain else -1 :]

    def _grow(self, chain: list[tuple[int, int | None]]) -> bool:
        if full := [(self._depths[code // 2], kernel, code) for kernel, code in chain if code and code % 2]:
            depth, kernel, code = min(full)
            more = min(depth, int(np.count_nonzero(self._processes[kernel].codes[self._positions[kernel] :] == code)))
            self._depths[code // 2] += more
            self._fresh[code // 2] += more
        return bool(full)

    def _look_back(self, level: int) -> None:
        """Brent's search for a cycle."""
        if level == len(self._marks):
            self._marks.append((self._state(), 0, 1))
            return
        past, age, limit = self._marks[level]
        if self._skip(past):
            self._marks[level] = (self._state(), 0, 1)
            self._look_back(level + 1)
        else:
            self._marks[level] = (past, age + 1, limit) if age + 1 < limit else (self._state(), 0, 2 * limit)

    def _state(self) -> _State:
        queues = list(map(list, self._queues))
        return _State(list(self._positions), list(self._delays), queues, list(self._waits), list(self._fresh))

    def _skip(self, past: _State) -> bool:
        """If all is as it was but later, repeats what has happened since, as often as the kernels do."""
        if past.fresh != self._fresh or list(map(len, past.queues)) != list(map(len, self._queues)):
            return False
        moved = [number for number, position in enumerate(self._positions) if position != past.positions[number]]
        if not moved or any(self._is_done[number] for number in moved):
            return False
        spans = {number: (past.positions[number], self._positions[number]) for number in moved}
        lapse = {
            number: self._views[number][1][end]
            - self._views[number][1][start]
            + self._delays[number]
            - past.delays[number]
            for number, (start, end) in spans.items()
        }
        used = {code for number in moved for code in np.unique(self._processes[number].codes[slice(*spans[number])])}
        lapses = {}
        for code in used:
            writer, reader = (lapse.get(kernel) for kernel in self._simulation.ends[code // 2])
            pairs = zip(self._queues[code], past.queues[code], strict=True)
            if writer is None or writer != reader or any(new[0] - old[0] != writer for new, old in pairs):
                return False
            lapses[code] = writer
        if not (times := _repetitions([(self._processes[number], *spans[number]) for number in moved])):
            return False
        for number in moved:
            self._positions[number] += times * (self._positions[number] - past.positions[number])
            self._delays[number] += times * (self._delays[number] - past.delays[number])
        for code, each in lapses.items():
            self._queues[code] = deque((cycle + times * each, causes) for cycle, causes in self._queues[code])
            self._waits[code] += times * (self._waits[code] - past.waits[code])
        return True


def _repetitions(spans: list[tuple[Process, int, int]]) -> int:
    """How many more times every process does just what it did between two of its events."""
    most, tried = min((len(process.codes) - 1 - end) // (end - start) for process, start, end in spans), 0
    while tried < most:
        reach = min(most, 8 * tried + 1)
        for (codes, times, _, _), start, end in spans:
            period = end - start
            later = slice(end + tried * period, end + reach * period + 1)
            earlier = slice(later.start - period, later.stop - period)
            differs = (codes[later] != codes[earlier]) | (times[later] - times[earlier] != times[end] - times[start])
            if differs.any():
                most = reach = tried + max(int(differs.argmax()) - 1, 0) // period
        tried = reach
    return most
