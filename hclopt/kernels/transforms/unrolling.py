import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from hclopt.analysis.linear import ZERO
from hclopt.kernels import tree
from hclopt.kernels.transforms import strips
from hclopt.kernels.transforms.decision import LoopDecision, require
from hclopt.kernels.tree import Body, Buffer, If, Loop, Node, strides
from hclopt.kernels.tree.dependences import Context

_MOST_COPIES = 64
_MOST_SIZE, _TINY_SIZE = 1000, 96
_ELEMENTS_IN_REGISTERS = 32


@dataclass(frozen=True)
class Unroll(LoopDecision):
    """Wholly, so that neighbouring elements are met side by side."""

    takes_irregular_loops = True

    @property
    def remark(self) -> str:
        return "unrolled"

    def apply(self, context: Context, loop: Loop) -> Body:
        require(0 < (loop.trips or 0) <= _MOST_COPIES, f"its length is no constant from 1 to {_MOST_COPIES}")
        require(not tree.loops(loop.body), "it is no innermost loop")
        copies = unrolled(loop)
        require(copies, "it does nothing")
        return copies


@dataclass(frozen=True)
class UnrollPeriod(LoopDecision):
    """An index that is divided by the period, or taken modulo that, is a plain one in each copy."""

    period: int

    @property
    def remark(self) -> str:
        return f"unrolled by {self.period}"

    def apply(self, context: Context, loop: Loop) -> Body:
        require(1 < self.period <= _MOST_COPIES and not tree.loops(loop.body), "it is no innermost loop, or no period")
        strips.require_cuttable(loop)
        (start,), (end,) = loop.lower, loop.upper
        indices = (start + loop.index * self.period + phase for phase in range(self.period))
        copies = tuple(node for index in indices for node in tree.substitute(loop.body, {loop.name: index}))
        require(copies, "it does nothing")
        whole = replace(loop, lower=(ZERO,), upper=((end - start) // self.period,), body=copies)
        return strips.present(whole, strips.whole_strips(loop, self.period)[1])


def period(loop: Loop) -> int:
    """The least common multiple of what its index is divided by, in subscripts and conditions."""
    linears = [index for cell in tree.cells(loop.body) if cell.in_memory for index in cell.known_part.indices]
    linears += [each for node in tree.walk(loop.body) if isinstance(node, If) for each in node.conditions]
    return math.lcm(
        *(floor.divisor for each in linears for floor in each.floors if loop.name in floor.dividend.variables)
    )


def unrolled(loop: Loop) -> Body:
    indices = (loop.lower[0] + trip * loop.step for trip in range(loop.trips or 0))
    return tuple(node for index in indices for node in tree.substitute(loop.body, {loop.name: index}))


def for_lanes(body: Body, lane: str) -> Body:
    """Without the short loops that keep neighbours apart, or a small buffer out of registers."""
    changed: list[Node] = []
    for node in body:
        if isinstance(node, Loop) and (node.trips or 0) > 0:
            moving = [cell for cell in tree.cells(node.body) if node.name in cell.variables]
            gains = any(strides.is_scattered(cell, lane) or _fits_registers(cell.buffer) for cell in moving)
            is_wanted = gains or not tree.loops(node.body)
            if is_wanted and (flat := flattened([node], _MOST_SIZE if gains else _TINY_SIZE)):
                changed += flat
                continue
        changed.append(tree.with_bodies(node, lambda inner: for_lanes(inner, lane)))
    return tuple(changed)


def flattened(body: Sequence[Node], most_size: int) -> list[Node] | None:
    """None unless all its loops are short, once those around them are unrolled."""
    flat: list[Node] = []
    for node in body:
        if not tree.loops([node]):
            parts: list[Node] | None = [node]
        elif isinstance(node, Loop) and node.trips is not None and node.trips <= _MOST_COPIES:
            parts = flattened(unrolled(node), most_size)
        else:
            return None
        if parts is None or (most_size := most_size - tree.size(parts)) < 0:
            return None
        flat += parts
    return flat


def _fits_registers(buffer: Buffer) -> bool:
    if buffer.kind != "lanes" or buffer.elements is None:
        return False
    return buffer.elements <= _ELEMENTS_IN_REGISTERS * (buffer.shape[-1] or ZERO).constant
