"""Merges neighbouring loops, so that the second finds in the cache what the first has touched."""

from dataclasses import replace

from hclopt.analysis.linear import Linear
from hclopt.passes.optimize import dependences, tree
from hclopt.passes.optimize.dependences import Context
from hclopt.passes.optimize.tree import Loop

_MOST_OFFSET = 16


def fuse(context: Context, first: Loop, second: Loop, most_lag: int) -> Loop | None:
    """The second body runs as few iterations behind the first as dependences allow, and at most `most_lag`."""
    if any(len(bounds) > 1 for loop in (first, second) for bounds in (loop.lower, loop.upper)):
        return None
    if any(inner.name == first.name for inner in tree.loops(second.body)):
        return None
    offsets = [(second.lower[0] - first.lower[0]).number, (second.upper[0] - first.upper[0]).number]
    if any(offset is None or abs(offset) > (_MOST_OFFSET if most_lag else 0) for offset in offsets):
        return None
    firsts, seconds = dependences.sites([first]), dependences.sites([second])
    for lag in range(most_lag + 1):
        overtakes = f"b_{second.name} + {lag} < a_{first.name}"
        if not dependences.depends(context, firsts, seconds, overtakes):
            return _merge(first, second, lag)
    return None


def _merge(first: Loop, second: Loop, lag: int) -> Loop:
    ranges = [(first.lower[0], first.upper[0]), (second.lower[0] + lag, second.upper[0] + lag)]
    lower = min((low for low, _ in ranges), key=lambda bound: bound.constant)
    upper = max((high for _, high in ranges), key=lambda bound: bound.constant)

    def conditions(low: Linear, high: Linear) -> list[Linear]:
        return [first.index - low] * (low != lower) + [high - first.index - 1] * (high != upper)

    behind = tree.substitute(second.body, {second.name: first.index - lag})
    body = tree.guarded(conditions(*ranges[0]), first.body) + tree.guarded(conditions(*ranges[1]), behind)
    return replace(first, lower=(lower,), upper=(upper,), body=body)
