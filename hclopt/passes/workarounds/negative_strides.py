"""memref.load and memref.store are converted to an address with `nuw`, which is false under a negative stride."""

from hclopt.ir import addresses, effects, layouts, ops
from hclopt.ir.accesses import access_of
from hclopt.ir.builder import Builder
from hclopt.ir.inventory import Inventory
from hclopt.native.bindings import ir


def apply(inventory: Inventory) -> None:
    runs_backwards: dict[ir.Value, bool] = {}
    for op in ops.walk(inventory.root, ("memref.load", "memref.store")):
        access = access_of(op)
        buffer, indices = access.buffer, access.subscripts
        if buffer not in runs_backwards:
            runs_backwards[buffer] = layouts.is_strided(buffer.type) and _may_run_backwards(buffer)
        if indices and runs_backwards[buffer]:
            # The access of a view of one element needs no arithmetic.
            parts = addresses.metadata(build := Builder.before(op), buffer)
            cell = addresses.cell_at(build, parts.base, addresses.offset_of(build, parts, indices))
            ops.with_operands(op, [*list(op.operands)[: access.slot], cell])


def _may_run_backwards(buffer: ir.Value) -> bool:
    if isinstance(type_ := buffer.type, ir.MemRefType):
        strides, _ = layouts.strides_and_offset(type_) or ([None], None)
        if None not in strides or layouts.has_identity_layout(type_):
            return any(stride is not None and stride < 0 for stride in strides)
    view = ops.defining_op(buffer)
    if view is None or view.name not in effects.VIEWS or view.name == "memref.reinterpret_cast":
        return True
    # A step that is not static is the lowest integer.
    has_negative_step = view.name == "memref.subview" and any(step < 0 for step in view.attributes["static_strides"])
    return has_negative_step or _may_run_backwards(view.operands[0])
