"""Merges neighbouring loops, so that the second finds in the cache what the first has touched."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from hclopt.analysis.linear import Linear
from hclopt.kernels import tree
from hclopt.kernels.transforms import strips
from hclopt.kernels.transforms.decision import Illegal, JoiningDecision, require
from hclopt.kernels.tree import Loop, dependences
from hclopt.kernels.tree.dependences import Context

_MOST_OFFSET = 16


@dataclass(frozen=True)
class Fuse(JoiningDecision):
    """The second body runs as few iterations behind the first as dependences allow."""

    most_lag: int = 0

    @property
    def remark(self) -> str:
        return "fused with the loop before it"

    def apply(self, context: Context, loops: Sequence[Loop]) -> tuple[Loop]:
        require(len(loops) == 2, "it takes two loops")
        first, second = loops
        strips.require_cuttable(first, second)
        require(all(inner.name != first.name for inner in tree.loops(second.body)), "two loops would have one name")
        offsets = [(second.lower[0] - first.lower[0]).number, (second.upper[0] - first.upper[0]).number]
        reach = _MOST_OFFSET if self.most_lag else 0
        require(all(offset is not None and abs(offset) <= reach for offset in offsets), "their bounds differ")
        firsts, seconds = dependences.sites([first]), dependences.sites([second])
        for lag in range(self.most_lag + 1):
            if not dependences.depends(context, firsts, seconds, f"b_{second.name} + {lag} < a_{first.name}"):
                return (_merge(first, second, lag),)
        raise Illegal("the second would overtake the first")


def _merge(first: Loop, second: Loop, lag: int) -> Loop:
    ranges = [(first.lower[0], first.upper[0]), (second.lower[0] + lag, second.upper[0] + lag)]
    lower = min((low for low, _ in ranges), key=lambda bound: bound.constant)
    upper = max((high for _, high in ranges), key=lambda bound: bound.constant)

    def conditions(low: Linear, high: Linear) -> list[Linear]:
        sides = {first.index - low: low != lower, high - first.index - 1: high != upper}
        return [condition for condition, can_fail in sides.items() if can_fail]

    behind = tree.substitute(second.body, {second.name: first.index - lag})
    body = tree.guarded(conditions(*ranges[0]), first.body) + tree.guarded(conditions(*ranges[1]), behind)
    return replace(first, lower=(lower,), upper=(upper,), body=body)
