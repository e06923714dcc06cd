"""Fuses attention and its like: kernels that hand each other rows run one block of rows at a time.

What only they read then shrinks to that block, and stays in a cache. No element is computed in another way.
"""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from hclopt.ir.sizes import BYTES
from hclopt.kernels.plan.machine import Machine
from hclopt.passes.graph import loops, sizes
from hclopt.passes.graph.expressions import Expression, Formula, Read, Strips, Tensor, axes_of, substitution
from hclopt.passes.graph.fusion import Fused
from hclopt.passes.graph.indices import Axis, Index, flatten, number, points, unflatten
from hclopt.passes.graph.sizes import Size, Symbol

# Tiles of 6 rows and of 8 fill a block.
_BLOCK, _MOST_WHOLE_ROWS, _LEAST_ROWS = 48, 128, 16
_MOST_MEMBERS = 24
_RANK = 1 << 62
"""Of the symbols that count through a sweep, which come after all others."""
START, HEIGHT = Symbol((_RANK, 0)), Symbol((_RANK, 1))
"""Of a block of rows."""


class Blocks(NamedTuple):
    """Each block of `rows` is taken for each value of the `counters`, which run up to their sizes."""

    counters: tuple[tuple[Symbol, Size], ...]
    rows: Size
    height: int


class Sweep(NamedTuple):
    blocks: Blocks
    members: list[Fused]


def grouped(kernels: Sequence[Fused], kept: Collection[Tensor], machine: Machine) -> Iterator[Fused | Sweep]:
    """In an order to run them. The `kept` tensors have to be stored whole."""
    readers = Counter(tensor for each in kernels for tensor in _read_by(each))
    waiting = list(kernels)
    while waiting:
        group = _Group.starting(waiting) if len(waiting[0].tensor.shape) > 1 else None
        if group and (inner := group.inner(readers, kept)) and group.is_worthwhile(inner, machine):
            yield from group.passed
            yield group.sweep(inner)
            del waiting[: len(group.passed) + len(group.members)]
        else:
            yield waiting.pop(0)


def _reads(formula: Formula) -> list[Read]:
    return [part for part in formula.parts if isinstance(part, Read) and part is not formula.target]


def _read_by(kernel: Fused) -> set[Tensor]:
    return {read.tensor for box in kernel.boxes for read in _reads(box)}


def _pieces(tensor: Tensor) -> Iterator[Tensor]:
    """Their own kernels may write them into it."""
    for piece, _ in tensor.pieces:
        yield from (piece, *_pieces(piece))


def _unreduced(tensor: Tensor, kernels: Sequence[Fused]) -> Sequence[int]:
    """The dimensions that its first reduction leaves."""
    for box in (box for each in kernels for box in each.boxes if box.steps):
        for read in (each for each in _reads(box) if each.tensor is tensor):
            return [n for n, index in enumerate(read.indices) if index.variables.isdisjoint(box.reduced)]
    return ()


