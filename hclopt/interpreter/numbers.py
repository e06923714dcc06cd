"""The few operations on numbers that Python has no operator for.

An op's meaning is written with operators and these, and so holds for a scalar, a numpy array and a `Symbol` alike.
Integers are exact: an op wraps its result itself.
"""

import functools
import math
from collections.abc import Callable
from typing import Any, Literal, ParamSpec

import numpy as np

from hclopt.interpreter.faults import Undefined
from hclopt.interpreter.values import TRUE, Symbol, Value

Rounding = Literal["even", "down", "up", "zero", "away"]
_Arguments = ParamSpec("_Arguments")


def primitive(concrete: Callable[_Arguments, Value]) -> Callable[_Arguments, Value]:
    """Leaves the call to a symbol, if there is one among the arguments."""

    @functools.wraps(concrete)
    def call(*arguments: _Arguments.args, **keywords: _Arguments.kwargs) -> Value:
        for argument in arguments:
            if isinstance(argument, Symbol):
                return argument.primitive(concrete.__name__, *arguments)
        result = concrete(*arguments, **keywords)
        return result.item() if isinstance(result, np.generic) else result

    return call


def where(condition: Value, chosen: Value, other: Value) -> Value:
    if isinstance(condition, bool):
        return chosen if condition else other
    if isinstance(condition, Symbol):
        return condition.primitive("where", condition, chosen, other)
    return np.where(condition, _as_array(chosen), _as_array(other))


def _as_array(value: Value) -> Value:
    return np.asarray(value, object) if isinstance(value, int) and value.bit_length() > 31 else value


def negation(condition: Value) -> Value:
    return condition ^ True


def truth(condition: Value) -> Value:
    """As an i1."""
    return where(condition, TRUE, 0)


def larger(a: Value, b: Value) -> Value:
    return where(a > b, a, b)


def smaller(a: Value, b: Value) -> Value:
    return where(a < b, a, b)


def exact(integer: Value) -> Value:
    """An array of narrow integers is int64, which has room for one product of two and no more."""
    return integer.astype(object) if isinstance(integer, np.ndarray) else integer


@primitive
def forbid(condition: Value, why: str) -> None:
    """The behaviour is undefined if the condition holds in any lane."""
    if condition if isinstance(condition, bool) else condition.any():
        raise Undefined(why)


def magnitude(x: Value) -> Value:
    """As `abs`, which raises for a complex number whose size is no double."""
    return math.hypot(x.real, x.imag) if isinstance(x, complex) else abs(x)


def is_nan(x: Value) -> Value:
    return x != x


def is_infinite(x: Value) -> Value:
    return abs(x) == math.inf


@primitive
def is_negative(x: Value) -> Value:
    """By the sign bit, so also of -0.0."""
    return np.signbit(x)


def with_sign_of(x: Value, sign: Value) -> Value:
    return where(is_negative(sign), -abs(x), abs(x))


@primitive
def quotient(a: Value, b: Value) -> Value:
    return a / b if isinstance(b, float) and b else np.divide(a, b)


@primitive
def square_root(x: Value) -> Value:
    return np.sqrt(x)


@primitive
def to_whole(x: Value, rounding: Rounding) -> Value:
    """Still a real."""
    if rounding == "away":
        return np.copysign(np.trunc(abs(x)) + (abs(x - np.trunc(x)) >= 0.5), x)
    return {"even": np.rint, "down": np.floor, "up": np.ceil, "zero": np.trunc}[rounding](x)


@primitive
def to_integer(x: Value, width: int) -> Value:
    """Of a finite real, toward zero. Only a result that fits `width` bits and a sign need be right."""
    if not isinstance(x, np.ndarray):
        return int(x)
    return np.clip(x, -(2.0**40), 2.0**40).astype(np.int64) if width <= 32 else np.frompyfunc(int, 1, 1)(x)


@primitive
def library_function(name: str, *arguments: Value) -> Value:
    """One of numpy's or of `math`'s, at double precision."""
    function: Any = getattr(np, name, None) or np.vectorize(getattr(math, name), otypes=[float])
    return np.asarray(function(*arguments))[()]
