"""The directives that attributes and types stand for, without `#pragma HLS`."""

from collections.abc import Iterator

from hclopt.hcl import partitions, streams
from hclopt.ir import ops
from hclopt.ir.context import error_at
from hclopt.native.bindings import ir

_RESOURCES = (None, "bram", "uram", "lutram", "srl")
_PORTS = (None, "ram_1p", "ram_2p", "ram_t2p", "ram_1wnr", "ram_s2p", "rom_1p", "rom_2p", "rom_np")


def of_op(op: ir.Operation) -> Iterator[str]:
    """The directives of a loop or a function."""
    if (interval := ops.attribute(op, "pipeline_ii")) is not None:
        if not isinstance(interval, ir.IntegerAttr):
            raise error_at(op, f"pipeline_ii must be an integer, not {interval}", help="for example: pipeline_ii = 1")
        rewind = " rewind" if "rewind" in op.attributes else ""
        yield f"pipeline II={int(interval.value)}{rewind}"
    if (unroll := ops.attribute(op, "unroll")) is not None:
        if not isinstance(unroll, ir.IntegerAttr | ir.UnitAttr | ir.BoolAttr):
            raise error_at(op, f"unroll must be an integer, not {unroll}", help="0 unrolls the whole loop")
        yield f"unroll factor={int(factor)}" if (factor := getattr(unroll, "value", 0)) else "unroll"
    yield from (name for name in ("dataflow", "inline") if name in op.attributes)


def of_variable(name: str, type_: ir.Type) -> Iterator[str]:
    if streams.is_stream(type_):
        yield from [f"stream variable={name} depth={depth}" for depth in [streams.depth_of(type_)] if depth]
        return
    for dimension in range(type_.rank if partitions.is_partitioned(type_) else 0):
        bank, kind = type_.affine_map.results[dimension].maybe_downcast(), "complete"
        if isinstance(bank, ir.AffineModExpr | ir.AffineFloorDivExpr):
            size, is_cyclic = bank.rhs.maybe_downcast().value, isinstance(bank, ir.AffineModExpr)
            kind = f"cyclic factor={size}" if is_cyclic else f"block factor={-(-type_.shape[dimension] // size)}"
        if not isinstance(bank, ir.AffineConstantExpr):
            yield f"array_partition variable={name} {kind} dim={dimension + 1}"
    if isinstance(space := getattr(type_, "memory_space", None), ir.IntegerAttr):
        resource, ports = divmod(space.value, 16)
        if 0 < resource < len(_RESOURCES) and ports < len(_PORTS):
            kind = f" type={_PORTS[ports]}" if ports else ""
        yield f"bind_storage variable={name}{kind} impl={_RESOURCES[resource]}"
