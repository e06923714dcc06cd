"""Whether anything between two ops may change what a load reads."""

import bisect
import itertools
from collections.abc import Iterator

from hclopt.hcl import streams
from hclopt.ir import dominance, ops
from hclopt.native.bindings import ir

CONDITIONALS = ("scf.if", "affine.if", "scf.index_switch")
_MOST_PICKED = 100


def meeting_point(first: ir.Operation, second: ir.Operation) -> tuple[list[ir.Operation], list[ir.Operation]] | None:
    """The path from each op up to the innermost block that holds both."""
    paths = dominance.path_in_function(first), dominance.path_in_function(second)
    for depth, op in enumerate(paths[0]):
        for other_depth, other in enumerate(paths[1]):
            if op.block == other.block:
                return paths[0][: depth + 1], paths[1][: other_depth + 1]
    return None


def between(first: ir.Operation, second: ir.Operation) -> list[ir.Operation] | None:
    """Every op that may run between the starts of these two, in whichever order they come. None across branches."""
    paths = meeting_point(first, second)
    if paths is None:
        return None
    early, late = (
        paths if paths[0][-1] == paths[1][-1] or paths[0][-1].is_before_in_block(paths[1][-1]) else paths[::-1]
    )
    if early[-1] == late[-1]:
        # Two branches of one conditional both follow on from its start.
        crossed = [*_leading_to(early), *_leading_to(late)] if early[-1].name in CONDITIONALS else [early[-1]]
    else:
        crossed = [*_following(early), *_siblings_between(early[-1], late[-1]), *_leading_to(late)]
    return [inner for op in crossed for inner in ops.walk(op)]


def _siblings_between(early: ir.Operation, late: ir.Operation) -> list[ir.Operation]:
    """Listing a long block for each of many faults would be slow, and so would picking many ops from it by number."""
    siblings = early.block.operations
    start = bisect.bisect_left(siblings, True, key=lambda each: early.is_before_in_block(each))
    end = bisect.bisect_left(siblings, True, lo=start, key=lambda each: not each.operation.is_before_in_block(late))
    if end - start > _MOST_PICKED:
        return ops.ops_in(early.block)[start:end]
    return [siblings[number].operation for number in range(start, end)]


def _leading_to(path: list[ir.Operation]) -> Iterator[ir.Operation]:
    for op, parent in itertools.pairwise(path):
        siblings = ops.ops_in(op.block)
        yield from siblings[: siblings.index(op)] if parent.name in CONDITIONALS else [parent]


def _following(path: list[ir.Operation]) -> Iterator[ir.Operation]:
    yield path[0]
    for op, parent in itertools.pairwise(path):
        siblings = ops.ops_in(op.block)
        if parent.name in CONDITIONALS:
            yield from siblings[siblings.index(op) + 1 :]
            yield from (other for other in ops.children(parent) if other.block != op.block)
        else:
            yield parent


def is_fifo(buffer: ir.Value) -> bool:
    return streams.axes(buffer.type) is not None
