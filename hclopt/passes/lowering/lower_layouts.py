from dataclasses import dataclass

from hclopt.ir import affine, layouts, ops
from hclopt.ir.accesses import access_of
from hclopt.ir.builder import Builder
from hclopt.ir.context import error_at
from hclopt.ir.retype import change_type, retype
from hclopt.native.bindings import ir
from hclopt.passes import Pass
from hclopt.support.diagnostics import Report

_ALLOCATIONS = ("memref.alloc", "memref.alloca")
_ACCESSES = ("memref.load", "memref.store", "memref.atomic_rmw")
_PASS_THROUGH = ("func.", "scf.", "cf.", "arith.select", "memref.dealloc")


@dataclass(frozen=True)
class LowerLayouts(Pass):
    """Give plain storage to buffers whose layout the LLVM conversion rejects. Runs after lower-affine.

    A layout map that is not strided moves into the accesses. Unlike normalize-memrefs, this leaves strided
    signatures alone.
    """

    def run(self, root: ir.Operation, report: Report) -> None:
        stored: dict[ir.Type, ir.Type | None] = {}

        def storage(value: ir.Value) -> ir.Type | None:
            type_ = value.type
            if type_ not in stored:
                stored[type_] = _storage(type_)
            return stored[type_]

        for op in ops.walk(root):
            if op.name in _ALLOCATIONS and storage(op.result) is None:
                _allocate_strided(op)
            elif op.name == "memref.global":
                _rearrange_global(op)
            elif any(storage(value) is not None for value in op.operands):
                _rewrite_user(op)
        retype(root, lambda type_: _storage(type_) or type_)


def _storage(type_: ir.Type) -> ir.Type | None:
    """The plain type that stands for one with a non-strided layout."""
    if not isinstance(type_, ir.MemRefType) or layouts.strides_and_offset(type_) is not None:
        return None
    shape = layouts.stored_shape(type_)
    return None if shape is None else ir.MemRefType.get(shape, type_.element_type, None, type_.memory_space)


def _rearrange_global(op: ir.Operation) -> None:
    """Puts each initial value where the layout says that its element lies."""
    type_, initial = op.attributes["type"].value, ops.attribute(op, "initial_value")
    if (storage := _storage(type_)) is None or isinstance(initial, ir.UnitAttr | None):
        return
    import numpy as np

    from hclopt.ir import constants

    if (values := constants.to_array(initial)) is None:
        raise error_at(op, f"cannot lay out the initial value of a {type_}", help="drop the layout")
    stored, indices = np.zeros(storage.shape, values.dtype), np.indices(type_.shape)
    places = affine.fold_map(type_.affine_map, affine.NUMBERS, list(indices))
    stored[tuple(np.broadcast_to(place, type_.shape) for place in places)] = values
    op.attributes["initial_value"] = constants.from_array(stored, type_.element_type)


def _rewrite_user(op: ir.Operation) -> None:
    build = Builder.before(op)
    if op.name in _ACCESSES:
        access = access_of(op)
        layout, indices = access.buffer.type.affine_map, access.subscripts
        moved = [
            build.value("affine.apply", indices, ir.IndexType.get(), map=ir.AffineMapAttr.get(layout.get_submap([n])))
            for n in range(len(layout.results))
        ]
        new = build.op(op.name, [*list(op.operands)[: access.slot + 1], *moved], op.results.types, **ops.attributes(op))
        ops.replace(op, list(new.results))
    elif op.name == "memref.dim":
        extent = build.index(0)
        for dimension, size in enumerate(op.operands[0].type.shape):
            asked = build.compare("eq", op.operands[1], build.index(dimension))
            extent = build.select(asked, build.index(size), extent)
        ops.replace(op, [extent])
    elif not op.name.startswith(_PASS_THROUGH):
        raise error_at(
            op,
            f"cannot lower '{op.name}' on a buffer whose layout is not strided",
            help="memref.copy it to a buffer without the layout first",
        )


def _allocate_strided(op: ir.Operation) -> None:
    """Only identity layouts can be allocated, so this allocates the span and views it."""
    type_ = op.result.type
    if layouts.has_identity_layout(type_) or len(op.operands) or (strided := layouts.strides_and_offset(type_)) is None:
        return
    strides, offset = [stride or 0 for stride in strided[0]], strided[1] or 0
    span = offset + 1 + sum(max(stride, 0) * max(n - 1, 0) for stride, n in zip(strides, type_.shape, strict=True))
    flat = ir.MemRefType.get([span], type_.element_type, None, type_.memory_space)

    def view(buffer: ir.Value) -> ir.Value:
        text = (
            f"%view = memref.reinterpret_cast %flat to offset: [{offset}], sizes: {type_.shape}, strides: {strides} "
            f": {flat} to {type_}"
        )
        return Builder.after(op).snippet(text, {"flat": buffer}, {"view": type_})[0]

    change_type(op.result, flat, view)
