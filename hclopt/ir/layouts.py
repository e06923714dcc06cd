"""Memref layouts: strides where there are any, and otherwise the arithmetic of the layout map."""

from hclopt.ir import affine
from hclopt.native.bindings import ir
from hclopt.native.capture import native_stderr


def has_identity_layout(type_: ir.MemRefType) -> bool:
    return bool(type_.layout == ir.AffineMapAttr.get(ir.AffineMap.get_identity(type_.rank)))


def strides_and_offset(type_: ir.MemRefType) -> tuple[list[int | None], int | None] | None:
    """None where the layout is not strided. A None inside stands for a dynamic value."""
    if not isinstance(type_.layout, ir.StridedLayoutAttr) and not has_identity_layout(type_):
        results = type_.affine_map.results
        if len(results) != 1 or not _is_linear(results[0]):
            return None
    try:
        with native_stderr():
            strides, offset = type_.get_strides_and_offset()
    except RuntimeError:
        return None
    dynamic = ir.ShapedType.get_dynamic_stride_or_offset()
    return [None if each == dynamic else each for each in strides], None if offset == dynamic else offset


def is_strided(type_: ir.Type) -> bool:
    return isinstance(type_, ir.MemRefType) and strides_and_offset(type_) is not None


def has_distinct_elements(type_: ir.MemRefType) -> bool:
    """A layout can give two indices one address, as a stride of zero does."""
    if has_identity_layout(type_):
        return True
    strided = strides_and_offset(type_)
    if strided is None or None in strided[0] or not type_.has_static_shape:
        return False
    reach = 0
    for stride, extent in sorted((abs(s or 0), n) for s, n in zip(strided[0], type_.shape, strict=True) if n > 1):
        if stride <= reach:
            return False
        reach += stride * (extent - 1)
    return True


def stored_shape(type_: ir.MemRefType) -> list[int] | None:
    """The box around everything that the layout map yields. None if that depends on run-time values or is negative."""
    if not type_.has_static_shape or type_.affine_map.n_symbols:
        return None
    ranges = [(0, max(extent - 1, 0)) for extent in type_.shape]
    bounds = affine.fold_map(type_.affine_map, affine.INTERVALS, ranges)
    return None if any(low < 0 for low, _ in bounds) else [high + 1 for _, high in bounds]


def _is_linear(expression: ir.AffineExpr) -> bool:
    expression = expression.maybe_downcast()
    if isinstance(expression, ir.AffineAddExpr | ir.AffineMulExpr):
        return _is_linear(expression.lhs) and _is_linear(expression.rhs)
    return isinstance(expression, ir.AffineConstantExpr | ir.AffineDimExpr | ir.AffineSymbolExpr)
