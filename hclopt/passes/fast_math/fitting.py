"""Finds the polynomials of the formulas, in decimal arithmetic, so that every machine gets the same ones."""

import decimal
import functools
import itertools
from collections.abc import Callable
from decimal import Decimal

Curve = Callable[[Decimal], Decimal]

PI = Decimal("3.14159265358979323846264338327950288419716939937510582097494459")
LN2 = Decimal("0.69314718055994530941723212145817656807550013436025525412068001")

_DIGITS = decimal.Context(prec=50)
HALF_PI = _DIGITS.divide(PI, 2)
_NODES = 64
_NEGLIGIBLE = Decimal("1e-45")


def series(first: Decimal, ratio: Callable[[int], Decimal]) -> Decimal:
    """The sum of terms of which number `n`, counted from 0, is `ratio(n)` times the one before it."""
    total = term = first
    for n in itertools.count(1):
        term *= ratio(n)
        total += term
        if abs(term) <= _NEGLIGIBLE * abs(total):
            break
    return total


@functools.cache
def fit(curve: Curve, low: float, high: float, weight: Curve, bits: int) -> tuple[float, ...]:
    """The coefficients of the shortest polynomial whose error, times the weight, is below `2 ** -bits`.

    Least squares at Chebyshev's nodes comes close to the best polynomial. Forsythe's recurrence makes the basis
    orthogonal, so each degree adds one term and leaves the others alone.
    """
    with decimal.localcontext(_DIGITS):
        middle, radius = (Decimal(high) + Decimal(low)) / 2, (Decimal(high) - Decimal(low)) / 2
        nodes = [middle + radius * _cosine(PI * (2 * n + 1) / (2 * _NODES)) for n in range(_NODES)]
        basis = [weight(x) for x in nodes]
        errors = [curve(x) * scale for x, scale in zip(nodes, basis, strict=True)]
        zeros = [Decimal(0)] * _NODES
        powers, fitted = [Decimal(1), *zeros[1:]], zeros
        last_basis, last_powers, last_norm = zeros, zeros, Decimal(1)
        for degree in range(_NODES // 2):
            norm = _dot(basis, basis)
            share = _dot(errors, basis) / norm
            errors, fitted = _sum(errors, -share, basis), _sum(fitted, share, powers)
            if max(map(abs, errors)) < Decimal(2) ** -bits:
                return tuple(map(float, fitted[: degree + 1]))
            times_x = [x * value for x, value in zip(nodes, basis, strict=True)]
            shift, back = -_dot(times_x, basis) / norm, -norm / last_norm
            last_basis, basis = basis, _sum(_sum(times_x, shift, basis), back, last_basis)
            last_powers, powers = powers, _sum(_sum([Decimal(0), *powers[:-1]], shift, powers), back, last_powers)
            last_norm = norm
    raise AssertionError(f"no polynomial fits {curve.__name__}")


def split(constant: Decimal, *widths: int) -> list[float]:
    """Parts of so many bits each, and the rest. Their products with small integers are exact."""
    parts = []
    with decimal.localcontext(_DIGITS):
        for width in widths:
            unit = Decimal(2) ** (int((abs(constant).ln() / LN2).to_integral_value(decimal.ROUND_FLOOR)) + 1 - width)
            parts.append(float(constant // unit * unit))
            constant -= Decimal(parts[-1])
    return [*parts, float(constant)]


def _cosine(x: Decimal) -> Decimal:
    return series(Decimal(1), lambda n: -x * x / (2 * n * (2 * n - 1)))


def _dot(left: list[Decimal], right: list[Decimal]) -> Decimal:
    return sum((a * b for a, b in zip(left, right, strict=True)), Decimal(0))


def _sum(left: list[Decimal], scale: Decimal, right: list[Decimal]) -> list[Decimal]:
    return [a + scale * b for a, b in zip(left, right, strict=True)]
