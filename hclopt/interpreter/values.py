"""What a program computes with.

A scalar is a Python int, float or complex, or else `Poison`. An integer is held as its signed value, so a true i1 is
-1. Vectors and tensors are `Lanes`. In a proof, a `Symbol` stands where a number would.
"""

import functools
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from hclopt.interpreter.faults import Site, Undefined

Array = NDArray[Any]
Value = Any
Shape = tuple[int, ...]

TRUE = -1


class Poison:
    """A value that may be passed around, but on which nothing may depend."""

    _made: "list[Poison]" = []  # noqa: RUF012

    def __init__(self, why: str, site: Site) -> None:
        self.why, self.site = why, site
        self._made.append(self)
        self.number = len(self._made)
        """Marks the lanes that hold it."""

    @staticmethod
    @functools.cache
    def of(why: str, site: Site) -> "Poison":
        return Poison(why, site)

    @classmethod
    def numbered(cls, number: int) -> "Poison":
        return cls._made[number - 1]

    def misuse(self, *_: object) -> NoReturn:
        fault = Undefined("depends on a value that is not defined")
        fault.passes(self.origin, self.site)
        raise fault

    @property
    def origin(self) -> str:
        return f"the value comes from '{self.site.name}', {self.why}"

    __bool__ = __index__ = __float__ = __lt__ = __le__ = __gt__ = __ge__ = __neg__ = misuse
    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __and__ = misuse
    __floordiv__ = __rfloordiv__ = __mod__ = __rmod__ = misuse


class Symbol:
    """A number that is not one of Python's. It has their operators, and answers for `numbers.py`'s primitives."""

    def primitive(self, name: str, *arguments: Any) -> Value:
        raise NotImplementedError


class Struct:
    def __init__(self, fields: Sequence[Value]) -> None:
        self.fields = fields


class Lanes:
    """The elements of a vector or a tensor. Only what has made them may change them."""

    __slots__ = ("poison", "values")

    def __init__(self, values: Array, poison: Array | None = None) -> None:
        self.values = values
        self.poison = poison
        """For each lane 0, or the number of its `Poison`."""

    @staticmethod
    def full(shape: Shape, scalar: Value, dtype: Any) -> "Lanes":
        if isinstance(scalar, Poison):
            return Lanes(np.zeros(shape, dtype), np.full(shape, scalar.number, np.int32))
        values = np.empty(shape, object if isinstance(scalar, Symbol) else dtype)
        values[...] = scalar
        return Lanes(values)

    @staticmethod
    def holding(value: Value, dtype: Any) -> "Lanes":
        """Lanes stay as they are, and a scalar gets the shape ()."""
        return value if isinstance(value, Lanes) else Lanes.full((), value, dtype)

    @staticmethod
    def of(scalars: Sequence[Value], shape: Shape, dtype: Any) -> "Lanes":
        lanes = Lanes(np.zeros(len(scalars), dtype))
        for place, scalar in enumerate(scalars):
            lanes.put(place, scalar)
        return lanes.reshape(shape)

    @staticmethod
    def joined(parts: "Sequence[Lanes]", join: Callable[[list[Array]], Array]) -> "Lanes":
        values = join([part.values for part in parts])
        is_defined = all(part.poison is None for part in parts)
        return Lanes(values, None if is_defined else join([part.marks for part in parts]))

    @property
    def shape(self) -> Shape:
        return self.values.shape

    @property
    def marks(self) -> Array:
        return np.zeros(self.shape, np.int32) if self.poison is None else self.poison

    def moved(self, move: Callable[[Array], Array]) -> "Lanes":
        """`move` only rearranges elements."""
        return Lanes(move(self.values), None if self.poison is None else move(self.poison))

    def copy(self) -> "Lanes":
        return self.moved(np.array)

    def reshape(self, shape: Sequence[int]) -> "Lanes":
        return self.moved(lambda array: array.reshape(shape))

    def transpose(self, order: Sequence[int]) -> "Lanes":
        return self.moved(lambda array: array.transpose(order))

    def broadcast(self, shape: Shape) -> "Lanes":
        return self.moved(lambda array: np.broadcast_to(array, shape))

    def part(self, *index: Any) -> "Lanes":
        return self.moved(lambda array: array[(*index, ...)])

    def scalar(self, index: Any = ()) -> Value:
        if self.poison is not None and (number := self.poison.item(index)):
            return Poison.numbered(number)
        return self.values.item(index)

    def scalars(self) -> list[Value]:
        values: list[Value] = self.values.ravel().tolist()
        if self.poison is None:
            return values
        marks = self.poison.ravel().tolist()
        return [Poison.numbered(mark) if mark else value for value, mark in zip(values, marks, strict=True)]

    def first_poisoned_index(self) -> Shape:
        return tuple(np.argwhere(self.marks)[0].tolist())

    def first_poison(self) -> Poison | None:
        is_defined = self.poison is None or not self.poison.any()
        return None if is_defined else self.scalar(self.first_poisoned_index())

    def defined(self) -> Array:
        """The values, all of which something depends on."""
        if (poison := self.first_poison()) is not None:
            poison.misuse()
        return self.values

    def put(self, index: Any, source: Value) -> None:
        """In place. `source` is a scalar, or lanes that numpy can broadcast there."""
        if isinstance(source, Lanes):
            # An array of objects would take a 0-d array as one element.
            values = source.values if source.shape else source.values.item()
            marks, holds_objects = source.poison, source.values.dtype == object
        elif isinstance(source, Poison):
            values, marks, holds_objects = 0, np.asarray(source.number), False
        else:
            values, marks, holds_objects = source, None, isinstance(source, Symbol)
        if holds_objects and self.values.dtype != object:
            self.values = self.values.astype(object)
        self.values[index] = values
        if marks is not None:
            self.poison = self.marks
        if self.poison is not None:
            self.poison[index] = 0 if marks is None else marks

    def replaced(self, index: Any, source: Value) -> "Lanes":
        copy = self.copy()
        copy.put(index, source)
        return copy

    def where(self, condition: Array, other: "Lanes") -> "Lanes":
        return Lanes.joined((self, other), lambda both: np.where(condition, *both))
