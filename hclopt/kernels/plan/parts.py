"""Cuts a loop into strips and each strip into parts, so that each part can get the plan that suits it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from hclopt.kernels import tree
from hclopt.kernels.transforms.decision import LoopDecision, map_loops
from hclopt.kernels.transforms.distribution import DistributeStrips
from hclopt.kernels.transforms.serial_parts import SplitSerial
from hclopt.kernels.transforms.splitting import SplitTriangle
from hclopt.kernels.tree import Body, Loop, Node, extents
from hclopt.kernels.tree.dependences import Context

_SERIAL_STRIP, _ROWS_IN_A_STRIP = 32, 16
# With fewer, the triangles are much of the whole.
_LEAST_STRIPS_IN_A_TRIANGLE = 4

Planning = Callable[[Context, Loop], Sequence[Node]]


def cuts(context: Context, loop: Loop) -> Iterator[tuple[LoopDecision, Body]]:
    """The legal ways."""
    trips, is_regular = extents.trips(context, loop), tree.is_regular([loop])
    decisions: list[LoopDecision] = []
    if is_regular and trips >= _ROWS_IN_A_STRIP:
        decisions.append(DistributeStrips(loop.name, _ROWS_IN_A_STRIP))
    if trips >= _SERIAL_STRIP:
        decisions.append(SplitSerial(loop.name, _SERIAL_STRIP))
    if is_regular and trips >= _LEAST_STRIPS_IN_A_TRIANGLE * _ROWS_IN_A_STRIP and tree.steers(loop.name, loop.body):
        decisions.append(SplitTriangle(loop.name, _ROWS_IN_A_STRIP))
    for decision in decisions:
        if (body := decision.attempt(context, loop)) is not None:
            yield decision, body


def planned(context: Context, loop: Loop, cut: Body, plan_part: Planning, finish_rest: Planning) -> Body:
    def plan(around: Context, part: Loop) -> Sequence[Node] | None:
        if part.name != loop.name:
            return None
        if part.is_fallback or (part.is_final and not tree.is_regular([part])):
            return (part,)
        return finish_rest(around, part) if part.is_final else plan_part(around, part)

    # A short loop would be all rest.
    has_strip = context.open([loop.upper[0] - loop.lower[0] - tree.loops(cut)[0].step])
    return tree.guarded(has_strip, map_loops(context, cut, plan), [replace(loop, is_fallback=True)])
