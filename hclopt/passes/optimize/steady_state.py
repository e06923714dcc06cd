"""Splits the edges off a loop, so that the conditions on its index vanish from the long middle."""

from collections.abc import Iterator
from dataclasses import replace

from hclopt.analysis.linear import Linear, tightest
from hclopt.passes.optimize import costs, strips, tree
from hclopt.passes.optimize.dependences import Context
from hclopt.passes.optimize.tree import Body, If, Loop, Node


def split(context: Context, loop: Loop) -> tuple[list[Linear], Loop, Loop, Loop] | None:
    """The conditions under which the three parts follow each other, and those parts."""
    needed: list[Linear] = []
    middle = costs.middles([*context.loops, loop])

    def settled(body: Body) -> Iterator[Node]:
        for node in body:
            if not isinstance(node, If):
                yield node
                continue
            own = [each for each in node.conditions if loop.name in each.variables]
            failing = next((each for each in own if costs.typical(each, middle) < 0), None)
            needed.extend(own if failing is None else [-failing - 1])
            others = [each for each in node.conditions if each not in own]
            yield from (
                tree.guarded(others, settled(node.body), settled(node.otherwise))
                if failing is None
                else settled(node.otherwise)
            )

    body = tuple(settled(loop.body))
    if not body or not strips.can_be_cut(loop) or any(each.coefficient(loop.name) not in (1, -1) for each in needed):
        return None
    starts = tightest([*loop.lower, *(loop.index - each for each in needed if each.coefficient(loop.name) == 1)], max)
    ends = tightest(
        [*loop.upper, *(each + loop.index + 1 for each in needed if each.coefficient(loop.name) == -1)], min
    )
    start, end = (
        max(starts, key=lambda each: costs.typical(each, middle)),
        min(ends, key=lambda each: costs.typical(each, middle)),
    )
    steady = replace(loop, lower=(start,), upper=(end,), body=body)
    if 2 * costs.trips(context, steady) <= costs.trips(context, loop):
        return None
    conditions = context.open([*(start - each for each in starts), *(each - end for each in ends), end - start])
    edge = replace(loop, is_remainder=True, threads=1)
    return conditions, replace(edge, upper=(start,)), steady, replace(edge, lower=(end,))
