"""One read or write of a program, over all its executions. Both IR and the optimiser's trees are described so."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace
from typing import Generic, NamedTuple, TypeVar

from hclopt.analysis.aliases import Storage
from hclopt.analysis.linear import Linear, variables_of

Origin = TypeVar("Origin")


class Memory(NamedTuple):
    name: str
    storage: Storage
    view: Hashable = None
    """Within one view, two accesses meet only if their indices are equal. Without one, indices say nothing."""
    depth: int = 0
    """The number of loops around its allocation. Each of their iterations has a buffer of its own."""

    def may_overlap(self, other: Memory) -> bool:
        return self.storage.may_overlap(other.storage)


@dataclass(frozen=True)
class Domain:
    """The iterations in which something runs. A variable that is not one of its `loops` is a parameter."""

    loops: tuple[str, ...] = ()
    """The index of each loop around it, outermost first."""
    facts: tuple[Linear, ...] = ()
    """Each is at least zero."""
    refuted: tuple[tuple[Linear, ...], ...] = ()
    """The conditions of the branches that were not taken: one of each group is negative."""
    is_exact: bool = True
    """Whether it runs in all these iterations. It never runs in others."""

    def given(self, facts: Iterable[Linear | None]) -> Domain:
        """None stands for a condition that is not affine."""
        facts = list(facts)
        known = tuple(fact for fact in facts if fact is not None)
        return replace(self, facts=self.facts + known, is_exact=self.is_exact and len(known) == len(facts))

    @functools.cached_property
    def parameters(self) -> frozenset[str]:
        return variables_of(itertools.chain(self.facts, *self.refuted)).difference(self.loops)

    def indices(self, side: str) -> list[str]:
        """In a question about two executions, `a_i` is index `i` of the first and `b_i` that of the second."""
        return [f"{side}_{name}" for name in self.loops]

    def text(self, linear: Linear, side: str) -> str:
        return linear.text(lambda name: f"{side}_{name}" if name in self.loops else name)

    def constraints(self, side: str) -> str:
        clauses = [f"{self.text(fact, side)} >= 0" for fact in self.facts]
        for group in self.refuted:
            clauses.append(f"({' or '.join(['false', *(f'{self.text(each, side)} < 0' for each in group)])})")
        return " and ".join(["true", *clauses])


@dataclass(frozen=True, eq=False)
class Access(Generic[Origin]):
    buffer: Memory
    writes: bool
    indices: tuple[Linear | None, ...] | None
    """None for an index that is not affine, or for an op that may touch any element."""
    domain: Domain
    time: tuple[Linear, ...]
    """Places in the text and loop indices in turn. Accesses happen in the lexicographic order of these."""
    origin: Origin
    """What it was made from. The analysis only hands it back."""

    @property
    def is_affine(self) -> bool:
        return self.indices is not None and None not in self.indices and self.buffer.view is not None

    @property
    def is_exact(self) -> bool:
        return self.is_affine and self.domain.is_exact

    @functools.cached_property
    def index_parameters(self) -> frozenset[str]:
        return variables_of(each for each in self.indices or () if each is not None).difference(self.domain.loops)

    @property
    def parameters(self) -> frozenset[str]:
        return self.domain.parameters | self.index_parameters

    def element(self, side: str) -> list[str | None]:
        return [None if index is None else self.domain.text(index, side) for index in self.indices or ()]

    def moment(self, side: str) -> list[str]:
        return [self.domain.text(part, side) for part in self.time]
