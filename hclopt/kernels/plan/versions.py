"""Moves the choice between a plan and its fallback outwards, so that small sizes pay for it once."""

from dataclasses import replace

from hclopt.analysis.linear import Linear
from hclopt.kernels import tree
from hclopt.kernels.tree import Body, If, Loop, Node, bounds
from hclopt.kernels.tree.dependences import Context


def is_choice(node: Node) -> bool:
    """Whether it is a condition with nothing but a fallback on its other side."""
    other = node.otherwise if isinstance(node, If) else ()
    return len(other) == 1 and isinstance(other[0], Loop) and other[0].is_fallback


def around(context: Context, original: Loop, body: Body) -> Body:
    """The loop with its new body, which is worth running only where some iteration passes its one choice."""
    choices = [node for node in _outside_loops(body) if isinstance(node, If) and is_choice(node)]
    if len(choices) != 1 or len(tree.loops(body)) > len(tree.loops(choices)):
        return (original.holding(body),)
    (choice,) = choices
    weakest = (bounds.highest(each, [original]) for each in choice.conditions)
    inside = [each for each in choice.conditions if original.name in each.variables]
    changed = original.holding(_with_conditions(body, choice, inside))
    return tree.guarded(context.open(filter(None, weakest)), [changed], [replace(original, is_fallback=True)])


def _outside_loops(body: Body) -> list[Node]:
    inner = (each for node in body if not isinstance(node, Loop) for each in _outside_loops(tree.children(node)))
    return [*body, *inner]


def _with_conditions(body: Body, choice: If, conditions: list[Linear]) -> Body:
    changed: list[Node] = []
    for node in body:
        if node is choice:
            changed += tree.guarded(conditions, choice.body, choice.otherwise)
        else:
            changed.append(tree.with_bodies(node, lambda inner: _with_conditions(inner, choice, conditions)))
    return tuple(changed)
