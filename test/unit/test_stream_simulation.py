"""The simulation of a region, which skips repetitions, against a model that goes cycle by cycle."""

import os
import random
from types import SimpleNamespace

import numpy as np
import pytest

from hclopt.analysis.hardware.simulation import Process, Simulation

SEEDS = range(int(os.environ.get("HCLOPT_SEEDS", 40)))


def network(rng):
    """Each kernel is a nest of two loops, whose inner one gets from its inputs and puts to its outputs."""
    count, rows, columns = rng.randint(2, 4), rng.randint(1, 12), rng.randint(1, 40)
    ends = [tuple(sorted(rng.sample(range(count), 2))) for _ in range(rng.randint(1, 4))]
    processes = []
    for kernel in range(count):
        interval, latency, gap = rng.randint(1, 3), rng.randint(0, 6), rng.choice([0, 0, 5, 60])
        body = [(2 * n, 0) for n, (_, reader) in enumerate(ends) if reader == kernel]
        body += [(2 * n + 1, latency) for n, (writer, _) in enumerate(ends) if writer == kernel]
        starts = [(row * columns + column) * interval + row * gap for row in range(rows) for column in range(columns)]
        events = np.array([(code, start + delay) for start in starts for code, delay in body], np.int64).reshape(-1, 2)
        processes.append(Process(events[:, 0].copy(), events[:, 1].copy(), starts[-1] + latency + 1, []))
    return ends, processes, [rng.randint(1, 5) for _ in ends]


def cycles_by_definition(processes, depths):
    """The n-th get follows the n-th put, and the n-th put follows the get that has made room for it."""
    happened = [[] for _ in range(2 * len(depths))]
    positions, delays = [0] * len(processes), [0] * len(processes)
    while any(position < len(each.codes) for position, each in zip(positions, processes, strict=True)):
        for number, (codes, times, _, _) in enumerate(processes):
            if positions[number] < len(codes):
                code, time = codes[positions[number]], times[positions[number]]
                needed = len(happened[code]) - depths[code // 2] * (code % 2)
                if needed < len(happened[code ^ 1]):
                    if needed >= 0:
                        delays[number] = max(delays[number], happened[code ^ 1][needed] + 1 - time)
                    happened[code].append(time + delays[number])
                    positions[number] += 1
    return max(each.cycles + delay for each, delay in zip(processes, delays, strict=True))


@pytest.mark.parametrize("seed", SEEDS)
def test_skipping_changes_nothing(seed):
    ends, processes, depths = network(random.Random(seed))
    simulation = Simulation(SimpleNamespace(channels={}, crowded=[], kernels=[], array_edges=[]))
    simulation.fifos, simulation.ends, simulation.processes = list(range(len(ends))), ends, processes
    result = simulation.run(dict(enumerate(depths)))
    assert result.cycles == cycles_by_definition(processes, depths)
    assert result.limiting or result.cycles == cycles_by_definition(processes, [10**6] * len(depths))
