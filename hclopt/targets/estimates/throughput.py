"""The least depths at which no full stream slows a region down."""

import contextlib
from collections.abc import Callable, Hashable, Mapping

from hclopt.analysis.hardware.model import Fifo
from hclopt.analysis.hardware.simulation import Result, Simulation
from hclopt.analysis.hardware.traces import Undecided

# A last few cycles can cost a very deep stream.
_SLACK = 1.01
_MOST_STEPS = 20_000_000


def depths_for(
    simulation: Simulation, least: Mapping[Fifo, int], family_of: Callable[[Fifo], Hashable]
) -> dict[Fifo, int]:
    """The streams of a family share a depth. In a huge region it stops early, at depths that are no worse."""
    floor = {family_of(fifo): depth for fifo, depth in least.items()}
    depths, first_step = dict(floor), simulation.steps

    def run(changes: Mapping[Hashable, int]) -> Result:
        if simulation.steps - first_step > _MOST_STEPS:
            raise Undecided
        return simulation.run({fifo: changes.get(family_of(fifo), depths[family_of(fifo)]) for fifo in least})

    with contextlib.suppress(Undecided):
        if run({}).limiting:
            # At depth 1, an item can pass only in every other cycle.
            depths.update({family: 2 for family, depth in depths.items() if depth == 1})
        while (result := run({})).limiting:
            depths.update({family: 2 * depths[family] for family in map(family_of, result.limiting)})
        for family in sorted(depths, key=lambda family: -depths[family]):
            too_few = floor[family] - 1
            while (middle := (too_few + depths[family]) // 2) > too_few:
                trial = run({family: middle})
                if not trial.stuck and trial.cycles <= result.cycles * _SLACK:
                    depths[family] = middle
                else:
                    too_few = middle
    return {fifo: depths[family_of(fifo)] for fifo in least}