class _Group:
    """Its members' formulas have the `axes` of the sweep in their subscripts, but not among their loops."""

    def __init__(self, axes: Sequence[Axis], strips: Strips | None) -> None:
        self._axes, self._strips = axes, strips
        self.members: list[tuple[Fused, Formula]] = []
        self.passed: list[Fused] = []
        """Kernels between the members that do not depend on any."""
        self._places: dict[Tensor, dict[int, Index]] = {}
        """For each member's tensor that others could take a block at a time, the subscripts that the sweep decides."""

    @staticmethod
    def starting(kernels: Sequence[Fused]) -> "_Group | None":
        first, others = kernels[0], kernels[1:_MOST_MEMBERS]
        dimensions = first.tensor.strips.dimensions if first.tensor.strips else _unreduced(first.tensor, others)
        axes = {n: Axis(first.tensor.shape[n]) for n in dimensions if first.tensor.shape[n] != 1}
        group = _Group(list(axes.values()), first.tensor.strips)
        if not axes or not group._join(first, {first.tensor: {n: axis.position for n, axis in axes.items()}}):
            return None
        passed = []
        for kernel in others:
            made = {member.tensor for member, _ in group.members}
            needed = _read_by(kernel) & made
            if any(piece in made for each in _read_by(kernel) for piece in _pieces(each)):
                break
            if not needed:
                passed.append(kernel)
            elif needed <= group._places.keys() and group._join(kernel, group._places):
                group.passed, passed = group.passed + passed, []
            else:
                break
        return group

    def _join(self, kernel: Fused, places: Mapping[Tensor, Mapping[int, Index]]) -> bool:
        formula = loops.without_quotients(kernel.boxes[0]) if len(kernel.boxes) == 1 else None
        if formula is None or kernel.tensor.pieces or formula.checks:
            return False
        # Weights are best served to all rows at once.
        if not self._strips and any(isinstance(part, Read) and part.tensor.data is not None for part in formula.inner):
            return False
        values: dict[Axis, Index] = {}
        for index, place in _decided(formula, places):
            own = sorted(index.variables.intersection(formula.axes), key=lambda axis: -index.distance(axis))
            if (
                index != flatten(own)
                or not loops.unrolled(formula).isdisjoint(own)
                or place.bounds != (0, points(own) - 1)
            ):
                return False
            values |= zip(own, unflatten(place, [axis.extent for axis in own]), strict=True)
        placed = formula.rewritten(
            substitution(values), axes=tuple(axis for axis in formula.axes if axis not in values)
        )
        assert placed.target is not None
        own_places = {
            n: index for n, index in enumerate(placed.target.indices) if not index.variables.isdisjoint(self._axes)
        }
        if any(index != place for index, place in _decided(placed, places)):
            return False
        if any(read.computed for read in _reads(placed) if read.tensor in places):
            return False
        self.members.append((kernel, placed))
        if all(index.variables.isdisjoint(placed.axes) for index in own_places.values()):
            self._places[kernel.tensor] = own_places
        return True

    def inner(self, readers: Mapping[Tensor, int], kept: Collection[Tensor]) -> dict[Tensor, int]:
        """The tensors that only members read, each with how many do."""
        own = Counter(tensor for kernel, _ in self.members for tensor in _read_by(kernel))
        row = self._axes[-1]
        return {
            tensor: own[tensor]
            for tensor, places in self._places.items()
            if own[tensor] == readers[tensor] and tensor not in kept and not tensor.is_stored
            if all(index == row.position or row not in index.variables for index in places.values())
        }

    def is_worthwhile(self, inner: Mapping[Tensor, int], machine: Machine) -> bool:
        """Where rows that a product makes or takes are read more than once, and might outgrow a cache."""
        if self._strips:
            return self.members[0][0].tensor in inner
        operands = (part for _, formula in self.members for part in formula.inner if isinstance(part, Read))
        has_product = any(self._axes[-1] not in axes_of(each) for each in operands)
        room = [sizes.product(tensor.shape) * BYTES[tensor.type] for tensor, count in inner.items() if count > 1]
        is_large = any(sizes.typical(each) >= machine.level_2 // (8 if isinstance(each, int) else 32) for each in room)
        return has_product and is_large and self._axes[-1].length >= _LEAST_ROWS

    def sweep(self, inner: Collection[Tensor]) -> Sweep:
        *outer, row = self._axes
        height = row.length if row.is_static and row.length <= _MOST_WHOLE_ROWS else _BLOCK
        height = self._strips.height if self._strips else height
        start = 0 if row.extent == height else START.size
        within = Axis(height if sizes.content(row.extent) % height == 0 else sizes.guessed(HEIGHT.size, height))
        counters = {axis: Symbol((_RANK, 2 + n)) for n, axis in enumerate(outer)}
        values = {axis: number(symbol.size) for axis, symbol in counters.items()} | {row: within.position + start}
        shrunk = {tensor: self._shrunk(tensor, height) for tensor in inner}

        def change(part: Expression) -> Expression:
            if isinstance(part, Read) and part.tensor in shrunk:
                places = self._places[part.tensor]
                indices = (
                    within.position if index == row.position else number(0) if n in places else index
                    for n, index in enumerate(part.indices)
                )
                part = replace(part, tensor=shrunk[part.tensor], indices=tuple(indices))
            return substitution(values)(part)

        members = [
            kernel._replace(boxes=[formula.rewritten(change, axes=(*[within] * (height > 1), *formula.axes))])
            for kernel, formula in self.members
        ]
        return Sweep(
            Blocks(tuple((symbol, axis.extent) for axis, symbol in counters.items()), row.extent, height), members
        )

    def _shrunk(self, tensor: Tensor, height: int) -> Tensor:
        places, row = self._places[tensor], self._axes[-1].position
        shape = (
            extent if n not in places else height if places[n] == row else 1 for n, extent in enumerate(tensor.shape)
        )
        return replace(tensor, shape=tuple(shape))


def _decided(formula: Formula, places: Mapping[Tensor, Mapping[int, Index]]) -> Iterator[tuple[Index, Index]]:
    """Each subscript that has to be the sweep's, with that."""
    reads = (part for part in formula.parts if isinstance(part, Read) and part.tensor in places)
    return ((read.indices[n], place) for read in reads for n, place in places[read.tensor].items())
