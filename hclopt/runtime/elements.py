"""Scalar types as users see them (ordinary numbers) and as compiled code does (bytes)."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


class Element(ABC):
    @property
    @abstractmethod
    def size(self) -> int:
        """Bytes from one element of a buffer to the next."""

    @property
    @abstractmethod
    def llvm_type(self) -> str: ...

    @abstractmethod
    def accept(self, given: Array) -> Array:
        """The given numbers as values of this type. Raises ValueError for one that it cannot hold."""

    @abstractmethod
    def random(self, generator: np.random.Generator, shape: tuple[int, ...]) -> Array: ...

    @abstractmethod
    def encode(self, values: Array) -> bytes: ...

    @abstractmethod
    def decode(self, data: bytes) -> Array:
        """A flat array."""


def _require_real(given: Array) -> None:
    if given.dtype.kind == "O":
        for item in given.flat:
            if not isinstance(item, int | float | Decimal):
                raise ValueError(f"{item!r} is not a number")
    elif given.dtype.kind not in "biuf":
        raise ValueError(f"an array of {given.dtype} does not hold real numbers")


@dataclass(frozen=True)
class Integer(Element):
    width: int
    signed: bool

    @property
    def size(self) -> int:
        # LLVM rounds up to a power of two, and beyond 16 bytes to a multiple of 16.
        needed = (self.width + 7) // 8
        return 1 << (needed - 1).bit_length() if needed <= 16 else -(-needed // 16) * 16

    @property
    def llvm_type(self) -> str:
        return f"i{self.width}"

    @property
    def lowest(self) -> int:
        return -(1 << (self.width - 1)) if self.signed else 0

    @property
    def highest(self) -> int:
        return self.lowest + (1 << self.width) - 1

    @property
    def _dtype(self) -> Any:
        return object if self.width > 64 else np.dtype(f"{'i' if self.signed else 'u'}{self.size}")

    def accept(self, given: Array) -> Array:
        if given.dtype.kind == "U":  # How --results saves integers wider than 64 bits.
            given = np.array([int(text) for text in given.flat], object).reshape(given.shape)
        _require_real(given)
        if given.dtype.kind in "fO":
            for item in given.flat:
                if not isinstance(item, int) and not (
                    (isinstance(item, Decimal) or math.isfinite(item)) and item == int(item)
                ):
                    raise ValueError(f"{item} is not a whole number")
            given = np.array([int(item) for item in given.flat], object).reshape(given.shape)
        if given.size:
            for extreme in (int(given.min()), int(given.max())):
                if not self.lowest <= extreme <= self.highest:
                    raise ValueError(f"{extreme} is out of range ({self.lowest} to {self.highest})")
        return given.astype(self._dtype)

    def random(self, generator: np.random.Generator, shape: tuple[int, ...]) -> Array:
        return np.asarray(generator.integers(0, min(self.highest, 100), shape, endpoint=True)).astype(self._dtype)

    def encode(self, values: Array) -> bytes:
        # Compiled code may assume that the bits above the width are zero.
        mask = (1 << self.width) - 1
        if self.width > 64:
            return b"".join((int(item) & mask).to_bytes(self.size, "little") for item in values.flat)
        unsigned = np.dtype(f"u{self.size}")
        return bytes((values.astype(unsigned) & unsigned.type(mask)).tobytes())

    def decode(self, data: bytes) -> Array:
        if self.width > 64:
            words = (int.from_bytes(data[at : at + self.size], "little") for at in range(0, len(data), self.size))
            return np.array([(word - self.lowest) % (1 << self.width) + self.lowest for word in words], object)
        spare = self._dtype.type(8 * self.size - self.width)
        decoded: Array = (np.frombuffer(data, self._dtype) << spare) >> spare
        return decoded


@dataclass(frozen=True)
class FixedPoint(Element):
    """Values are f64 where that is exact, and otherwise Decimal."""

    raw: Integer
    fraction: int

    @property
    def size(self) -> int:
        return self.raw.size

    @property
    def llvm_type(self) -> str:
        return self.raw.llvm_type

    def accept(self, given: Array) -> Array:
        """Rounds toward zero, as float_to_fixed does."""
        if given.dtype.kind == "U":  # How --results saves what f64 cannot hold.
            given = np.array([Fraction(text) for text in given.flat], object).reshape(given.shape)
        else:
            _require_real(given)
        raws = self._raws(given)
        for raw, item in zip(raws, given.flat, strict=True):
            if not self.raw.lowest <= raw <= self.raw.highest:
                lowest, highest = self._values([self.raw.lowest, self.raw.highest])
                raise ValueError(f"{item} is out of range ({lowest} to {highest})")
        return self._values(raws).reshape(given.shape)

    def random(self, generator: np.random.Generator, shape: tuple[int, ...]) -> Array:
        most = min(self.raw.highest, 1 << self.fraction)
        raws = [int(Fraction(share) * (most + 1)) for share in generator.random(math.prod(shape))]
        return self._values(raws).reshape(shape)

    def encode(self, values: Array) -> bytes:
        return self.raw.encode(self.raw.accept(np.array(self._raws(values), object)))

    def decode(self, data: bytes) -> Array:
        return self._values(self.raw.decode(data).tolist())

    def _raws(self, values: Array) -> list[int]:
        try:
            return [int(Fraction(item) * 2**self.fraction) for item in values.ravel().tolist()]
        except (OverflowError, ValueError):
            raise ValueError("fixed point has no NaN or Infinity") from None

    def _values(self, raws: list[int]) -> Array:
        if self.raw.width <= 53 and self.fraction <= 1022:
            return np.array([math.ldexp(raw, -self.fraction) for raw in raws], "f8")
        return np.array([_exact_decimal(Fraction(raw, 2**self.fraction)) for raw in raws], object)


def _exact_decimal(number: Fraction) -> Decimal:
    places = number.denominator.bit_length() - 1
    return Decimal(f"{number.numerator * 5**places}e-{places}")


def _to_odd(nearest: Array, exact: Array) -> Array:
    """Makes the last bit of each inexact value odd, so that rounding it further gives what one rounding would."""
    flat, exact = nearest.ravel(), exact.ravel()
    bits = flat.view(f"u{flat.itemsize}")
    moving = np.flatnonzero(np.isfinite(flat) & (bits % 2 == 0) & (flat.astype(exact.dtype) != exact))
    directions = np.where(flat[moving].astype(exact.dtype) < exact[moving], np.inf, -np.inf).astype(flat.dtype)
    flat[moving] = np.nextafter(flat[moving], directions)
    return flat.reshape(nearest.shape)


@dataclass(frozen=True)
class Real(Element):
    name: str
    """f16, bf16, f32 or f64."""

    @property
    def size(self) -> int:
        return int(self.name[-2:]) // 8

    @property
    def llvm_type(self) -> str:
        return self.name

    def accept(self, given: Array) -> Array:
        if self.name != "bf16" and given.dtype == f"f{self.size}":
            return given
        _require_real(given)
        try:
            exact = given.astype("f8")
            if self.name != "f64" and given.dtype.kind != "f" and (given.dtype == object or given.itemsize == 8):
                exact = _to_odd(exact, given.astype(object))
            if given.dtype == object and any(isinstance(item, Decimal) for item in given[np.isinf(exact)].flat):
                raise OverflowError
        except OverflowError:
            raise ValueError(f"a number is out of range for {self.name}") from None
        with np.errstate(over="ignore"):
            rounded = self.decode(self.encode(exact)).reshape(given.shape)
        if (overflowed := np.isinf(rounded) & np.isfinite(exact)).any():
            raise ValueError(f"{exact[overflowed].flat[0]} is out of range for {self.name}")
        return rounded

    def random(self, generator: np.random.Generator, shape: tuple[int, ...]) -> Array:
        return self.accept(np.asarray(generator.uniform(0.1, 1, shape)))

    def encode(self, values: Array) -> bytes:
        if self.name != "bf16":
            return values.astype(f"f{self.size}", copy=False).tobytes()
        bits = _to_odd(values.astype("f4"), values).ravel().view("u4")
        nearest_even = (bits + np.uint32(0x7FFF) + ((bits >> 16) & 1)) >> 16
        return np.where(np.isnan(values.ravel()), 0x7FC0, nearest_even).astype("u2").tobytes()

    def decode(self, data: bytes) -> Array:
        if self.name != "bf16":
            return np.frombuffer(data, f"f{self.size}")
        # numpy has no bf16, and f64 is the type that prints its values exactly.
        return np.asarray((np.frombuffer(data, "u2").astype("u4") << 16).view("f4"), "f8")


@dataclass(frozen=True)
class Complex(Element):
    part: Real

    @property
    def size(self) -> int:
        return 2 * self.part.size

    @property
    def llvm_type(self) -> str:
        return f"!llvm.struct<({self.part.name}, {self.part.name})>"

    def accept(self, given: Array) -> Array:
        """Anything but a complex array holds [real, imaginary] pairs."""
        if given.dtype.kind == "c":
            given = np.stack([given.real, given.imag], axis=-1)
        if given.shape[-1:] != (2,):
            raise ValueError("a complex number is written [real, imaginary]")
        return self.decode(self.part.encode(self.part.accept(given))).reshape(given.shape[:-1])

    def random(self, generator: np.random.Generator, shape: tuple[int, ...]) -> Array:
        return self.accept(self.part.random(generator, (*shape, 2)))

    def encode(self, values: Array) -> bytes:
        return self.part.encode(np.stack([values.real, values.imag], axis=-1))

    def decode(self, data: bytes) -> Array:
        parts = self.part.decode(data)
        return parts.view("c8") if parts.dtype == "f4" else parts.astype("f8").view("c16")
