"""f80 and f128, whose values do not fit a double. They are held as fractions."""

import math
import operator
from collections.abc import Callable
from fractions import Fraction
from typing import Any

import numpy as np

from hclopt.interpreter import numbers
from hclopt.interpreter.kinds import Format, Integer, Real
from hclopt.interpreter.values import Symbol, Value

_PRECISIONS = {"f80": 64, "f128": 113}
_BIAS, _TOP_EXPONENT = 16383, 0x7FFF


def _whole(x: Fraction, rounding: numbers.Rounding) -> int:
    if rounding == "away":
        return math.floor(abs(x) + Fraction(1, 2)) * (1 if x > 0 else -1)
    rounders: dict[str, Callable[[Fraction], int]] = {"even": round, "down": math.floor, "up": math.ceil, "zero": int}
    return rounders[rounding](x)


def _exponent(x: Fraction) -> int:
    guess = x.numerator.bit_length() - x.denominator.bit_length()
    return guess - (abs(x) < Fraction(2) ** guess)


def _arithmetic(operation: Callable[[Any, Any], Any]) -> Callable[[Value, Value], Value]:
    def apply(a: Value, b: Value) -> Value:
        a, b = _exact(a), _exact(b)
        is_ordinary = all(isinstance(each, Fraction) for each in (a, b))
        if is_ordinary or (operation in (operator.add, operator.sub) and 0 in (a, b) and Fraction in map(type, (a, b))):
            return Wide.of(operation(Fraction(a), Fraction(b)))
        # Beside a zero, an infinity or a NaN, only the sign of the other number counts.
        return float(operation(*(np.float64(each if isinstance(each, float) else _sign(each)) for each in (a, b))))

    return apply


def _comparison(operation: Callable[[Any, Any], Any]) -> Callable[[Value, Value], Any]:
    return lambda a, b: operation(_exact(a), _exact(b))


def _sign(x: Fraction) -> float:
    return 1.0 if x > 0 else -1.0


def _exact(x: Value) -> Any:
    if isinstance(x, Wide):
        return x.fraction
    return Fraction(x) if x and math.isfinite(x) else float(x)


class Wide(Symbol):
    """Finite and not zero. Zeros, infinities and NaN stay floats."""

    def __init__(self, fraction: Fraction) -> None:
        self.fraction = fraction

    @staticmethod
    def of(fraction: Fraction, zero: float = 0.0) -> Value:
        return Wide(fraction) if fraction else zero

    __add__ = __radd__ = _arithmetic(operator.add)
    __mul__ = __rmul__ = _arithmetic(operator.mul)
    __sub__ = _arithmetic(operator.sub)
    __eq__, __ne__ = _comparison(operator.eq), _comparison(operator.ne)
    __lt__, __le__ = _comparison(operator.lt), _comparison(operator.le)
    __gt__, __ge__ = _comparison(operator.gt), _comparison(operator.ge)

    def __rsub__(self, other: Value) -> Value:
        return -self + other

    def __neg__(self) -> "Wide":
        return Wide(-self.fraction)

    def __abs__(self) -> "Wide":
        return Wide(abs(self.fraction))

    def __float__(self) -> float:
        return Real("f64").as_double(self.fraction)

    def __repr__(self) -> str:
        return repr(float(self))

    def primitive(self, name: str, *arguments: Any) -> Value:
        x = self.fraction
        match name, arguments:
            case "is_negative", _:
                return x < 0
            case "quotient", (a, b):
                return _arithmetic(operator.truediv)(a, b)
            case "square_root", _ if x > 0:
                scale = 1 << (2 * _PRECISIONS["f128"] + x.denominator.bit_length())
                root = math.isqrt(int(x * scale**2))
                return Wide(Fraction(2 * root + (root**2 != x * scale**2), 2 * scale))
            case "square_root", _:
                return math.nan
            case "to_whole", (_, rounding):
                return Wide.of(Fraction(_whole(x, rounding)), 0.0 * _sign(x))
            case "to_integer", _:
                return int(x)
            case "round_by", (kind, _, rounding):
                return kind.round_by(kind.as_double(x), rounding)
            case "library_function", ("fmod", a, b) if isinstance(a, Wide) and isinstance(b, Wide):
                return Wide.of(a.fraction - int(a.fraction / b.fraction) * b.fraction, 0.0 * _sign(a.fraction))
            case "library_function", (function, *reals):
                return numbers.library_function(function, *map(float, reals))
        raise NotImplementedError(f"{name} of a real wider than 64 bits")


class WideReal(Real):
    dtype = object

    def __init__(self, name: str) -> None:
        super().__init__(name, Format(int(name[1:]), _PRECISIONS[name], 1 - _BIAS, math.inf, "", False))
        self._stored = self.width - 16
        """The bits of the significand. f80 stores its leading bit too."""

    def round(self, x: Value) -> Value:
        return self.round_by(x, "even")

    def round_by(self, x: Value, rounding: numbers.Rounding) -> Value:
        if isinstance(x, np.ndarray):
            return np.frompyfunc(self.round_by, 2, 1)(x, rounding)
        if isinstance(exact := _exact(x), float):
            return exact
        unit = self._unit(exact)
        rounded = _whole(exact / unit, rounding) * unit
        return math.inf * _sign(exact) if abs(rounded) >= 2 ** (_BIAS + 1) else Wide.of(rounded, 0.0 * _sign(exact))

    def _unit(self, x: Fraction) -> Fraction:
        return Fraction(2) ** (max(_exponent(x), 1 - _BIAS) + 1 - self.precision)

    def from_integer(self, n: Value) -> Value:
        return self.round(Wide.of(Fraction(n)))

    def fused(self, a: Value, b: Value, c: Value) -> Value:
        return self.round(a * b + c)

    def to_bits(self, value: Value) -> Value:
        leading = 1 << (self.precision - 1)
        if isinstance(x := _exact(value), Fraction):
            significand = int(abs(x) / self._unit(x))
            exponent = _exponent(x) + _BIAS if significand >= leading else 0
        else:
            significand, exponent = (0, 0) if x == 0 else (leading + (x != x) * leading // 2, _TOP_EXPONENT)
        head = numbers.is_negative(value) << 15 | exponent
        return Integer(self.width).wrap(head << self._stored | significand % (1 << self._stored))

    def from_bits(self, bits: Value) -> Value:
        if isinstance(bits, np.ndarray):
            return np.frompyfunc(self.from_bits, 1, 1)(bits)
        leading, sign = 1 << (self.precision - 1), -1 if bits < 0 else 1
        exponent, fraction = (bits >> self._stored) & _TOP_EXPONENT, bits & (leading - 1)
        if exponent == _TOP_EXPONENT:
            return math.nan if fraction else sign * math.inf
        unit = Fraction(2) ** (max(exponent, 1) - _BIAS + 1 - self.precision)
        return Wide.of(sign * (fraction + leading * bool(exponent)) * unit, 0.0 * sign)
