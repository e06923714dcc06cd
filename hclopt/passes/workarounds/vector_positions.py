"""Upstream lowers vector.extract and vector.insert at a computed position only in the last dimension."""

from collections.abc import Sequence
from typing import TypeAlias

from hclopt.ir import ops
from hclopt.ir.builder import Builder
from hclopt.ir.inventory import Inventory
from hclopt.native.bindings import ir

Position: TypeAlias = int | ir.Value


def apply(inventory: Inventory) -> None:
    for op in ops.walk(inventory.root, ("vector.extract", "vector.insert")):
        is_insertion = op.name == "vector.insert"
        vector, *computed = list(op.operands)[is_insertion:]
        positions = [
            computed.pop(0) if each == ir.ShapedType.get_dynamic_size() else each
            for each in op.attributes["static_position"]
        ]
        if all(isinstance(each, int) for each in positions[: vector.type.rank - 1]):
            continue
        build = Builder.before(op)
        if is_insertion:
            vector = _with_part(build, vector, positions, op.operands[0])
        else:
            for position in positions:
                vector = _part(build, vector, position)
        ops.replace(op, [vector])


def _part(build: Builder, vector: ir.Value, position: Position) -> ir.Value:
    type_ = vector.type
    if type_.rank == 1:
        return _at(build, "vector.extract", [vector], position, type_.element_type)
    row_type = ir.VectorType.get(type_.shape[1:], type_.element_type, scalable=type_.scalable_dims[1:])
    if isinstance(position, int):
        return _at(build, "vector.extract", [vector], position, row_type)
    row = _part(build, vector, 0)
    for number in range(1, type_.shape[0]):
        row = build.select(build.compare("eq", position, build.index(number)), _part(build, vector, number), row)
    return row


def _with_part(build: Builder, vector: ir.Value, positions: Sequence[Position], part: ir.Value) -> ir.Value:
    position, *inner = positions
    if inner:
        part = _with_part(build, _part(build, vector, position), inner, part)
    if isinstance(position, int) or vector.type.rank == 1:
        return _at(build, "vector.insert", [part, vector], position, vector.type)
    for number in range(vector.type.shape[0]):
        row = build.select(build.compare("eq", position, build.index(number)), part, _part(build, vector, number))
        vector = _with_part(build, vector, [number], row)
    return vector


def _at(build: Builder, name: str, operands: list[ir.Value], position: Position, type_: ir.Type) -> ir.Value:
    if not isinstance(position, int):
        operands, position = [*operands, position], ir.ShapedType.get_dynamic_size()
    return build.value(name, operands, type_, static_position=ir.DenseI64ArrayAttr.get([position]))
