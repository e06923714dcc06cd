"""Decides which tensors are stored. Each of the others is computed inside the one kernel that uses it."""

import functools
import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from hclopt.native.bindings import ir
from hclopt.passes.graph import sizes
from hclopt.passes.graph.expressions import (
    MOST_QUOTIENTS,
    Apply,
    Choice,
    Expression,
    Formula,
    Literal,
    Read,
    Tensor,
    Within,
    axes_in,
    count_quotients,
    is_view,
    parts,
    rewriter,
    substitution,
)
from hclopt.passes.graph.indices import ZERO, Axis, Index, work
from hclopt.passes.graph.sizes import Size, is_at_most

_MOST_OPS, _MOST_CUTS, _LEAST_SHARED = 96, 4, 32
_WIDENING = ("arith.extf", "arith.extsi", "arith.extui")
_ELSEWHERE = Literal("i1", 0)
"""Stands for a piece that its own kernel writes in place."""


class Fused(NamedTuple):
    tensor: Tensor
    boxes: list[Formula]
    """Each computes one box of the tensor, and has it as its target."""
    origin: ir.Operation
    fused_ops: int


class Home(NamedTuple):
    """A piece is stored inside the tensor that it is a piece of."""

    whole: Tensor
    corner: tuple[Size, ...]


@dataclass(eq=False)
class _Group:
    tensor: Tensor
    formula: Formula
    origin: ir.Operation
    inlined: dict[Expression, Expression] = field(default_factory=dict)
    ops: int = 0
    members: int = 1
    cuts: int = 0
    is_rigid: bool = False
    """It has a reduction or a `Choice`. It cannot take another, nor be cut."""


class _Use(NamedTuple):
    group: _Group
    read: Read
    is_inner: bool
    is_guarded: bool


def fuse(results: Sequence[Tensor], checked: Sequence[Tensor]) -> tuple[list[Fused], dict[Tensor, Home]]:
    """The kernels in the order to run them. `checked` tensors are computed even if nothing uses them."""
    uses: dict[Tensor, list[_Use]] = defaultdict(list)
    homes: dict[Tensor, Home] = {}
    groups, kept = [], {*results, *checked}
    for tensor in reversed(_in_order([*checked, *results])):
        if (formula := tensor.formula) is None or not (uses[tensor] or tensor in kept or tensor in homes):
            continue
        if tensor not in kept and tensor not in homes and _can_inline(tensor, formula, uses[tensor]):
            for same in _distinct(uses[tensor]):
                _inline(tensor, formula, same, uses)
            continue
        pieces = [piece for piece, _ in tensor.pieces]
        for piece, corner in tensor.pieces:
            if (
                piece.formula
                and not is_view(piece)
                and not (piece.is_decoding or piece.is_stored)
                and piece not in kept
                and piece not in homes
                and pieces.count(piece) == 1
            ):
                homes[piece] = Home(tensor, corner)
                formula = _without(piece, corner, formula)
        groups.append(group := _Group(tensor, formula, tensor.origin))
        _add(group, formula, uses, is_inner=False, is_guarded=False)
    return [_finished(group) for group in reversed(groups)], homes


def _without(piece: Tensor, corner: Sequence[Size], whole: Formula) -> Formula:
    # Another piece may be a view of the same tensor.
    place = tuple(axis.position - offset for axis, offset in zip(whole.axes, corner, strict=True))
    return whole.rewritten(
        lambda p: _ELSEWHERE if isinstance(p, Read) and (p.tensor, p.indices) == (piece, place) else p
    )


def _in_order(roots: Sequence[Tensor]) -> list[Tensor]:
    """Each after those that it reads. A model can be too deep for recursion."""
    done: dict[Tensor, None] = {}
    pending = [(root, False) for root in reversed(roots)]
    while pending:
        tensor, is_ready = pending.pop()
        if is_ready or tensor.formula is None:
            done[tensor] = None
        elif tensor not in done:
            reads = [part.tensor for part in tensor.formula.parts if isinstance(part, Read)]
            pending += [(tensor, True), *((each, False) for each in reversed(reads))]
    return list(done)


def _distinct(uses: Sequence[_Use]) -> list[list[_Use]]:
    alike = defaultdict(list)
    for use in uses:
        alike[use.group, use.read.indices, use.is_inner, use.is_guarded].append(use)
    return list(alike.values())


def _can_inline(tensor: Tensor, formula: Formula, uses: Sequence[_Use]) -> bool:
    # A computed subscript may be out of range where an assertion guards it.
    if tensor.is_stored or any(use.read.operands or _nests_too_deep(formula, use.read) for use in uses):
        return False
    # A product would widen a real anew for each tile that it broadcasts it to.
    if _only_widens(formula) and not (tensor.type[0] == "f" and any(_is_shared_factor(use) for use in uses)):
        return True
    if len(_distinct(uses)) > 1 or _would_be_repeated(tensor, uses[0]):
        return False
    group, read, is_inner, _ = uses[0]
    has_choice = any(isinstance(part, Choice) for part in formula.parts)
    if group.ops + (0 if has_choice else len(formula.parts)) > _MOST_OPS:
        return False
    # Only whole loops can be unrolled to decide a choice.
    if has_choice and any(_extent(index) != n for index, n in zip(read.indices, tensor.shape, strict=True)):
        return False
    if formula.steps or has_choice:
        return not (is_inner or group.is_rigid or group.cuts or group.formula.checks)
    return _can_be_cut(tensor, formula, uses[0])


