"""Bufferizing a tensor.concat whose last piece is empty makes a subview that starts out of range."""

from hclopt.ir import ops
from hclopt.ir.builder import Builder
from hclopt.ir.inventory import Inventory


def apply(inventory: Inventory) -> None:
    for op in inventory.all("tensor.concat"):
        dimension = op.attributes["dim"].value
        pieces = [piece for piece in op.operands if piece.type.shape[dimension] != 0] or [op.operands[0]]
        if len(pieces) == 1:
            ops.replace(op, [Builder.before(op).value("tensor.cast", pieces, op.result.type)])
        elif len(pieces) < len(op.operands):
            ops.with_operands(op, pieces)
