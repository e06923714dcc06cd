"""The directives that attributes and types stand for, without `#pragma HLS`."""

import math
from collections.abc import Iterator

from hclopt.analysis.hardware import directives
from hclopt.analysis.hardware.arrays import Storage
from hclopt.hcl import streams
from hclopt.ir import ops
from hclopt.native.bindings import ir
from hclopt.targets.hls.buffers import Array
from hclopt.targets.hls.cpp_types import Stream


def of_op(op: ir.Operation) -> Iterator[str]:
    """The directives of a loop or a function."""
    interval, flushes = directives.interval(op), directives.FLUSHES in op.attributes
    if interval == 0 and not directives.is_region(op):
        yield "pipeline off"
    elif interval or flushes:
        options = [text for text, holds in (("rewind", "rewind" in op.attributes), ("style=flp", flushes)) if holds]
        yield " ".join([f"pipeline II={interval or 1}", *options])
    if (factor := directives.unroll_factor(op)) is not None:
        yield f"unroll factor={factor}" if factor else "unroll"
    yield from (name for name in (directives.DATAFLOW, "inline") if ops.attribute(op, name) is not None)


def of_variable(array: Array, type_: ir.Type) -> Iterator[str]:
    """For an array or a stream, where it is declared."""
    if streams.is_stream(type_):
        yield from [f"stream variable={array.name} depth={depth}" for depth in [streams.depth_of(type_)] if depth]
        return
    yield from of_partition(array)
    if (storage := array.storage).ports is not None:
        resource = f" impl={storage.resource}" if storage.resource else ""
        yield f"bind_storage variable={array.name} type={storage.ports}{resource}"


def of_partition(array: Array) -> Iterator[str]:
    for dimension, cut in enumerate(array.cuts, 1):
        if cut.factor > 1:
            kind = "complete" if cut.is_complete else f"{cut.kind} factor={cut.factor}"
            yield f"array_partition variable={array.name} {kind} dim={dimension}"


def of_port(array: Array, bundle: int | None) -> Iterator[str]:
    """Without a `bundle` the interface is left to Vitis, unless the port asks for a kind of storage."""
    name, storage = array.name.lstrip("*"), array.storage
    is_split = any(cut.factor > 1 for cut in array.cuts)
    if storage != Storage():
        resource = f" storage_impl={storage.resource}" if storage.resource else ""
        yield f"interface ap_memory port={name} storage_type={storage.ports}{resource}"
    elif bundle is None:
        return
    elif isinstance(array.element, Stream):
        yield f"interface axis port={name}"
    elif not array.shape:
        yield f"interface s_axilite port={name}"
    elif not is_split:
        yield f"interface m_axi port={name} offset=slave bundle=gmem{bundle} depth={math.prod(array.shape)}"
    elif not all(cut.is_complete for cut in array.cuts):
        yield f"interface ap_memory port={name}"
