"""Splits a loop into several, each with a part of its body."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from hclopt.analysis.linear import ZERO, Linear, number
from hclopt.kernels import tree
from hclopt.kernels.transforms import strips
from hclopt.kernels.transforms.decision import Illegal, LoopDecision, require
from hclopt.kernels.tree import BYTES, Body, Buffer, Cell, Loop, Node, dependences
from hclopt.kernels.tree.dependences import Context

_FEW_ELEMENTS = 4096


def may_part(context: Context, loop: Loop, earlier: Sequence[Node], later: Sequence[Node]) -> bool:
    """Whether all iterations of `earlier` may run before any of `later`."""
    firsts, seconds = (dependences.sites([loop.holding(nodes)]) for nodes in (later, earlier))
    return not dependences.depends(context, firsts, seconds, f"a_{loop.name} < b_{loop.name}")


@dataclass(frozen=True)
class Distribute(LoopDecision):
    """As far as dependences allow, at every depth. An accumulator that this tears apart gets a buffer."""

    @property
    def remark(self) -> str:
        return "distributed"

    def apply(self, context: Context, loop: Loop) -> Body:
        buffers, pieces = spill(_distribute(context, loop, _accumulators(loop)))
        return (tree.Scope(buffers, pieces),) if buffers else pieces


@dataclass(frozen=True)
class DistributeStrips(LoopDecision):
    """Within each strip, an inner loop gets an outer loop of its own. The strip's rows stay in the cache between."""

    length: int

    @property
    def remark(self) -> str:
        return f"distributed within strips of {self.length}"

    def apply(self, context: Context, loop: Loop) -> Body:
        require(self.length > 1, "a strip is too short")
        strips.require_cuttable(loop)
        whole, rest = strips.whole_strips(loop, self.length)
        over = replace(whole, name=f"{loop.name}w")
        strip = replace(loop, lower=(over.index,), upper=(over.index + self.length,), threads=1)
        pieces, start = [], 0
        for last in [place for place, node in enumerate(loop.body) if tree.loops([node])][:-1]:
            if may_part(context.inside(over), strip, loop.body[start : last + 1], loop.body[last + 1 :]):
                pieces.append(strip.holding(loop.body[start : last + 1]))
                start = last + 1
        require(pieces, "its inner loops cannot be parted")
        buffers, body = spill([*pieces, strip.holding(loop.body[start:])])
        return strips.present(over.holding([tree.Scope(buffers, body)] if buffers else body), rest)


def _distribute(context: Context, loop: Loop, may_tear: set[Buffer]) -> list[Loop]:
    inner = context.inside(loop)
    body = [part for n in loop.body for part in (_distribute(inner, n, may_tear) if isinstance(n, Loop) else [n])]
    pieces, start = [], 0
    for cut in range(1, len(body)):
        earlier, later = body[start:cut], body[cut:]
        torn = {cell.buffer for cell in _registers(earlier) if loop.name in cell.variables}
        torn &= {cell.buffer for cell in _registers(later)}
        if torn <= may_tear and may_part(context, loop, earlier, later):
            pieces.append(loop.holding(earlier))
            start = cut
    return [*pieces, loop.holding(body[start:])]


def _registers(nodes: Sequence[Node]) -> list[Cell]:
    return [cell for cell in tree.cells(nodes) if not cell.in_memory]


def _accumulators(loop: Loop) -> set[Buffer]:
    """Registers that an inner loop updates. Only those are worth a buffer."""
    return {
        site.store.target.buffer
        for site in dependences.sites([loop])
        if not (target := site.store.target).in_memory
        and target.type in BYTES
        and site.loops[-1].name not in target.variables
    }


def spill(pieces: Sequence[Loop]) -> tuple[tuple[Buffer, ...], Body]:
    """Gives a buffer to each register that lives from one piece of a loop into another. Raises `Illegal`."""
    homes: dict[Cell, list[tuple[Loop, ...]]] = {}
    for site in dependences.sites(pieces):
        for cell in _registers([site.store]):
            homes.setdefault(cell, []).append(tuple(loop for loop in site.loops if loop.name in cell.variables))
    arrays = [cell.buffer for cell in tree.cells(pieces) if cell.in_memory]
    moves: dict[Cell, Cell] = {}
    for cell, owners in homes.items():
        if len(set(owners)) == 1:
            continue
        ranges = {tuple((loop.name, loop.lower, loop.upper) for loop in each) for each in owners}
        require(len(ranges) == 1, "a variable lives in parts of a loop that has been split")
        box = _box(owners[0])
        if box is None or cell.type not in BYTES or not _is_modest([extent for _, extent in box], arrays):
            raise Illegal("a variable would need a buffer larger than the arrays at hand")
        indices = tuple(loop.index - start for loop, (start, _) in zip(owners[0], box, strict=True))
        moves[cell] = Cell(tree.scratch(cell.type, [extent for _, extent in box]), indices)
    return tuple(cell.buffer for cell in moves.values()), tree.redirect(pieces, moves.get)


def _box(loops: Sequence[Loop]) -> list[tuple[Linear, Linear]] | None:
    """The start and the extent of each loop, whatever the others' indices."""
    ranges: dict[str, tuple[Linear, Linear]] = {}

    def extreme(bound: Linear, is_high: bool) -> Linear | None:
        values = {}
        for name in bound.variables & ranges.keys():
            if (factor := bound.coefficient(name)) is None:
                return None
            values[name] = ranges[name][(factor > 0) == is_high]
        return bound.substitute(values)

    for loop in loops:
        low, high = extreme(loop.lower[0], False), extreme(loop.upper[0], True)
        # One bound of several may be far too wide to allocate.
        if low is None or high is None or len(loop.lower + loop.upper) > 2:
            return None
        ranges[loop.name] = (low, high - 1)
    return [
        (low, last - low + 1 if (last - low).number is None else _natural(last - low + 1))
        for low, last in ranges.values()
    ]


def _natural(extent: Linear) -> Linear:
    return number(extent.constant) if extent.constant > 0 else ZERO


def _is_modest(shape: Sequence[Linear], arrays: Sequence[Buffer]) -> bool:
    extents = [extent.number for extent in shape]
    if None not in extents and math.prod(filter(None, extents)) <= _FEW_ELEMENTS:
        return True
    for array in arrays:
        theirs = [None if extent is None else extent.number for extent in array.shape]
        if None in extents or None in theirs:
            if len(shape) <= len(array.shape):
                return True
        elif math.prod(filter(None, extents)) <= 4 * math.prod(filter(None, theirs)):
            return True
    return False
