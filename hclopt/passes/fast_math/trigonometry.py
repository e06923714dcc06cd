"""sin, cos and tan of angles up to `LARGEST_ANGLE`, and their inverses."""

import math
from decimal import Decimal

from hclopt.passes.fast_math.fitting import HALF_PI, fit, series, split
from hclopt.passes.fast_math.terms import DOUBLE, Bits, Real

LARGEST_ANGLE = 2.0**20
"""Up to here, a multiple of a part of pi / 2 that has 33 bits is exact."""

_LARGEST_SQUARE = 0.62
"""The greatest square of an angle within pi / 4."""


def sin(x: Real) -> Real:
    return _flipped(_turned(*_reduce(x)), x.as_bits())


def cos(x: Real) -> Real:
    rest, quadrant = _reduce(x)
    return _turned(rest, quadrant + 1)


def tan(x: Real) -> Real:
    rest, quadrant = _reduce(x)
    sine, cosine = _sine_and_cosine(rest)
    is_odd = (quadrant << (x.format.width - 1)).is_negative()
    return _flipped(is_odd.select(-cosine, sine) / is_odd.select(sine, cosine), x.as_bits())


def atan(x: Real) -> Real:
    return _angle(abs(x), x.like(1)).with_sign_of(x)


def atan2(y: Real, x: Real) -> Real:
    rise, run = abs(y), abs(x)
    # Two zeros or two infinities have no quotient.
    diagonal = rise.equals(0).select(0, y.like(math.pi / 4))
    angle = rise.equals(run).select(diagonal, _angle(rise, run))
    return x.as_bits().is_negative().select(math.pi - angle, angle).with_sign_of(y)


def _reduce(x: Real) -> tuple[Real, Bits]:
    """The r and n for which |x| = r + n pi / 2. Near a multiple most bits cancel, so it works in f64."""
    whole, quadrant = abs(x).rounded_product(2 / math.pi)
    rest, turns = abs(x).to(DOUBLE), whole.to(DOUBLE)
    for part in split(HALF_PI, *[33] * (x.format.width // 32)):
        rest = turns.times_plus(-part, rest)
    return rest.to(x.format), quadrant


def _sine_and_cosine(x: Real) -> tuple[Real, Real]:
    # In f32, the rounding of a large angle's quotient can leave a rest somewhat beyond pi / 4.
    largest, bits = _LARGEST_SQUARE if x.format == DOUBLE else 0.76, x.body.precision
    square = x * x
    sine = (square * x).times_plus(square.polynomial(fit(_sine_tail, 0, largest, abs, bits)), x)
    return sine, square.polynomial((1, *fit(_cosine_tail, 0, largest, abs, bits)))


def _turned(rest: Real, quadrant: Bits) -> Real:
    """The sine of an angle that is so many right angles more than `rest`."""
    sine, cosine = _sine_and_cosine(rest)
    top = rest.format.width - 1
    return _flipped((quadrant << top).is_negative().select(cosine, sine), quadrant << (top - 1))


def _flipped(x: Real, sign: Bits) -> Real:
    """Negated where the top bit of `sign` is set."""
    return (x.as_bits() ^ (sign & -(1 << (x.format.width - 1)))).as_real()


def _angle(rise: Real, run: Real) -> Real:
    """atan(rise / run), where neither is negative."""
    is_steep = rise > run
    slope = is_steep.select(run, rise) / is_steep.select(rise, run)
    square = slope * slope
    angle = (square * slope).times_plus(square.polynomial(fit(_atan_tail, 0, 1, abs, rise.body.precision)), slope)
    return is_steep.select(math.pi / 2 - angle, angle)


def _sine_tail(square: Decimal) -> Decimal:
    """(sin x - x) / x ** 3"""
    return series(Decimal(-1) / 6, lambda n: -square / ((2 * n + 2) * (2 * n + 3)))


def _cosine_tail(square: Decimal) -> Decimal:
    """(cos x - 1) / x ** 2"""
    return series(Decimal("-0.5"), lambda n: -square / ((2 * n + 1) * (2 * n + 2)))


def _atan_tail(square: Decimal) -> Decimal:
    """(atan x - x) / x ** 3, by Euler's series."""
    return (series(1 / (1 + square), lambda n: 2 * n * square / ((2 * n + 1) * (1 + square))) - 1) / square
