"""What an estimate consists of."""

import math
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from hclopt.analysis.hardware import directives
from hclopt.native.bindings import ir

UNKNOWN = math.nan
"""A number that data decides. So is any that is worked out from it."""


def known(number: float) -> float | None:
    return None if math.isnan(number) else number


class Limit(NamedTuple):
    kind: Literal["ports", "recurrence", "loop", "stream", "kernel", "unknown"]
    subject: str
    """The name of the array, value, loop, stream or kernel."""
    op: ir.Operation
    message: str
    fix: str = ""
    interval: int | None = None
    """The least that it allows."""


@dataclass
class LoopRow:
    """A loop, or a pipelined function. None stands for a number that data decides."""

    op: ir.Operation
    name: str
    depth: int
    """How many loops of its function stand around it."""
    trips: float | None
    """On average, after any unrolling."""
    form: Literal["sequential", "pipelined", "flattened", "unrolled", "dataflow"] = "sequential"
    is_bound: bool = False
    """Whether the trips are the most that there can be."""
    interval: int | None = None
    target: int | None = None
    latency: float | None = None
    """Of one iteration."""
    cycles: float | None = None
    dsps: int | None = None
    limits: list[Limit] = field(default_factory=list)

    @property
    def is_automatic(self) -> bool:
        """Whether Vitis pipelines it unasked."""
        return self.form == "pipelined" and directives.INTERVAL not in self.op.attributes


class RegionRow(NamedTuple):
    op: ir.Operation
    name: str
    cycles: float | None
    kernels: list[tuple[str, float | None]]
    """Each with the cycles that it takes if it never waits."""
    limit: Limit | None
