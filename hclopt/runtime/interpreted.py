"""Between the arrays of `--arg` and `--results` and the interpreter's values."""

import math
from dataclasses import dataclass

import numpy as np

from hclopt.interpreter import bits, kinds, types
from hclopt.interpreter.types import Type
from hclopt.interpreter.values import Lanes, Value
from hclopt.native.bindings import ir
from hclopt.runtime.elements import Array, FixedPoint, Integer, Real
from hclopt.runtime.slots import Slot


@dataclass(frozen=True)
class InterpretedReal(Real):
    """A type of real that only the interpreter takes. It comes and goes as a double."""

    kind: kinds.Real

    @staticmethod
    def of(type_: ir.Type) -> "InterpretedReal | None":
        kind = types.read(type_).element if str(type_).startswith(("f", "tf")) else None
        return InterpretedReal("f64", kind) if isinstance(kind, kinds.Real) else None

    def accept(self, given: Array) -> Array:
        exact = super().accept(given)
        if (beyond := np.isfinite(exact) & (abs(exact) > self.kind.format.largest)).any():
            raise ValueError(f"{exact[beyond].flat[0]} is out of range for {self.kind.name}")
        return np.asarray(self.kind.round(exact), "f8")


def from_array(array: Array, slot: Slot, type_: Type) -> Value:
    element, kind = slot.element, type_.element
    if isinstance(element, Real):
        lanes = Lanes(np.array(array, "f8").astype(kind.dtype))
    else:
        lanes = bits.decoded(element.encode(array), kind, element.size).reshape(array.shape)
    return lanes.scalar() if type_.form == "scalar" else lanes


def to_array(value: Value, slot: Slot, type_: Type) -> Array:
    """Lanes of poison give whatever they hold."""
    element = slot.element
    values = Lanes.holding(value, type_.element.dtype).values
    stored = element.raw if isinstance(element, FixedPoint) else element
    if isinstance(stored, Integer | Real) and values.dtype == object and stored.size <= 8:
        values = values.astype("i8" if isinstance(stored, Integer) else "f8")
    return element.decode(stored.encode(values.reshape(math.prod(values.shape)))).reshape(values.shape)
