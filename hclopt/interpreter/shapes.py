"""What slicing and reshaping mean, alike for tensors and buffers."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from hclopt.interpreter.faults import Undefined
from hclopt.interpreter.op import Op, mixed_integers
from hclopt.interpreter.types import Extents, check_extents, spelt
from hclopt.interpreter.values import Shape, Value


class Slice(NamedTuple):
    offsets: Shape
    sizes: Shape
    strides: Shape

    def check_within(self, shape: Shape) -> None:
        if min(self.sizes, default=0) < 0:
            raise Undefined(f"is given the sizes {spelt(self.sizes)}")
        if 0 in self.sizes:
            return
        for offset, size, stride, extent in zip(*self, shape, strict=True):
            ends = (offset, offset + (size - 1) * stride)
            if min(ends) < 0 or max(ends) >= extent:
                taken = f"offsets {spelt(self.offsets)}, sizes {spelt(self.sizes)} and strides {spelt(self.strides)}"
                hint = (extent, max(ends) + 1) if min(ends) >= 0 else None
                raise Undefined(f"is out of range: {taken} in the shape {spelt(shape)}", hint)

    @property
    def is_degenerate(self) -> bool:
        """Whether it is empty, or takes one element several times."""
        return 0 in self.sizes or any(
            size > 1 and not stride for size, stride in zip(self.sizes, self.strides, strict=True)
        )


def slicing(op: Op) -> Callable[[Sequence[Value]], Slice]:
    """From all the operands of an op whose last three groups are offsets, sizes and strides."""
    group = op.grouping()
    static = [op.integers(f"static_{name}") for name in ("offsets", "sizes", "strides")]
    return lambda operands: Slice(*map(mixed_integers, static, group(operands)[-3:]))


def kept_dimensions(
    static_sizes: Sequence[int], reduced: Extents, prefer: Callable[[int, int], bool] = lambda *_: True
) -> list[int]:
    """Those that a slice of lower rank has left. `prefer` decides between dimensions of extent 1."""
    kept: list[int] = []
    for dimension, size in enumerate(static_sizes):
        if len(kept) == len(reduced):
            break
        may_go = size == 1 and len(static_sizes) - dimension > len(reduced) - len(kept)
        is_next_unit = may_go and static_sizes[dimension + 1] == 1
        if not (may_go and (reduced[len(kept)] != 1 or (is_next_unit and not prefer(dimension, len(kept))))):
            kept.append(dimension)
    return kept


def reassociation(op: Op) -> list[list[int]]:
    return [[each.value for each in group] for group in op.attribute("reassociation")]


def collapsed(shape: Shape, groups: list[list[int]]) -> Shape:
    if not groups:
        check_extents(shape, (1,) * len(shape))
    return tuple(math.prod(shape[dimension] for dimension in group) for group in groups)


def expanded(op: Op, shape: Shape, dynamic: Sequence[Value], groups: list[list[int]]) -> Shape:
    wanted = checked(mixed_integers(op.integers("static_output_shape"), dynamic))
    check_extents(shape, collapsed(wanted, groups), "is given the shape {} where its result needs {}")
    return wanted


def checked(shape: Sequence[Value]) -> Shape:
    if min(shape := tuple(map(int, shape)), default=0) < 0:
        raise Undefined(f"is given the shape {spelt(shape)}")
    return shape


def reshaped(shape: Shape, extents: Sequence[Value]) -> Shape:
    wanted = checked(extents)
    check_extents([math.prod(shape)], [math.prod(wanted)], "is given {} elements where its result has {}")
    return wanted


def extent(shape: Shape, dimension: Value) -> int:
    if not 0 <= dimension < len(shape):
        raise Undefined(f"asks for dimension {dimension} of the shape {spelt(shape)}")
    return shape[int(dimension)]