def _only_widens(formula: Formula) -> bool:
    """That is cheaper to repeat than to fetch."""
    value = formula.value
    return isinstance(value, Apply) and value.name in _WIDENING and len(formula.parts) == 2 and not formula.steps


def _is_shared_factor(use: _Use) -> bool:
    return use.is_inner and work(set(use.group.formula.axes) - axes_in(use.read.indices)) >= _LEAST_SHARED


def _would_be_repeated(tensor: Tensor, use: _Use) -> bool:
    """Whether the user would compute some element more than once."""
    user = use.group.formula
    loops = {axis for axis in (user.axes + user.reduced if use.is_inner else user.axes) if axis.extent != 1}
    is_larger = work(loops) > sizes.typical(sizes.product(tensor.shape))
    return not loops <= axes_in(use.read.indices) or (is_larger and not use.is_guarded)


def _can_be_cut(tensor: Tensor, formula: Formula, use: _Use) -> bool:
    """Whether cutting the user's loops would decide each `Within` of the formula."""
    at = dict(zip(formula.axes, use.read.indices, strict=True))
    cuts = [(part.indices[0].substitute(at), part.extent) for part in formula.parts if isinstance(part, Within)]
    may_cut = not (use.is_inner or use.group.is_rigid) and use.group.cuts + len(tensor.pieces) <= _MOST_CUTS
    # Edges that are known only at run time might lie in any order.
    are_known = all(isinstance(place.only_term, Axis) and place.is_static and isinstance(n, int) for place, n in cuts)
    return not cuts or (may_cut and are_known)


def _nests_too_deep(formula: Formula, read: Read) -> bool:
    if not count_quotients(read.indices):
        return False
    at = dict(zip(formula.axes, read.indices, strict=True))
    placed = ([index.substitute(at) for index in part.indices] for part in formula.parts)
    return any(count_quotients(indices) > 4 * MOST_QUOTIENTS for indices in placed)


def _extent(index: Index) -> Size | None:
    """If it is a loop and nothing else."""
    axis = index.only_term
    return 1 if index == ZERO else axis.extent if isinstance(axis, Axis) and not index.constant else None


def _inline(tensor: Tensor, formula: Formula, same: Sequence[_Use], uses: dict[Tensor, list[_Use]]) -> None:
    group, read, is_inner, is_guarded = same[0]
    placed = formula.rewritten(substitution(dict(zip(formula.axes, read.indices, strict=True))))
    group.inlined |= dict.fromkeys((use.read for use in same), placed.value)
    group.members += 1
    if placed.steps:
        group.formula = replace(group.formula, reduced=placed.reduced, starts=placed.starts, steps=placed.steps)
        group.origin = tensor.origin
    _add(group, placed, uses, is_inner, is_guarded)


def _add(group: _Group, formula: Formula, uses: dict[Tensor, list[_Use]], is_inner: bool, is_guarded: bool) -> None:
    outer, inner = formula.outer, formula.inner
    cuts = sum(isinstance(part, Within) for part in outer)
    has_choice = any(isinstance(part, Choice) for part in outer)
    group.ops += _MOST_OPS if has_choice else len(outer) + len(inner)
    group.cuts += cuts
    group.is_rigid |= bool(formula.steps) or has_choice
    for expressions, inside in ((outer, is_inner), (inner, True)):
        for part in expressions:
            if isinstance(part, Read):
                uses[part.tensor].append(_Use(group, part, inside, is_guarded or cuts > 0))


def _finished(group: _Group) -> Fused:
    done: dict[Expression, Expression] = {}

    def expand(part: Expression) -> Expression:
        if part in group.inlined and part not in done:
            done[part] = visit(group.inlined[part])
        return done.get(part, part)

    visit, tensor, axes = rewriter(expand), group.tensor, group.formula.axes
    target = Read(tensor.type, tensor, indices=tuple(axis.position for axis in axes))
    whole = replace(group.formula.rewritten(expand), target=target, axes=tuple(a for a in axes if a.extent != 1))
    return Fused(tensor, list(_boxes(whole)), group.origin, group.members)


def _order(first: Size, second: Size) -> int:
    return -1 if is_at_most(first, second) else 1


def _boxes(formula: Formula) -> Iterator[Formula]:
    """Cuts the loops until no `Within` is left."""
    formula = formula.rewritten(substitution({}))
    cut = next((part for part in reversed(parts(formula.parts)) if isinstance(part, Within)), None)
    if cut is None:
        if formula.value is not _ELSEWHERE:
            yield formula
        return
    axis, start = cut.indices[0].only_term, -cut.indices[0].constant
    assert isinstance(axis, Axis)
    inside = (
        edge for edge in (start, start + cut.extent) if not is_at_most(edge, 0) and not is_at_most(axis.extent, edge)
    )
    edges = sorted({0, axis.extent, *inside}, key=functools.cmp_to_key(_order))
    for low, high in itertools.pairwise(edges):
        part = Axis(high - low)
        yield from _boxes(formula.respaced([axis], [part], {axis: part.position + low}))
