"""MLIR's types, as far as a run needs them."""

import functools
from collections.abc import Sequence
from typing import Literal, NamedTuple

from hclopt.hcl import streams
from hclopt.hcl import types as hcl_types
from hclopt.interpreter.faults import Undefined, Unsupported
from hclopt.interpreter.kinds import FORMATS, INDEX, Complex, Integer, Kind, Real, Record
from hclopt.interpreter.values import Shape
from hclopt.native.bindings import ir

VSCALE = 2
DYNAMIC = -(1 << 63)

Extents = tuple[int | None, ...]
_real = functools.cache(Real)


class Type(NamedTuple):
    form: Literal["scalar", "vector", "tensor", "memref"]
    element: Kind
    extents: Extents | None = ()
    """None for an unknown rank. Those of a scalable vector are multiplied out."""
    cell: Shape = ()
    """The shape of an element, in a buffer of vectors."""
    strides: Extents | None = None
    """None where the elements lie row after row."""
    offset: int | None = 0
    map: ir.AffineMap | None = None
    """The layout, where it is spelt as a map other than the identity."""

    @property
    def shape(self) -> Shape:
        """Of a type that has no dynamic extent."""
        return self.shape_with(())

    def shape_with(self, dynamic: Sequence[int]) -> Shape:
        given = iter(dynamic)
        shape = tuple(int(next(given)) if extent is None else extent for extent in self.extents or ())
        if min(shape, default=0) < 0:
            raise Undefined(f"is given the extent {min(shape)}")
        return shape

    def admits(self, shape: Shape) -> bool:
        if self.extents is None:
            return True
        stated = (*self.extents, *self.cell)
        return len(stated) == len(shape) and all(a in (None, b) for a, b in zip(stated, shape, strict=True))

    def check_shape(self, shape: Shape) -> None:
        if self.extents is not None:
            check_extents(shape, self.extents, "gives the shape {} where its type says {}")


def spelt(extents: Sequence[int | None]) -> str:
    return f"[{', '.join('?' if extent is None else str(extent) for extent in extents)}]"


def check_extents(met: Sequence[int], wanted: Sequence[int | None], why: str = "is given the shapes {} and {}") -> None:
    if len(met) != len(wanted):
        raise Undefined(why.format(spelt(met), spelt(wanted)))
    for extent, other in zip(met, wanted, strict=True):
        if other is not None and extent != other:
            raise Undefined(why.format(spelt(met), spelt(wanted)), (extent, other))


def read(type_: ir.Type) -> Type:
    if not isinstance(type_, ir.ShapedType):
        return Type("scalar", _kind(type_))
    extents = _known(type_.shape) if type_.has_rank else None
    element = type_.element_type
    if isinstance(type_, ir.VectorType):
        scaled = zip(type_.shape, type_.scalable_dims, strict=True)
        return Type("vector", _kind(element), tuple(n * VSCALE if is_scalable else n for n, is_scalable in scaled))
    if isinstance(type_, ir.RankedTensorType | ir.UnrankedTensorType):
        if extents is not None and type_.encoding is not None and str(type_.encoding).startswith("#sparse_tensor"):
            raise Unsupported("has a sparse tensor")
        if isinstance(element, ir.VectorType):
            raise Unsupported("has a tensor of vectors")
        return Type("tensor", _kind(element), extents)
    if streams.axes(type_) is not None:
        raise Unsupported("has a stream")
    inner = read(element) if isinstance(element, ir.VectorType) else Type("scalar", _kind(element))
    buffer = Type("memref", inner.element, extents, inner.shape)
    if extents is None:
        return buffer
    if isinstance(type_.layout, ir.AffineMapAttr):
        if type_.affine_map == ir.AffineMap.get_identity(type_.rank):
            return buffer
        buffer = buffer._replace(map=type_.affine_map)
        # Any other map only says where the elements lie, which no op that takes such a buffer can tell.
        if len(type_.affine_map.results) != 1 or not _is_linear(type_.affine_map.results[0]):
            return buffer
    strides, offset = type_.get_strides_and_offset()
    return buffer._replace(strides=_known(strides), offset=None if offset == DYNAMIC else offset)


def _is_linear(expression: ir.AffineExpr) -> bool:
    if isinstance(expression, ir.AffineAddExpr | ir.AffineMulExpr):
        return _is_linear(expression.lhs) and _is_linear(expression.rhs)
    return isinstance(expression, ir.AffineDimExpr | ir.AffineSymbolExpr | ir.AffineConstantExpr)


def _known(numbers: Sequence[int]) -> Extents:
    return tuple(None if number == DYNAMIC else number for number in numbers)


def _kind(type_: ir.Type) -> Kind:
    if isinstance(type_, ir.IndexType):
        return INDEX
    name = str(type_)
    if isinstance(type_, ir.IntegerType):
        return Integer(type_.width, type_.is_unsigned, name)
    if name in FORMATS:
        return _real(name)
    if name in ("f80", "f128"):
        from hclopt.interpreter.wide_reals import WideReal

        return WideReal(name)
    if isinstance(type_, ir.ComplexType):
        part = _kind(type_.element_type)
        if not isinstance(part, Real) or part.width > 64:
            raise Unsupported(f"has the type {name}")
        return Complex(part)
    described = hcl_types.described(type_)
    if isinstance(described, hcl_types.Fixed):
        return Integer(described.width, not described.signed, str(described), described.fraction)
    if isinstance(described, hcl_types.Struct):
        return Record(str(described), [_kind(field) for field in described.fields])
    return Kind(name)
