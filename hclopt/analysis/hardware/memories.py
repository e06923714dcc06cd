"""The arrays and streams that a design declares, and their names."""

from collections.abc import Sequence
from typing import Literal

from hclopt.analysis.hardware import arrays
from hclopt.analysis.hardware.arrays import Storage
from hclopt.analysis.hardware.model import Memory
from hclopt.analysis.hardware.views import View, shape_of
from hclopt.analysis.linear import number
from hclopt.analysis.touches import Touches
from hclopt.hcl import streams
from hclopt.ir import ops
from hclopt.native.bindings import ir


def name_of(value: ir.Value, touches: Touches, depth: int = 8) -> str:
    """The front ends name an argument only in the loads and stores that use it, which may be in a callee."""
    if (maker := ops.defining_op(value)) is not None and maker.name != "memref.get_global":
        return ops.string_attribute(maker, "name")
    uses = ops.uses(value) if ops.is_buffer(value.type) else []
    if said := next(filter(None, (ops.string_attribute(user, key) for user, _ in uses for key in ("from", "to"))), ""):
        return said
    callees = ((touches.callee(user), slot) for user, slot in uses if depth)
    inner = (ops.body(callee).arguments[slot] for callee, slot in callees if callee is not None and ops.blocks(callee))
    return next(filter(None, (name_of(argument, touches, depth - 1) for argument in inner)), "")


def declared(
    home: ir.Value | ir.Operation,
    type_: ir.Type,
    name: str,
    kind: Literal["port", "local", "global", "constant"],
    extents: Sequence[int] = (),
) -> View:
    """`extents` are those of the dynamic dimensions."""
    op = home if isinstance(home, ir.Operation) else ops.defining_op(home)
    op = home.owner.owner.operation if op is None else op
    if not streams.is_stream(type_):
        given = iter(extents)
        shape = tuple(
            n if n >= 0 else next(given, 1) for n in (type_.shape if isinstance(type_, ir.MemRefType) else ())
        )
        cuts = arrays.cuts_of_type(type_, shape)
        storage = Storage.asked_by(type_).nearest(is_written=kind != "global")
        return View.whole(Memory(name, home, op, type_, kind, shape, arrays.added_cuts(home) or cuts, storage))
    chosen = streams.selecting_dimensions(type_)
    shape = tuple(streams.created_shape(op) if op.name == "allo.stream_global" else (type_.shape[d] for d in chosen))
    memory = Memory(name, home, op, type_, kind, shape, is_stream=True, depth=streams.depth_of(type_))
    if streams.axes(type_) is None:
        return View(memory, tuple(map(number, shape)))
    return View(memory, shape_of(type_), lambda indices: [indices[d] for d in chosen])
