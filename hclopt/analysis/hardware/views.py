"""Which element of an array the indices of a view stand for."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from hclopt.analysis import linear
from hclopt.analysis.hardware import signals
from hclopt.analysis.hardware.model import Memory
from hclopt.analysis.linear import Linear, number
from hclopt.native.bindings import ir

Placing = Callable[[Sequence[Linear]], Sequence[Linear]]


class View(NamedTuple):
    memory: Memory
    shape: tuple[Linear, ...]
    place: Placing = tuple

    @staticmethod
    def whole(memory: Memory) -> View:
        return View(memory, tuple(map(number, memory.shape)))

    def through(self, shape: Sequence[Linear], step: Placing) -> View:
        return View(self.memory, tuple(shape), lambda indices: self.place(step(indices)))

    def blurred(self, shape: Sequence[Linear]) -> View:
        """A view whose indices may stand for any element."""
        extents = self.memory.shape
        return View(self.memory, tuple(shape), lambda _: [signals.anything_between(0, n - 1) for n in extents])


def shape_of(type_: ir.Type) -> tuple[Linear, ...]:
    shape = type_.shape if isinstance(type_, ir.MemRefType) else ()
    return tuple(number(extent) if extent >= 0 else signals.anything_between(0, 2**62) for extent in shape)


def made_by(op: ir.Operation, source: View, operands: Iterator[Linear]) -> View:
    """`operands` are the indices among those of the op."""
    name, shape = op.name.removeprefix("memref."), shape_of(op.result.type)
    if name in ("cast", "assume_alignment", "memory_space_cast"):
        return source
    if name == "transpose":
        order = [ir.AffineDimExpr(result).position for result in op.attributes["permutation"].value.results]
        return source.through(shape, lambda indices: [indices[order.index(d)] for d in range(len(order))])
    if name in ("subview", "reinterpret_cast"):
        return _strided(op, source, operands)
    old, new = ([extent.number or 0 for extent in each] for each in (source.shape, shape))
    if name == "view" or 0 in (*old, *new):
        return source.blurred(shape)
    return source.through(shape, lambda indices: linear.unflatten(linear.dot(indices, linear.row_major(new)), old))


def _strided(op: ir.Operation, source: View, operands: Iterator[Linear]) -> View:
    dynamic = ir.ShapedType.get_dynamic_size()
    static = [list(op.attributes[f"static_{part}"]) for part in ("offsets", "sizes", "strides")]
    offsets, sizes, steps = ([next(operands) if n == dynamic else number(n) for n in part] for part in static)
    kept = kept_dimensions(op, static[1])
    shape, strides = [sizes[d] for d in kept], [step.constant for step in steps]
    if any(step.number is None for step in steps):
        return source.blurred(shape)
    if op.name == "memref.reinterpret_cast":
        if source.place is not tuple:
            return source.blurred(shape)
        extents = source.memory.shape
        return source.through(shape, lambda at: linear.unflatten(offsets[0] + linear.dot(at, strides), extents))

    def place(indices: Sequence[Linear]) -> list[Linear]:
        own = dict(zip(kept, indices, strict=True))
        return [offset + own.get(d, linear.ZERO) * strides[d] for d, offset in enumerate(offsets)]

    return source.through(shape, place)


def kept_dimensions(op: ir.Operation, sizes: list[int]) -> tuple[int, ...]:
    """Those of a subview's source. Which of several dimensions of size 1 is dropped changes no element's place."""
    wanted, kept = list(op.result.type.shape), list[int]()
    for dimension, size in enumerate(sizes):
        if wanted[len(kept) : len(kept) + 1] == [size]:
            kept.append(dimension)
    return tuple(kept)
