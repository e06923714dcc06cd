"""Element types: how their values are rounded, and what bits they have."""

import ctypes
import functools
import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from hclopt.interpreter.numbers import Rounding, primitive, to_whole
from hclopt.interpreter.values import Symbol, Value


class Kind:
    """As it stands, a type of which nothing is known. Its values are only passed on."""

    dtype: Any = object
    width = 0

    def __init__(self, name: str) -> None:
        self.name = name

    def to_bits(self, value: Value) -> Value:
        """As a signed integer of the same width."""
        raise NotImplementedError(f"the bits of {self.name}")

    def from_bits(self, bits: Value) -> Value:
        raise NotImplementedError(f"the bits of {self.name}")


class Integer(Kind):
    def __init__(self, width: int, is_unsigned: bool = False, name: str = "", fraction: int | None = None) -> None:
        """With `fraction`, it is the raw value of a fixed-point number."""
        super().__init__(name or f"i{width}")
        self.width, self.is_unsigned, self.fraction = width, is_unsigned, fraction
        self.dtype = np.int64 if width <= 32 else object
        self.mask = (1 << width) - 1
        self.highest = self.mask >> 1
        self.lowest = self.highest - self.mask

    def wrap(self, x: Value) -> Value:
        if type(x) is int:
            return x if self.lowest <= x <= self.highest else ((x - self.lowest) & self.mask) + self.lowest
        if isinstance(x, Symbol):
            return x.primitive("wrap", x, self.width)
        x = x.astype(object) if self.width > 32 else x
        return ((x - self.lowest) & self.mask) + self.lowest

    def unsigned(self, x: Value) -> Value:
        return x & self.mask

    def number(self, x: Value) -> Value:
        """What the bits stand for, where the type itself says."""
        return self.unsigned(x) if self.is_unsigned else x

    def to_bits(self, value: Value) -> Value:
        return value

    def from_bits(self, bits: Value) -> Value:
        return bits


INDEX = Integer(64, name="index")


@dataclass(frozen=True)
class Format:
    width: int
    precision: int
    """With the bit that is not stored."""
    least_exponent: int
    """Of a normal number."""
    largest: float
    storage: str
    """The type of numpy's or of ml_dtypes' that has these bits."""
    is_ieee: bool = True


FORMATS = {
    "f64": Format(64, 53, -1022, 1.7976931348623157e308, "float64"),
    "f32": Format(32, 24, -126, 3.4028234663852886e38, "float32"),
    "tf32": Format(19, 11, -126, 3.4011621342146535e38, "float32"),
    "f16": Format(16, 11, -14, 65504.0, "float16"),
    "bf16": Format(16, 8, -126, 3.3895313892515355e38, "bfloat16"),
    "f8E5M2": Format(8, 3, -14, 57344.0, "float8_e5m2"),
    "f8E4M3": Format(8, 4, -6, 240.0, "float8_e4m3"),
    "f8E3M4": Format(8, 5, -2, 15.5, "float8_e3m4"),
    "f8E4M3FN": Format(8, 4, -6, 448.0, "float8_e4m3fn", False),
    "f8E5M2FNUZ": Format(8, 3, -15, 57344.0, "float8_e5m2fnuz", False),
    "f8E4M3FNUZ": Format(8, 4, -7, 240.0, "float8_e4m3fnuz", False),
    "f8E4M3B11FNUZ": Format(8, 4, -10, 30.0, "float8_e4m3b11fnuz", False),
    "f8E8M0FNU": Format(8, 1, -127, 2.0**127, "float8_e8m0fnu", False),
    "f6E2M3FN": Format(6, 4, 0, 7.5, "float6_e2m3fn", False),
    "f6E3M2FN": Format(6, 3, -2, 28.0, "float6_e3m2fn", False),
    "f4E2M1FN": Format(4, 2, 0, 6.0, "float4_e2m1fn", False),
}
_DOUBLE_FRACTION = 52


