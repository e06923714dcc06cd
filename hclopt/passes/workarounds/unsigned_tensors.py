"""Nothing bufferizes tensor.bitcast, nor the casts between `ui8` and `i8` tensors that TOSA's conversion leaves."""

from hclopt.ir import ops, tensors
from hclopt.ir.builder import CAST, Builder, integer
from hclopt.ir.inventory import Inventory
from hclopt.native.bindings import ir


def apply(inventory: Inventory) -> None:
    for op in ops.walk(inventory.root, (CAST, "tensor.bitcast")):
        if len(op.operands) == len(op.results) == 1 and _keeps_bits(op.name, op.operands[0].type, op.result.type):
            _expand(op)


def _keeps_bits(name: str, source: ir.Type, result: ir.Type) -> bool:
    if not (tensors.is_dense(source) and tensors.is_dense(result) and source.shape == result.shape):
        return False
    elements = (source.element_type, result.element_type)
    are_integers = all(isinstance(each, ir.IntegerType) for each in elements)
    return name != CAST or (are_integers and elements[0].width == elements[1].width)


def _expand(op: ir.Operation) -> None:
    source, type_ = op.operands[0], op.result.type

    def signless(element: ir.Type) -> ir.Type:
        return integer(element.width) if isinstance(element, ir.IntegerType) else element

    def compute(build: Builder, indices: list[ir.Value]) -> ir.Value:
        bits = build.cast(tensors.element(build, source, indices), signless(source.type.element_type))
        return build.cast(build.value("arith.bitcast", [bits], signless(type_.element_type)), type_.element_type)

    ops.replace(op, [tensors.generate(Builder.before(op), type_, [(source, d) for d in range(type_.rank)], compute)])
