from dataclasses import dataclass

from hclopt.ir import ops, tensors
from hclopt.ir.builder import Builder
from hclopt.native.bindings import ir
from hclopt.passes import Pass
from hclopt.support.diagnostics import Report


@dataclass(frozen=True)
class DecomposeGather(Pass):
    """Expand tensor.gather and tensor.scatter, which no upstream pass lowers, into loops over their elements."""

    def run(self, root: ir.Operation, report: Report) -> None:
        for op in ops.walk(root, ("tensor.gather", "tensor.scatter")):
            ops.replace(op, [_gather(op) if op.name == "tensor.gather" else _scatter(op)])


def _gather(op: ir.Operation) -> ir.Value:
    table, coordinates = op.operands
    build, picked, dimensions = Builder.before(op), op.result.type, list(op.attributes["gather_dims"])
    batch = coordinates.type.rank - 1
    sources = [(coordinates, d) for d in range(batch)]
    sources += [(table, d) for d in _spanned(table.type, dimensions, picked.rank - batch)]

    def fetch(body: Builder, indices: list[ir.Value]) -> ir.Value:
        return tensors.element(body, table, _place_in_table(body, table.type, coordinates, dimensions, indices))

    return tensors.generate(build, picked, sources, fetch)


def _scatter(op: ir.Operation) -> ir.Value:
    source, table, coordinates = op.operands
    dimensions = list(op.attributes["scatter_dims"])

    def nest(build: Builder, updated: ir.Value, indices: list[ir.Value]) -> ir.Value:
        if len(indices) == source.type.rank:
            element = tensors.element(build, source, indices)
            place = _place_in_table(build, table.type, coordinates, dimensions, indices)
            return build.value("tensor.insert", [element, updated, *place], table.type)
        bounds = [build.index(0), tensors.extent(build, source, len(indices)), build.index(1)]
        loop = build.op("scf.for", [*bounds, updated], [table.type], regions=1)
        block = loop.regions[0].blocks.append()
        index, carried = (block.add_argument(type_, op.location) for type_ in (ir.IndexType.get(), table.type))
        body = Builder.at_end(block, op.location)
        body.op("scf.yield", [nest(body, carried, [*indices, index])])
        return loop.result

    return nest(Builder.before(op), table, [])


def _spanned(table: ir.Type, indexed: list[int], rank: int) -> list[int]:
    """The table's dimensions in a slice of this rank, which has the indexed ones with extent 1 or not at all."""
    return [d for d in range(table.rank) if rank == table.rank or d not in indexed]


def _place_in_table(
    build: Builder, table: ir.Type, coordinates: ir.Value, indexed: list[int], indices: list[ir.Value]
) -> list[ir.Value]:
    """`indices` choose first a row of `coordinates`, and then an element of the slice that the row names."""
    batch, integer = coordinates.type.rank - 1, coordinates.type.element_type
    place = dict(zip(_spanned(table, indexed, len(indices) - batch), indices[batch:], strict=True))
    for column, d in enumerate(indexed):
        place[d] = tensors.element(build, coordinates, [*indices[:batch], build.index(column)])
        if not isinstance(integer, ir.IndexType):
            place[d] = build.value("arith.index_cast", [place[d]], ir.IndexType.get())
    return [place[d] for d in range(table.rank)]