class Real(Kind):
    """Values are doubles. A sum, product, quotient or root of those, rounded once more, is correctly rounded."""

    dtype: Any = np.float64

    def __init__(self, name: str, format: Format | None = None) -> None:
        super().__init__(name)
        self.format = format or FORMATS[name]
        self.width, self.precision = self.format.width, self.format.precision
        self.epsilon = 2.0 ** (1 - self.precision)

    @functools.cached_property
    def _storage(self) -> Any:
        if hasattr(np, self.format.storage):
            return np.dtype(self.format.storage)

        import ml_dtypes

        return np.dtype(getattr(ml_dtypes, self.format.storage))

    def round(self, x: Value) -> Value:
        if type(x) is float and self.width >= 32:
            return x if self.width == 64 else ctypes.c_float(x).value
        return self.round_by(x, "even")

    @primitive
    def round_by(self, x: Value, rounding: Rounding) -> Value:
        x = np.asarray(x, np.float64)
        if rounding != "even" or self.name not in ("f64", "f32", "f16"):
            x = self._on_grid(x, rounding)
        # What is left to the narrow type is overflow, and whether it has NaN, infinities and -0.
        return x.astype(self._storage, copy=False).astype(np.float64, copy=False)[()]

    def _on_grid(self, x: Value, rounding: Rounding) -> Value:
        unit = np.maximum(np.frexp(x)[1] - 1, self.format.least_exponent) + 1 - self.precision
        rounded = np.ldexp(to_whole(np.ldexp(x, -unit), rounding), unit)
        largest = self.format.largest
        lowest = -largest if rounding in ("up", "zero") else -np.inf
        highest = largest if rounding in ("down", "zero") else np.inf
        return np.where(np.isfinite(x), np.clip(rounded, lowest, highest), x)

    @primitive
    def from_integer(self, n: Value) -> Value:
        if not isinstance(n, np.ndarray):
            return self.round(self.as_double(n))
        return self.round(np.frompyfunc(self.as_double, 1, 1)(n) if n.dtype == object else n)

    def as_double(self, exact: int | Fraction) -> float:
        """For a narrower type an inexact result is made odd, so that rounding it again does no harm."""
        try:
            nearest = float(exact)
        except OverflowError:
            return math.inf if exact > 0 else -math.inf
        if self.width == 64 or nearest == exact or math.frexp(nearest)[0] * 2**53 % 2:
            return nearest
        return math.nextafter(nearest, math.inf if exact > nearest else -math.inf)

    @primitive
    def fused(self, a: Value, b: Value, c: Value) -> Value:
        """a * b + c, rounded once."""
        if self.width == 64:
            return self.round(np.frompyfunc(self._fused_doubles, 3, 1)(a, b, c))
        product = np.multiply(a, b)  # Exact, for these types.
        total = np.asarray(product + c)
        share = total - product
        lost = (product - (total - share)) + (c - share)
        is_even_and_inexact = (total.view(np.int64) & 1 == 0) & (abs(lost) > 0)
        return self.round(np.where(is_even_and_inexact, np.nextafter(total, lost * np.inf), total))

    def _fused_doubles(self, a: float, b: float, c: float) -> float:
        if not (math.isfinite(a) and math.isfinite(b)) or a == 0 or b == 0:
            return a * b + c
        return self.as_double(Fraction(a) * Fraction(b) + Fraction(c)) if math.isfinite(c) else c

    @primitive
    def to_bits(self, value: Value) -> Value:
        x, storage = np.atleast_1d(np.asarray(value, np.float64)), self._storage
        bits = x.astype(storage).view(f"i{storage.itemsize}").astype(np.int64) >> self._unused_bits
        if self.format.is_ieee and self.width < 64:
            # A conversion would make a signalling NaN quiet.
            payload = (x.view(np.int64) >> self._payload_shift) & self._payload_mask
            bits = np.where(np.isnan(x) & (payload != 0), (bits & ~self._payload_mask) | payload, bits)
        bits = Integer(self.width).wrap(bits)
        return bits if isinstance(value, np.ndarray) else bits.item()

    @primitive
    def from_bits(self, bits: Value) -> Value:
        raw, storage = np.atleast_1d(bits).astype(np.int64), self._storage
        stored = raw if self.width == 64 else (raw & ((1 << self.width) - 1)) << self._unused_bits
        x = stored.astype(f"u{storage.itemsize}").view(storage).astype(np.float64)
        if self.format.is_ieee and self.width < 64:
            nan = (x.view(np.int64) >> _DOUBLE_FRACTION << _DOUBLE_FRACTION) | (
                (raw & self._payload_mask) << self._payload_shift
            )
            x = np.where(np.isnan(x), nan.view(np.float64), x)
        return x if isinstance(bits, np.ndarray) else x.item()

    @property
    def _unused_bits(self) -> int:
        return 13 if self.name == "tf32" else 0

    @property
    def _payload_mask(self) -> int:
        return (1 << (self.precision - 1)) - 1

    @property
    def _payload_shift(self) -> int:
        return _DOUBLE_FRACTION + 1 - self.precision


class Complex(Kind):
    dtype = np.complex128

    def __init__(self, part: Real) -> None:
        super().__init__(f"complex<{part.name}>")
        self.part, self.width = part, 2 * part.width

    @primitive
    def make(self, real: Value, imaginary: Value) -> Value:
        """Rounds both parts."""
        z = np.empty(np.broadcast(real, imaginary).shape, np.complex128)
        z.real, z.imag = self.part.round(real), self.part.round(imaginary)
        return z[()]

    def round(self, z: Value) -> Value:
        return self.make(z.real, z.imag)

    def to_bits(self, value: Value) -> Value:
        low, high = (Integer(self.width).wrap(self.part.to_bits(part)) for part in (value.real, value.imag))
        return (high << self.part.width) | Integer(self.part.width).unsigned(low)

    def from_bits(self, bits: Value) -> Value:
        half = Integer(self.part.width)
        return self.make(self.part.from_bits(half.wrap(bits)), self.part.from_bits(half.wrap(bits >> half.width)))


class Record(Kind):
    """An hcl struct."""

    def __init__(self, name: str, fields: list[Kind]) -> None:
        super().__init__(name)
        self.fields = fields
