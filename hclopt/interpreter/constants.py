"""The values that attributes hold."""

import math

import numpy as np

from hclopt.interpreter import bits, types
from hclopt.interpreter.faults import Unsupported
from hclopt.interpreter.kinds import Integer, Kind
from hclopt.interpreter.values import TRUE, Lanes, Shape, Value
from hclopt.ir import ops, weights
from hclopt.native import dense_data
from hclopt.native.bindings import ir


def scalar(attribute: ir.Attribute) -> Value:
    if isinstance(attribute, ir.BoolAttr):
        return TRUE if attribute.value else 0
    kind = types.read(attribute.type).element
    if kind.width > 64:  # Asking the attribute would abort, or round.
        splat = ir.DenseElementsAttr.get_splat(ir.RankedTensorType.get([], attribute.type), attribute)
        return bits.decoded(dense_data.of_attribute(splat, _size(kind), 1), kind, _size(kind)).scalar(0)
    return kind.wrap(attribute.value) if isinstance(kind, Integer) else attribute.value


def lanes(op: ir.Operation, name: str, kind: Kind, shape: Shape) -> Lanes:
    attribute, size, count = ops.attribute(op, name), _size(kind), math.prod(shape)
    if attribute is ops.UNREADABLE and kind.width:
        flat = bits.decoded(dense_data.of_op(op, name, size, count), kind, size)
    elif isinstance(attribute, ir.DenseElementsAttr) and kind.width == 1:
        packed = np.frombuffer(dense_data.of_attribute(attribute, 1, (count + 7) // 8), np.uint8)
        flat = Lanes(
            np.unpackbits(packed, bitorder="little")[: 1 if attribute.is_splat else count].astype(np.int64) * TRUE
        )
    elif isinstance(attribute, ir.DenseElementsAttr) and kind.width:
        flat = bits.decoded(dense_data.of_attribute(attribute, size, count), kind, size)
    elif weights.is_resource(attribute) and len(blob := weights.blob(attribute)) == size * count:
        flat = bits.decoded(bytes(blob), kind, size)
    else:
        raise Unsupported("has a constant that is sparse, elided or not made of numbers")
    if flat.values.size == count:
        return flat.reshape(shape)
    return flat.part(0).broadcast(shape)


def _size(kind: Kind) -> int:
    return (kind.width + 7) // 8
