"""How far loops typically run. These are guesses, on which nothing but speed may depend."""

from collections.abc import Iterable, Mapping, Sequence

from hclopt.analysis.linear import Linear, number
from hclopt.kernels.tree.dependences import Context
from hclopt.kernels.tree.nodes import Loop

# What a size that is known only at run time is taken to be.
_UNKNOWN_EXTENT = 512
_UNKNOWN_RADIUS = 4
_TRIPS_UP_TO_DATA = 16


def typical(linear: Linear, values: Mapping[str, Linear]) -> int:
    return linear.substitute({name: values.get(name, number(_UNKNOWN_EXTENT)) for name in linear.variables}).constant


def _ends(loop: Loop, outer: Mapping[str, Linear]) -> tuple[int, int]:
    low = max(typical(each, outer) for each in loop.lower)
    return low, min((typical(each, outer) for each in loop.upper), default=low + _TRIPS_UP_TO_DATA)


def _radii(loop: Loop) -> set[str]:
    """The variables by which it reaches out to both sides, or keeps away from both ends."""
    starts, ends = (
        {
            (name, (bound.coefficient(name) or 0) * sign > 0)
            for bound in bounds
            for name in bound.terms
            if isinstance(name, str)
        }
        for bounds, sign in ((loop.lower, -1), (loop.upper, 1))
    )
    return {name for name, _ in starts & ends}


def middles(loops: Iterable[Loop]) -> dict[str, Linear]:
    """The index of each loop half-way through, with those around it half-way through."""
    indices: dict[str, Linear] = {}
    for loop in loops:
        indices = dict.fromkeys(_radii(loop), number(_UNKNOWN_RADIUS)) | indices
        indices[loop.name] = number(sum(_ends(loop, indices)) // 2)
    return indices


def spans(loops: Sequence[Loop]) -> dict[str, int]:
    outer, lengths = middles(loops), {}
    for loop in loops:
        low, high = _ends(loop, outer)
        # Half-way through two loops may be just where a third, between them, is empty.
        lengths[loop.name] = high - low if high - low > 1 or loop.trips is not None else _UNKNOWN_EXTENT // 4
    return lengths


def trips(context: Context, loop: Loop) -> int:
    if (known := loop.trips) is not None:
        return known
    return max(0, -(-spans([*context.loops, loop])[loop.name] // loop.step))
