"""The one isl context, which limits the work of each question. isl is imported when the first is asked."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import islpy as isl

# A hostile set can take isl exponential time. Ordinary questions take a thousandth of this.
_MOST_OPERATIONS = 1_000_000


class TooHard(Exception):
    """isl has reached its limit of work."""


@functools.cache
def _isl() -> tuple[Any, Any]:
    import islpy

    limited = islpy.Context()
    limited.set_max_operations(_MOST_OPERATIONS)
    return islpy, limited


def context() -> isl.Context:
    """The context, with a fresh allowance of work."""
    _isl()[1].reset_operations()
    return _isl()[1]


@contextlib.contextmanager
def work_limit() -> Iterator[None]:
    """Turns isl's giving up into `TooHard`."""
    try:
        yield
    except Exception as error:
        if type(error).__module__.startswith("islpy") and _is_exhausted():
            raise TooHard from None
        raise


def _is_exhausted() -> bool:
    islpy, limited = _isl()
    try:
        islpy.Val.zero(limited)
    except islpy.Error:
        return True
    return False


def relation(
    inputs: Sequence[str], outputs: Sequence[str], constraints: str = "true", parameters: Iterable[str] = ()
) -> isl.Map:
    text = f"{vector(sorted(parameters))} -> {{ {vector(inputs)} -> {vector(outputs)} : {constraints} }}"
    return _isl()[0].Map.read_from_str(context(), text)


@functools.lru_cache(maxsize=4096)
def is_solvable(variables: frozenset[str], constraints: str) -> bool | None:
    """Whether some integers satisfy the constraints. None where isl gives up."""
    try:
        with work_limit():
            text = f"{{ {vector(sorted(variables))} : {constraints} }}"
            return not _isl()[0].Set.read_from_str(context(), text).is_empty()
    except TooHard:
        return None


def bounds(points: isl.Set) -> list[tuple[int | None, int | None]]:
    """The least and greatest value of each dimension, whatever the parameters are. None where it is unbounded."""
    parameter = _isl()[0].dim_type.param
    points = points.project_out(parameter, 0, points.dim(parameter))
    ends = ((points.dim_min_val(n), points.dim_max_val(n)) for n in range(points.dim(_isl()[0].dim_type.set)))
    return [(_integer(low), _integer(high)) for low, high in ends]


def _integer(value: isl.Val) -> int | None:
    return int(value.to_python()) if value.is_int() else None


def vector(parts: Iterable[str]) -> str:
    return f"[{', '.join(parts)}]"


def equal(left: Sequence[str], right: Sequence[str]) -> str:
    """The constraint that two vectors agree as far as both go."""
    return " and ".join(["true", *(f"{a} = {b}" for a, b in zip(left, right, strict=False))])


def before(left: Sequence[str], right: Sequence[str], or_equal: bool = False) -> str:
    """The constraint that one vector is lexicographically less than another, as far as both go."""
    text = "true" if or_equal else "false"
    for a, b in reversed(list(zip(left, right, strict=False))):
        text = f"({a} < {b} or ({a} = {b} and {text}))"
    return text
