"""Builds the tests that tell at run time whether buffers overlap."""

import itertools
from collections.abc import Collection, Sequence

from hclopt.analysis.aliases import may_alias
from hclopt.ir import addresses, layouts
from hclopt.ir.builder import Builder, integer
from hclopt.ir.sizes import element_bytes
from hclopt.native.bindings import ir

Pair = tuple[ir.Value, ir.Value]


def doubtful_pairs(buffers: Sequence[ir.Value], written: Collection[ir.Value]) -> list[Pair]:
    pairs = itertools.combinations(buffers, 2)
    return [(a, b) for a, b in pairs if (a in written or b in written) and may_alias(a, b)]


def all_apart(build: Builder, pairs: Sequence[Pair]) -> ir.Value:
    """Whether no pair's ranges of addresses meet."""
    extents = {buffer: _extent(build, buffer) for buffer in dict.fromkeys(itertools.chain(*pairs))}
    are_apart = build.constant(1, integer(1))
    for first, second in pairs:
        orders = [build.compare("ule", extents[a][1], extents[b][0]) for a, b in ((first, second), (second, first))]
        are_apart = build.arith("andi", are_apart, build.arith("ori", *orders))
    return are_apart


def start_of(build: Builder, buffer: ir.Value) -> ir.Value:
    """The buffer's address, without its offset."""
    return build.value("memref.extract_aligned_pointer_as_index", [buffer], ir.IndexType.get())


def _extent(build: Builder, buffer: ir.Value) -> tuple[ir.Value, ir.Value]:
    """The first address that the buffer can reach, and the one after the last."""
    start, zero, one = start_of(build, buffer), build.index(0), build.index(1)
    size = element_bytes(buffer.type.element_type)
    if size is None or not layouts.is_strided(buffer.type):
        # Such a buffer has no views.
        return start, build.arith("addi", start, one)
    _, offset, sizes, strides = addresses.metadata(build, buffer)
    low, high = offset, build.arith("addi", offset, one)
    for extent, stride in zip(sizes, strides, strict=True):
        reach = build.arith("muli", build.arith("subi", extent, one), stride)
        low = build.arith("addi", low, build.arith("minsi", reach, zero))
        high = build.arith("addi", high, build.arith("maxsi", reach, zero))
    first, end = (build.arith("addi", start, build.arith("muli", each, build.index(size))) for each in (low, high))
    for extent in (sizes[d] for d in range(buffer.type.rank) if buffer.type.shape[d] < 1):
        end = build.select(build.compare("eq", extent, zero), zero, end)
    return first, end
