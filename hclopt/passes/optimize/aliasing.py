"""Builds the test that tells at run time whether buffers overlap."""

import itertools
from collections.abc import Collection, Sequence

from hclopt.analysis.aliases import may_alias
from hclopt.ir import addresses
from hclopt.ir.builder import Builder, integer
from hclopt.native.bindings import ir

Pair = tuple[ir.Value, ir.Value]


def doubtful_pairs(buffers: Sequence[ir.Value], written: Collection[ir.Value]) -> list[Pair]:
    pairs = itertools.combinations(buffers, 2)
    return [(a, b) for a, b in pairs if (a in written or b in written) and may_alias(a, b)]


def all_apart(build: Builder, pairs: Sequence[Pair]) -> ir.Value:
    extents = {buffer: _extent(build, buffer) for buffer in dict.fromkeys(itertools.chain(*pairs))}
    found = build.constant(1, integer(1))
    for first, second in pairs:
        orders = [build.compare("ule", extents[a][1], extents[b][0]) for a, b in ((first, second), (second, first))]
        found = build.arith("andi", found, build.arith("ori", *orders))
    return found


def _extent(build: Builder, buffer: ir.Value) -> tuple[ir.Value, ir.Value]:
    """The first address that the buffer can reach, and the one after the last."""
    type_, index = buffer.type, ir.IndexType.get()
    element = type_.element_type
    # LLVM pads an element to a power of two.
    size = build.index(8 if element == index else 1 << ((element.width + 7) // 8 - 1).bit_length())
    start = build.value("memref.extract_aligned_pointer_as_index", [buffer], index)
    _, offset, sizes, strides = addresses.metadata(build, buffer)
    zero, one = build.index(0), build.index(1)
    low, high = offset, build.arith("addi", offset, one)
    for extent, stride in zip(sizes, strides, strict=True):
        reach = build.arith("muli", build.arith("subi", extent, one), stride)
        low = build.arith("addi", low, build.arith("minsi", reach, zero))
        high = build.arith("addi", high, build.arith("maxsi", reach, zero))
    first, end = (build.arith("addi", start, build.arith("muli", each, size)) for each in (low, high))
    return first, end
