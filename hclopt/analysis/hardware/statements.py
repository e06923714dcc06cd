"""An op, with what would be slow to ask the bindings for at each copy of it."""

import functools

from hclopt.analysis.hardware import directives
from hclopt.analysis.linear import Linear, number
from hclopt.hcl import streams
from hclopt.ir import accesses, effects, ops, predicates, sizes
from hclopt.native.bindings import ir

_MOST_FOLLOWED_BITS = 512


class Statement:
    def __init__(self, op: ir.Operation) -> None:
        self.op, self.name, self.operands, self.results = op, op.name, list(op.operands), list(op.results)

    @functools.cached_property
    def width(self) -> int:
        """That of its one result."""
        return width_of(self.results[0].type) if len(self.results) == 1 else 0

    @functools.cached_property
    def source_width(self) -> int:
        return width_of(self.operands[0].type)

    @functools.cached_property
    def predicate(self) -> predicates.Predicate:
        return predicates.of(self.op)

    @functools.cached_property
    def map(self) -> ir.AffineMap:
        return self.op.attributes["map"].value

    @functools.cached_property
    def stream_place(self) -> list[Linear]:
        return list(map(number, streams.constant_indices(self.op)))

    @functools.cached_property
    def is_assigned_once(self) -> bool:
        """Whether it allocates a variable that has one store, in the same block."""
        others = [user for user, _ in ops.uses(self.results[0]) if user.name not in effects.LOADS]
        return len(others) == 1 and others[0].name in effects.STORES and others[0].block == self.op.block


def width_of(type_: ir.Type) -> int:
    """That of an integer whose range is worth following, or 0."""
    is_followed = isinstance(type_, ir.IntegerType | ir.IndexType) and sizes.bits(type_) <= _MOST_FOLLOWED_BITS
    return sizes.bits(type_) if is_followed else 0


def only_counts(loop: ir.Operation) -> bool:
    """Whether it works out integers from nothing but variables, as front ends do for a kernel's own indices."""

    def is_plain(op: ir.Operation) -> bool:
        if op.name in accesses.ELEMENTWISE:
            access = accesses.access_of(op)
            return not access.buffer.type.rank and width_of(access.value.type) > 0
        if op.name in ("scf.if", "affine.if"):
            return only_counts(op)
        return op.name.startswith(("arith.", "affine.apply")) or op.name in effects.TERMINATORS

    is_plain_loop = len(loop.regions) > 0 and not directives.is_region(loop)
    return is_plain_loop and all(is_plain(op.operation) for block in ops.blocks(loop) for op in block.operations)
