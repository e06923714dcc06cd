"""StableHLO clamps a gather's start and drops an update that is out of range. What iree-opt writes does neither."""

from hclopt.ir import ops
from hclopt.ir.builder import Builder, integer
from hclopt.native.bindings import ir


def keep_in_range(root: ir.Operation) -> None:
    for read in ops.walk(root, ("tensor.extract",)):
        _clamp(read)
    for store in ops.walk(root, ("memref.store",)):
        if store.parent.operation.name == "scf.for" and any(map(_is_data, store.operands[2:])):
            _guard(store)


def _is_data(index: ir.Value) -> bool:
    """Whether it is, or adds, a number from an array."""
    maker = ops.defining_op(index)
    if maker is not None and maker.name == "arith.addi":
        return any(map(_is_data, maker.operands))
    return maker is not None and maker.name == "arith.index_cast"


def _clamp(read: ir.Operation) -> None:
    build = Builder.before(read)
    tensor, *indices = read.operands
    for dimension, index in enumerate(indices):
        if _is_data(index):
            if tensor.type.is_dynamic_dim(dimension):
                extent = build.value("tensor.dim", [tensor, build.index(dimension)], index.type)
                last = build.arith("subi", extent, build.index(1))
            else:
                last = build.index(max(tensor.type.shape[dimension] - 1, 0))
            read.operands[1 + dimension] = build.arith("minsi", build.arith("maxsi", index, build.index(0)), last)


def _guard(store: ir.Operation) -> None:
    """The update is the load of the old element, the store of the new one, and what lies between."""
    place = list(store.operands[1:])
    body = ops.ops_in(store.block)
    if body[-2] != store or len(body[-1].operands):
        return
    first = next(op for op in body if op == store or (op.name == "memref.load" and list(op.operands) == place))
    build = Builder.before(first)
    buffer, *indices = place
    inside = build.constant(1, integer(1))
    for dimension, index in enumerate(indices):
        inside = build.arith("andi", inside, build.compare("ult", index, build.extent(buffer, dimension)))
    guarded = build.when(inside)
    for op in body[body.index(first) : -1]:
        guarded.point.insert(op.detach_from_parent())
