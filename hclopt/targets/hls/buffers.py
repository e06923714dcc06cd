"""Arrays, and views of them. A view has no C++ form: each access works out its place in the array."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Literal, NamedTuple

from hclopt.analysis.hardware.arrays import Cuts, Storage
from hclopt.analysis.hardware.views import kept_dimensions
from hclopt.analysis.linear import row_major
from hclopt.ir import layouts
from hclopt.native.bindings import ir
from hclopt.targets.hls import expressions as cpp
from hclopt.targets.hls.cpp_types import LONG, Type, Unsupported, extents
from hclopt.targets.hls.expressions import Expression, integer


class Array(NamedTuple):
    name: str
    element: Type
    shape: tuple[int, ...]
    is_constant: bool = False
    cuts: Cuts = ()
    storage: Storage = Storage()

    @property
    def is_pointer(self) -> bool:
        """The top function takes a buffer of no dimensions so, and its name is then `*name`."""
        return self.name.startswith("*")

    def declaration(self, as_parameter: bool = False) -> str:
        qualifier = "const " if self.is_constant else ""
        reference = "&" if as_parameter and not self.shape and not self.is_pointer else ""
        return f"{qualifier}{self.element} {reference}{self.name}{extents(self.shape)}"


class Step(NamedTuple):
    """Maps a view's indices to those of what it is a view of."""

    kind: Literal["slice", "flat", "pick"]
    dimensions: tuple[int, ...]
    """The dimensions that a slice keeps, the shape of flat's source, or where each index of a pick comes from."""
    offsets: tuple[Expression, ...] = ()
    strides: tuple[Expression, ...] = ()

    def apply(self, indices: Sequence[Expression]) -> list[Expression]:
        if self.kind == "pick":
            return [indices[dimension] for dimension in self.dimensions]
        if self.kind == "slice":
            own = dict(zip(self.dimensions, indices, strict=True))
            pairs = enumerate(zip(self.offsets, self.strides, strict=True))
            return [_plus_times(offset, own.get(d, integer(0)), stride) for d, (offset, stride) in pairs]
        flat = self.offsets[0]
        for index, stride in zip(indices, self.strides, strict=True):
            flat = _plus_times(flat, index, stride)
        parts = [cpp.divide(flat, integer(stride), 64, True, "/") for stride in row_major(self.dimensions)]
        return [
            cpp.divide(p, integer(n), 64, True, "%") if p.high >= n else p
            for p, n in zip(parts, self.dimensions, strict=True)
        ]


class ArrayView(NamedTuple):
    array: Array
    shape: tuple[Expression, ...]
    steps: tuple[Step, ...] = ()

    @staticmethod
    def whole(array: Array) -> ArrayView:
        return ArrayView(array, tuple(map(integer, array.shape)))

    @property
    def static_shape(self) -> tuple[int, ...]:
        if any(extent.constant is None for extent in self.shape):
            raise Unsupported("its size is not known when compiling")
        return tuple(extent.low for extent in self.shape)

    def at(self, indices: Sequence[Expression]) -> Expression:
        for step in reversed(self.steps):
            indices = step.apply(indices)
        subscripts = "".join(f"[{subscript(index)}]" for index in indices)
        level = cpp.UNARY if self.array.is_pointer else cpp.ATOM
        return cpp.any_of(self.array.name + subscripts, self.array.element, level)

    @property
    def variables(self) -> list[Expression]:
        """What a callee has to be told of a view, in the order of `with_variables`."""
        parts = [*(part for step in self.steps for part in (*step.offsets, *step.strides)), *self.shape]
        return [subscript(part) for part in parts if part.constant is None]

    def with_variables(self, change: Callable[[Expression], Expression]) -> ArrayView:
        def each(values: Sequence[Expression]) -> tuple[Expression, ...]:
            return tuple(integer(value.low) if value.constant is not None else change(value) for value in values)

        steps = tuple(step._replace(offsets=each(step.offsets), strides=each(step.strides)) for step in self.steps)
        return ArrayView(self.array, each(self.shape), steps)


def subscript(index: Expression) -> Expression:
    index = cpp.exactly(index, 64, True)
    return cpp.cast(index, LONG) if index.int_type.is_ap else index


def _plus_times(offset: Expression, index: Expression, stride: Expression) -> Expression:
    return cpp.arithmetic(offset, "+", cpp.arithmetic(index, "*", stride, 64), 64)


def view(op: ir.Operation, source: ArrayView, operands: Iterator[Expression]) -> ArrayView:
    """`operands` are those after the source."""
    name, type_ = op.name.removeprefix("memref."), op.result.type
    if name in ("cast", "assume_alignment", "memory_space_cast"):
        return source
    if name == "transpose":
        order = [ir.AffineDimExpr(result).position for result in op.attributes["permutation"].value.results]
        step = Step("pick", tuple(map(order.index, range(len(order)))))
        return ArrayView(source.array, tuple(source.shape[d] for d in order), (*source.steps, step))
    if name in ("subview", "reinterpret_cast"):
        dynamic = ir.ShapedType.get_dynamic_size()
        static = [list(op.attributes[f"static_{part}"]) for part in ("offsets", "sizes", "strides")]
        offsets, sizes, strides = (
            tuple(next(operands) if n == dynamic else integer(n) for n in part) for part in static
        )
        if name == "subview":
            kept = kept_dimensions(op, static[1])
            return ArrayView(
                source.array, tuple(sizes[d] for d in kept), (*source.steps, Step("slice", kept, offsets, strides))
            )
        if source.steps or not layouts.has_identity_layout(op.operands[0].type):
            raise Unsupported("it reinterprets a view")
        return ArrayView(source.array, sizes, (Step("flat", source.array.shape, offsets, strides),))
    if name == "view" or not isinstance(type_, ir.MemRefType) or not type_.has_static_shape:
        raise Unsupported("it changes the type of the elements, or its size is not known when compiling")
    step = Step("flat", source.static_shape, (integer(0),), tuple(map(integer, row_major(type_.shape))))
    return ArrayView(source.array, tuple(map(integer, type_.shape)), (*source.steps, step))
