"""How long a dataflow region takes, and which stream or kernel is to blame."""

import contextlib
import math
from collections import Counter
from collections.abc import Sequence

from hclopt.analysis.hardware import model, traffic
from hclopt.analysis.hardware.model import Fifo, Region
from hclopt.analysis.hardware.network import Network
from hclopt.analysis.hardware.simulation import Result, Simulation
from hclopt.analysis.hardware.traces import Timing, Undecided
from hclopt.targets.estimates.findings import UNKNOWN, Limit, RegionRow, known
from hclopt.targets.estimates.scheduling import Cost


class Timed:
    """`costs` are those of the kernels if they never wait."""

    def __init__(self, region: Region, costs: Sequence[Cost], timing: Timing) -> None:
        self.network, self._kernels = Network(region), (kernels := [cost.cycles for cost in costs])
        self._units = sum((cost.units for cost in costs), Counter())
        self.depths = {fifo: fifo.memory.depth or traffic.DEFAULT_DEPTH for fifo in self.network.channels}
        self.simulation: Simulation | None = None
        self.result: Result | None = None
        self._is_known = not any(map(math.isnan, kernels))
        if self._is_known:
            with contextlib.suppress(Undecided):
                simulation = Simulation(self.network, timing, [round(each) for each in kernels])
                if not (result := simulation.run(self.depths)).stuck:
                    self.simulation, self.result = simulation, result

    @property
    def cycles(self) -> float:
        if self.result is not None:
            return self.result.cycles
        ends = list(self._kernels)
        for first, second in sorted(self.network.array_edges):
            ends[second] = max(ends[second], ends[first] + self._kernels[second])
        return max(ends, default=0) if self._is_known else UNKNOWN

    @property
    def cost(self) -> Cost:
        return Cost(self.cycles, self._units)

    @property
    def interval(self) -> float:
        """From one start of the region to the next. Kernels that are held up by each other cannot run ahead."""
        is_coupled = self.network.feedback or (self.result is not None and self.result.limiting)
        return (self.cycles if is_coupled or not self._is_known else max(self._kernels, default=0)) + 1

    @property
    def row(self) -> RegionRow:
        region = self.network.region
        kernels = [
            (kernel.name, known(cycles)) for kernel, cycles in zip(self.network.kernels, self._kernels, strict=True)
        ]
        return RegionRow(model.holder(region), region.name, known(self.cycles), kernels, self._limit())

    def _limit(self) -> Limit | None:
        network, result = self.network, self.result
        if not network.kernels:
            return None
        if result is None:
            message = "the waits for its streams are not counted: data decides them, or there are too many to follow"
            return Limit("unknown", network.region.name, model.holder(network.region), message)
        if result.limiting:
            fifo = result.limiting[0]
            message = f"{self._stream(fifo)} is too often full, at depth {self.depths[fifo]}"
            return Limit(
                "stream", fifo.name, fifo.memory.op, message, "--size-streams finds the depths for full throughput"
            )
        slowest = max(range(len(self._kernels)), key=self._kernels.__getitem__)
        kernel, cycles = network.kernels[slowest], round(self._kernels[slowest])
        circle = [fifo for fifo, ends in network.channels.items() if network.feedback.issuperset(ends)]
        if circle and result.cycles > 1.5 * cycles:
            fifo = max(circle, key=result.waits.__getitem__)
            message = (
                f"{self._stream(fifo)} is part of a circle, and each item has to come round before the next can go"
            )
            return Limit("stream", fifo.name, fifo.memory.op, message, "start the circle with more items")
        own = [fifo for fifo, ends in network.channels.items() if slowest in ends]
        message = f"{kernel.name} is the slowest kernel, with {cycles:,} cycles"
        if not own:
            return Limit("kernel", kernel.name, kernel.op, message)
        fifo = max(own, key=result.waits.__getitem__)
        message += f"; it sets the pace of {self._stream(fifo)}, and no depth would help"
        return Limit("kernel", fifo.name, kernel.op, message)

    def _stream(self, fifo: Fifo) -> str:
        writer, reader = (self.network.kernels[number].name for number in self.network.channels[fifo])
        return f"the stream '{fifo.name}' from {writer} to {reader}"
