"""Allocations, and the memrefs that look into them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from hclopt.interpreter import bits
from hclopt.interpreter.faults import Site, Undefined
from hclopt.interpreter.kinds import Integer, Kind
from hclopt.interpreter.types import Type, spelt
from hclopt.interpreter.values import Array, Lanes, Shape, Value

Owner = Literal["heap", "stack", "global", "constant"]
_BYTE = Integer(8)


class Allocation:
    def __init__(self, contents: Lanes, kind: Kind, owner: Owner, address: int) -> None:
        """`contents` is flat."""
        self.contents, self.kind, self.owner, self.address = contents, kind, owner, address
        self.size = contents.values.size
        self.freed_at: Site | None = None
        self.is_frozen = owner == "constant"

    @property
    def root(self) -> "Allocation":
        return self

    def check_alive(self) -> None:
        if self.freed_at is not None:
            fault = Undefined("uses a buffer after its end")
            fault.passes(f"'{self.freed_at.name}' has freed it", self.freed_at)
            raise fault

    def check_writable(self) -> None:
        self.check_alive()
        if self.is_frozen:
            raise Undefined("writes to a buffer that is not to change")

    def load(self, place: int) -> Value:
        if self.freed_at is not None:
            self.check_alive()
        contents = self.contents
        return contents.values.item(place) if contents.poison is None else contents.scalar(place)

    def store(self, place: int, scalar: Value) -> None:
        if self.freed_at is not None or self.is_frozen:
            self.check_writable()
        contents = self.contents
        if contents.poison is None and type(scalar) is float:
            contents.values[place] = scalar
        else:
            contents.put(place, scalar)
            if self.size == 1 and contents.poison is not None and not contents.poison.item():
                contents.poison = None  # A local variable has been written, and takes the quick way from now on.

    def read(self, places: Array) -> Lanes:
        self.check_alive()
        return self.contents.moved(lambda array: array[places, ...])

    def write(self, places: Array, lanes: Lanes) -> None:
        self.check_writable()
        self.contents.put(places, lanes)


class Reinterpreted(Allocation):
    """Elements of another type, laid over an allocation of bytes."""

    def __init__(self, base: Allocation, start: int, kind: Kind) -> None:
        self._base, self._start, self.kind = base, start, kind
        self._bytes = 1 << max((kind.width + 7) // 8 - 1, 0).bit_length()
        self.size = (base.size - start) // self._bytes
        self.owner, self.address, self.is_frozen = base.owner, base.address + start, base.is_frozen

    @property
    def root(self) -> Allocation:
        return self._base.root

    def check_alive(self) -> None:
        self._base.check_alive()

    def load(self, place: int) -> Value:
        return self.read(np.array(place)).scalar()

    def store(self, place: int, scalar: Value) -> None:
        self.write(np.array(place), Lanes.full((), scalar, self.kind.dtype))

    def read(self, places: Array) -> Lanes:
        data = self._base.read(self._byte_places(places))
        return bits.regrouped(data, _BYTE, self.kind, target_size=8 * self._bytes).reshape(places.shape)

    def write(self, places: Array, lanes: Lanes) -> None:
        data = bits.regrouped(lanes.broadcast(places.shape), self.kind, _BYTE, source_size=8 * self._bytes)
        self._base.write(self._byte_places(places), data)

    def _byte_places(self, places: Array) -> Array:
        return np.ravel(self._start + places.reshape(-1, 1) * self._bytes + np.arange(self._bytes))


def row_major(shape: Shape) -> Shape:
    return tuple(math.prod(shape[dimension + 1 :]) for dimension in range(len(shape)))


def check_index(index: Sequence[int], shape: Shape) -> None:
    for position, extent in zip(index, shape, strict=True):
        if not 0 <= position < extent:
            hint = (extent, max(position + 1, 2 * extent)) if isinstance(position, int) and position >= 0 else None
            raise Undefined(f"is out of range: index {spelt(index)} in the shape {spelt(shape)}", hint)


@dataclass(eq=False)
class MemRef:
    allocation: Allocation
    offset: int
    shape: Shape
    strides: Shape
    cell: Shape = ()
    """The shape of an element that is a vector. The offset and the strides count whole elements."""

    def place(self, index: Sequence[int]) -> int:
        place, shape, strides = self.offset, self.shape, self.strides
        # This is the interpreter's hottest loop, and `zip` or `enumerate` would add half to its time.
        dimension = 0
        for position in index:
            if not 0 <= position < shape[dimension]:
                check_index(index, shape)
            place += position * strides[dimension]
            dimension += 1  # noqa: SIM113
        if type(place) is not int:
            place = int(place)
        if not 0 <= place < self.allocation.size:
            raise Undefined("reaches outside its allocation", (self.allocation.size, place + 1))
        return place

    def load(self, index: Sequence[int]) -> Value:
        if self.cell:
            return self.read_at(np.array(self.place(index)))
        return self.allocation.load(self.place(index))

    def store(self, index: Sequence[int], value: Value) -> None:
        if self.cell:
            self.write_at(np.array(self.place(index)), value)
        else:
            self.allocation.store(self.place(index), value)

    def places(self, index: Sequence[Value] | None = None) -> Array:
        """Of the elements at these arrays of subscripts, which are not checked; by default, of all."""
        index = np.indices(self.shape, sparse=True) if index is None else index
        return np.asarray(sum((each * stride for each, stride in zip(index, self.strides, strict=True)), self.offset))

    def read_at(self, places: Array) -> Lanes:
        return self.allocation.read(self._scalar_places(places))

    def write_at(self, places: Array, lanes: Lanes) -> None:
        self.allocation.write(self._scalar_places(places), lanes)

    def read(self) -> Lanes:
        return self.read_at(self.places())

    def write(self, lanes: Lanes) -> None:
        self.write_at(self.places(), lanes)

    def _scalar_places(self, places: Array) -> Array:
        if self.cell:
            count = math.prod(self.cell)
            places = np.add.outer(places * count, np.arange(count).reshape(self.cell))
        if places.size and not 0 <= places.min() <= places.max() < self.allocation.size:
            raise Undefined("reaches outside its allocation", (self.allocation.size, int(places.max()) + 1))
        return places

    def overlaps(self, other: "MemRef") -> bool:
        if self.allocation.root is not other.allocation.root:
            return False
        if self.allocation is not other.allocation:
            return bool(np.isin(self._byte_places(), other._byte_places()).any())
        return bool(np.isin(self.places(), other.places()).any())

    def _byte_places(self) -> Array:
        places = self._scalar_places(self.places())
        return self.allocation._byte_places(places) if isinstance(self.allocation, Reinterpreted) else places

    def is_same_view(self, other: "MemRef") -> bool:
        return self.allocation is other.allocation and np.array_equal(self.places(), other.places())

    def as_type(self, type_: Type) -> "MemRef":
        """Compiled code goes by the type wherever that is static, so the two have to agree."""
        type_.check_shape(self.shape)
        if type_.extents is None:
            return self
        stated = row_major(self.shape) if type_.strides is None else type_.strides
        strides = tuple(met if said is None else said for met, said in zip(self.strides, stated, strict=True))
        offset = self.offset if type_.offset is None else type_.offset
        if (strides, offset) == (self.strides, self.offset):
            return self
        steps = zip(self.shape, self.strides, strides, strict=True)
        if 0 not in self.shape and (offset != self.offset or any(n > 1 and met != said for n, met, said in steps)):
            met, said = (
                f"strides {spelt(s)} and offset {o}" for s, o in ((self.strides, self.offset), (strides, offset))
            )
            raise Undefined(f"gives {met} where its type says {said}")
        return replace(self, offset=offset, strides=strides)


def layout(type_: Type, shape: Shape, gap: int = 0) -> tuple[int, Shape]:
    """An offset and strides that suit the type. `gap` is the room that is left wherever the type leaves a choice."""
    if type_.strides is None:
        return 0, row_major(shape)
    fixed = [(stride, extent) for stride, extent in zip(type_.strides, shape, strict=True) if stride is not None]
    span, strides = 1 + sum(abs(stride) * max(extent - 1, 0) for stride, extent in fixed), list[int]()
    for stride, extent in reversed(list(zip(type_.strides, shape, strict=True))):
        if stride is None:
            stride, span = span + gap, (span + gap) * max(extent, 1)
        strides.insert(0, stride)
    backwards = sum(-stride * max(extent - 1, 0) for stride, extent in fixed if stride < 0)
    return backwards + gap if type_.offset is None else type_.offset, tuple(strides)
