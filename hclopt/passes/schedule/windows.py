"""The part of an array that one iteration of a loop touches, and the small buffer that can stand in for it."""

from collections.abc import Sequence
from typing import NamedTuple

from hclopt.hcl import signedness
from hclopt.ir import ops
from hclopt.ir.accesses import AFFINE_ELEMENTWISE, access_of
from hclopt.ir.builder import Builder, segments
from hclopt.ir.symbols import Symbols
from hclopt.native.bindings import ir
from hclopt.passes.schedule import indices, loops
from hclopt.passes.schedule.dependences import extremes
from hclopt.passes.schedule.indices import Constraint, Space, constant


class Span(NamedTuple):
    """A window along one dimension."""

    start: ir.AffineExpr
    """It does not change during an iteration."""
    extent: int
    offsets: list[ir.AffineExpr]
    """How far each access lies from the start."""


def affine_accesses(loop: ir.Operation, array: ir.Value) -> list[ir.Operation]:
    return [op for op in ops.walk(loop, AFFINE_ELEMENTWISE) if access_of(op).buffer == array]


def spans(space: Space, loop: ir.Operation, array: ir.Value, accesses: Sequence[ir.Operation]) -> list[Span]:
    """A dimension in which the accesses do not move together is taken whole."""
    columns = zip(*(space.indices(access) for access in accesses), strict=True)
    return [
        _span(space, loop, accesses, column) or Span(constant(0), extent, list(column))
        for extent, column in zip(array.type.shape, columns, strict=True)
    ]


def _span(
    space: Space, loop: ir.Operation, accesses: Sequence[ir.Operation], column: Sequence[ir.AffineExpr]
) -> Span | None:
    bases, offsets = [], []
    ends: list[int] = []
    for access, index in zip(accesses, column, strict=True):
        base = offset = constant(0)
        for term in indices.terms(space.simplify(index)):
            varies = [value != loops.index(loop) and loops.defines(loop, value) for value in space.values(term)]
            if all(varies):
                offset += term
            elif any(varies):
                return None
            else:
                base += term
        if (reach := extremes(space, offset, access)) is None:
            return None
        bases.append(space.simplify(base))
        offsets.append(offset)
        ends += reach
    if any(base != bases[0] for base in bases):
        return None
    return Span(bases[0] + min(ends), max(ends) - min(ends) + 1, [offset - min(ends) for offset in offsets])


def signedness_of(array: ir.Value) -> dict[str, ir.Attribute]:
    is_signless = getattr(array.type.element_type, "is_signless", False)
    return {"unsigned": ir.UnitAttr.get()} if is_signless and signedness.is_unsigned(array, Symbols()) else {}


def allocate(build: Builder, shape: Sequence[int], like: ir.Value, **attributes: ir.Attribute) -> ir.Value:
    type_ = ir.MemRefType.get(list(shape), like.type.element_type)
    return build.value("memref.alloc", [], type_, **segments(0, 0), **signedness_of(like), **attributes)


def within(build: Builder, space: Space, array: ir.Value, at: Sequence[ir.AffineExpr]) -> Builder:
    """A builder for ops that run only where the element exists. A window can hang over the edge of its array."""
    needed = []
    for index, extent in zip(at, array.type.shape, strict=True):
        low, high = extremes(space, index, build.point.ref_operation.operation) or (-1, extent)
        if low < 0:
            needed.append(Constraint(index))
        if high >= extent:
            needed.append(Constraint(index * -1 + (extent - 1)))
    return loops.when(build, space, needed)
