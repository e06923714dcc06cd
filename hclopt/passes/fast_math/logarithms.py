"""Logarithms and powers. With x = 2 ** k * (1 + f) and s = f / (2 + f), ln x = k ln 2 + 2 atanh s."""

import math
from decimal import Decimal

from hclopt.passes.fast_math.exponentials import exp, exp2
from hclopt.passes.fast_math.fitting import LN2, fit, series, split
from hclopt.passes.fast_math.terms import DOUBLE, SINGLE, Real

_LARGEST_SQUARE = 0.0295
"""The greatest s ** 2, where 1 + f lies between the square roots of a half and of two."""


def log(x: Real) -> Real:
    return _or_limit(x, _natural(*_parts(x)))


def log2(x: Real) -> Real:
    exponent, fraction = _parts(x)
    return _or_limit(x, _near_one(fraction).times_plus(1 / math.log(2), exponent))


def log10(x: Real) -> Real:
    exponent, fraction = _parts(x)
    high, low = split(LN2 / Decimal(10).ln(), x.format.fraction // 2)
    small = _near_one(fraction).times_plus(1 / math.log(10), exponent * low)
    return _or_limit(x, exponent.times_plus(high, small))


def log1p(x: Real) -> Real:
    total = x + 1
    lost = (x - (total - 1)) / total
    return total.equals(1).select(x, _or_limit(total, _natural(*_parts(total)) + lost))


def powf(x: Real, y: Real) -> Real:
    size = _single_power(abs(x), y) if x.format == SINGLE else _double_power(abs(x), y)
    half, is_whole = y * 0.5, y.floor().equals(y)
    signed = (is_whole & (half.floor() < half)).select(size.with_sign_of(x), size)
    has_no_root = (x < 0) & (x > -math.inf) & (y.floor() < y)
    is_one = y.equals(0) | x.equals(1) | (x.equals(-1) & abs(y).equals(math.inf))
    return is_one.select(1, has_no_root.select(math.nan, signed))


def _single_power(x: Real, y: Real) -> Real:
    """The exponent magnifies the error of the logarithm, so it works in f64, with longer polynomials."""
    x.body.precision += 7
    return exp2(log2(x.to(DOUBLE)) * y.to(DOUBLE)).to(SINGLE)


def _double_power(x: Real, y: Real) -> Real:
    high, low = _long_log(x)
    rough = y * _or_limit(x, high + low)
    first, second = y.leading(26), high.leading(26)
    product, error = _exact_sum(first * second, y.times_plus(high - second + low, (y - first) * second))
    is_in_range = abs(rough) < 1000
    return exp(is_in_range.select(product, rough), is_in_range.select(error, y.like(0)))


def _long_log(x: Real) -> tuple[Real, Real]:
    """Two numbers whose sum has 63 bits right. It splits atanh s into atanh h + atanh d, where h has 12 bits."""
    exponent, f = _parts(x)
    h, first = (f / (f + 2)).leading(12), f.leading(40)
    d = (f - h * 2 - h * first - h * (f - first)) / (f + 2 - h * f)
    square = h * h
    cube = square * h
    (ln2, ln2_rest), (two_thirds, two_thirds_rest) = split(LN2, 41), split(Decimal(2) / 3, 17)
    total, first_error = _exact_sum(exponent * ln2, h * 2)
    total, second_error = _exact_sum(total, cube * two_thirds)
    tail = cube * square.polynomial((two_thirds_rest, *fit(_atanh_far_tail, 0, _LARGEST_SQUARE, _square, 64)))
    tail = d.times_plus((d * d).times_plus(2 / 3, 2), tail)
    return total, exponent.times_plus(ln2_rest, first_error + second_error) + tail


def _exact_sum(larger: Real, smaller: Real) -> tuple[Real, Real]:
    """The rounded sum, and what the rounding lost."""
    total = larger + smaller
    return total, smaller - (total - larger)


def _parts(x: Real) -> tuple[Real, Real]:
    """k and f, for a positive and finite x."""
    format_ = x.format
    is_denormal = x < 2.0 ** (1 - format_.bias)
    bits = is_denormal.select(x * 2.0**format_.fraction, x).as_bits()
    least = format_.encode(math.sqrt(0.5))
    shifted = bits + (format_.encode(1) - least)
    fraction = ((shifted & ((1 << format_.fraction) - 1)) + least).as_real() - 1
    # The biased exponent becomes the low bits of a real whose last place is 1.
    shifter = 2.0**format_.fraction
    offset = is_denormal.select(shifter + format_.bias + format_.fraction, x.like(shifter + format_.bias))
    return ((shifted >> format_.fraction) + format_.encode(shifter)).as_real() - offset, fraction


def _near_one(f: Real) -> Real:
    """ln(1 + f). Since 2s = f - sf, the leading term is f, which is exact."""
    s = f / (f + 2)
    square = s * s
    tail = square.polynomial(fit(_atanh_tail, 0, _LARGEST_SQUARE, abs, f.body.precision - 1))
    return s.times_plus(square.times_plus(tail, -f), f)


def _natural(exponent: Real, fraction: Real) -> Real:
    high, low = split(LN2, exponent.format.fraction // 2)
    return exponent.times_plus(high, exponent.times_plus(low, _near_one(fraction)))


def _or_limit(x: Real, logarithm: Real) -> Real:
    """Gives zero, infinity, NaN and negative numbers their logarithms."""
    not_positive = x.equals(0).select(-math.inf, x.like(math.nan))
    return (x > 0).select(x.equals(math.inf).select(x, logarithm), not_positive)


def _atanh_tail(square: Decimal) -> Decimal:
    """(2 atanh s - 2s) / s ** 3"""
    return series(Decimal(2) / 3, lambda n: square * (2 * n + 1) / (2 * n + 3))


def _atanh_far_tail(square: Decimal) -> Decimal:
    return (_atanh_tail(square) - Decimal(2) / 3) / square


def _square(x: Decimal) -> Decimal:
    return x * x
