from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar

from hclopt.kernels import tree
from hclopt.kernels.tree import Body, If, Loop, Node
from hclopt.kernels.tree.dependences import Context


class Illegal(Exception):
    """Its text says why, of the loop."""


def require(holds: object, otherwise: str) -> None:
    if not holds:
        raise Illegal(otherwise)


@dataclass(frozen=True)
class Decision(ABC):
    loop: str
    takes_transformed_loops: ClassVar[bool] = False
    """Most reason only about loops with a step of one, and no lanes, threads or prefetches in them."""
    takes_irregular_loops: ClassVar[bool] = False
    """Most know nothing of branches and loops that data steers, or of stores that it places."""

    @property
    @abstractmethod
    def remark(self) -> str: ...


@dataclass(frozen=True)
class LoopDecision(Decision):
    @abstractmethod
    def apply(self, context: Context, loop: Loop) -> Body:
        """Raises `Illegal`."""

    def attempt(self, context: Context, loop: Loop) -> Body | None:
        try:
            return self.apply(context, loop)
        except Illegal:
            return None


@dataclass(frozen=True)
class JoiningDecision(Decision):
    """For the loop and those that follow it."""

    nests: int

    @abstractmethod
    def apply(self, context: Context, loops: Sequence[Loop]) -> Body:
        """Raises `Illegal`."""

    def attempt(self, context: Context, loops: Sequence[Loop]) -> Body | None:
        try:
            return self.apply(context, loops)
        except Illegal:
            return None


def map_loops(context: Context, body: Sequence[Node], change: Callable[[Context, Loop], Sequence[Node] | None]) -> Body:
    """Where `change` gives None, the loop stays and those in it are asked."""
    changed: list[Node] = []
    for node in body:
        if isinstance(node, Loop):
            replacement = change(context, node)
            if replacement is None:
                replacement = (node.holding(map_loops(context.inside(node), node.body, change)),)
            changed += replacement
        elif isinstance(node, If):
            taken = map_loops(context.given(node.conditions), node.body, change)
            changed += tree.guarded(node.conditions, taken, map_loops(context, node.otherwise, change))
        else:
            changed.append(tree.with_bodies(node, lambda inner: map_loops(context, inner, change)))
    return tuple(changed)
