"""exp, and the functions that are made from it. Each takes out a power of two, and leaves the rest to a polynomial."""

import math
from decimal import Decimal

from hclopt.passes.fast_math.fitting import LN2, PI, fit, series, split
from hclopt.passes.fast_math.terms import Bits, Real

_LN2 = math.log(2)


def exp(x: Real, correction: Real | None = None) -> Real:
    """`correction` continues `x` beyond its last place."""
    limit = 2 * x.format.bias * _LN2
    rest, exponent = _reduce(x.at_least(-limit).at_most(limit))
    if correction is not None:
        rest += correction
    return _scaled(rest.polynomial((1, 1, *_exp_coefficients(x))), exponent)


def exp2(x: Real) -> Real:
    x = x.at_least(-2 * x.format.bias).at_most(2 * x.format.bias)
    whole, exponent = x.rounded_product(1)
    return _scaled((x - whole).polynomial((1, *_exp2_coefficients(x))), exponent)


def expm1(x: Real) -> Real:
    rest, exponent = _reduce(x.at_least(-(x.format.fraction + 3) * _LN2).at_most((x.format.bias + 1.25) * _LN2))
    small = (rest * rest).times_plus(rest.polynomial(_exp_coefficients(x)), rest)
    # The whole power could overflow where the result does not.
    half = _power_of_two(exponent - 1)
    return (abs(x) < 2.0 ** -(x.format.fraction + 2)).select(x, half.times_plus(small, half - 0.5) * 2)


def tanh(x: Real) -> Real:
    below = _exp2m1((abs(x) * (-2 / _LN2)).at_least(-x.format.fraction - 3))
    return (below / (below + 2)).with_sign_of(x)


def erf(x: Real) -> Real:
    """Computes it as 1 - 2 ** (x * p(x)), which needs one polynomial for all positive x."""
    # From here on the result rounds to 1.
    limit = math.sqrt((x.format.fraction + 1) * _LN2)
    size = abs(x).at_most(limit)
    coefficients = fit(_erf_exponent, 0, limit, _erf_weight, x.body.precision)
    return _exp2m1(size * size.polynomial(coefficients)).with_sign_of(x)


def _reduce(x: Real) -> tuple[Real, Bits]:
    """The r and n for which x = r + n ln 2."""
    whole, exponent = x.rounded_product(1 / _LN2)
    for part in split(LN2, 2 * x.format.fraction + 1 - x.format.width):
        x = whole.times_plus(-part, x)
    return x, exponent


def _power_of_two(exponent: Bits) -> Real:
    return ((exponent + exponent.format.bias) << exponent.format.fraction).as_real()


def _scaled(x: Real, exponent: Bits) -> Real:
    """Two factors reach denormals and infinity. At the lower limit they are zero, which spares a slow underflow."""
    half = exponent >> 1
    return x * _power_of_two(half) * _power_of_two(exponent - half)


def _exp2m1(x: Real) -> Real:
    """2 ** x - 1, for a modest x that is not positive."""
    whole, exponent = x.rounded_product(1)
    rest, power = x - whole, _power_of_two(exponent)
    return power.times_plus(rest * rest.polynomial(_exp2_coefficients(x)), power - 1)


def _exp_coefficients(x: Real) -> tuple[float, ...]:
    return fit(_exp_tail, -0.35, 0.35, abs, x.body.precision - 1)


def _exp_tail(x: Decimal) -> Decimal:
    """(exp(x) - 1 - x) / x ** 2"""
    return series(Decimal("0.5"), lambda n: x / (n + 2))


def _exp2_coefficients(x: Real) -> tuple[float, ...]:
    return fit(_exp2_tail, -0.5, 0.5, _evenly, x.body.precision)


def _exp2_tail(x: Decimal) -> Decimal:
    """(2 ** x - 1) / x"""
    return series(LN2, lambda n: x * LN2 / (n + 1))


def _evenly(x: Decimal) -> Decimal:
    return 1 / LN2


def _erf(x: Decimal) -> Decimal:
    return 2 / PI.sqrt() * (-x * x).exp() * series(x, lambda n: 2 * x * x / (2 * n + 1))


def _erf_exponent(x: Decimal) -> Decimal:
    return (1 - _erf(x)).ln() / LN2 / x


def _erf_weight(x: Decimal) -> Decimal:
    return x * LN2 * (1 / _erf(x) - 1)
