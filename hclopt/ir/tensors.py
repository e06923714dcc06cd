"""Builds tensor ops."""

from collections.abc import Callable, Sequence

from hclopt.ir.builder import Builder, segments
from hclopt.native.bindings import ir


def is_dense(type_: ir.Type) -> bool:
    """Whether this is a ranked tensor without an encoding, which bufferization can copy."""
    return isinstance(type_, ir.RankedTensorType) and type_.encoding is None


def copy(build: Builder, tensor: ir.Value) -> ir.Value:
    return build.value("bufferization.alloc_tensor", [tensor], tensor.type, **segments(0, 1, 0))


def extent(build: Builder, tensor: ir.Value, dimension: int) -> ir.Value:
    if not tensor.type.is_dynamic_dim(dimension):
        return build.index(tensor.type.shape[dimension])
    return build.value("tensor.dim", [tensor, build.index(dimension)], ir.IndexType.get())


def element(build: Builder, tensor: ir.Value, indices: Sequence[ir.Value]) -> ir.Value:
    return build.value("tensor.extract", [tensor, *indices], tensor.type.element_type)


def generate(
    build: Builder,
    type_: ir.Type,
    extents_from: Sequence[tuple[ir.Value, int]],
    compute: Callable[[Builder, list[ir.Value]], ir.Value],
) -> ir.Value:
    """A tensor of elements computed from their indices. Each extent is that of some dimension of some tensor."""
    extents = [extent(build, *source) for d, source in enumerate(extents_from) if type_.is_dynamic_dim(d)]
    op = build.op("tensor.generate", extents, [type_], regions=1)
    block = op.regions[0].blocks.append()
    indices = [block.add_argument(ir.IndexType.get(), build.location) for _ in range(type_.rank)]
    body = Builder.at_end(block, build.location)
    body.op("tensor.yield", [compute(body, indices)])
    return op.result
