"""LLVM packs the lanes of a vector bit to bit, but a buffer gives each i1 or i13 whole bytes.

Upstream loads and stores such a vector as it is. So the access is made one of the integers that the buffer really has.
"""

from hclopt.ir import sizes
from hclopt.ir.builder import Builder, integer
from hclopt.ir.inventory import Inventory
from hclopt.ir.retype import change_type, with_element
from hclopt.native.bindings import ir

_STORES = ("vector.store", "vector.transfer_write")
_ACCESSES = (
    *(*_STORES, "vector.load", "vector.transfer_read", "vector.maskedload", "vector.maskedstore"),
    *("vector.expandload", "vector.compressstore"),
)


def apply(inventory: Inventory) -> None:
    for op in inventory.all(*_ACCESSES):
        buffer = op.operands[_buffer_operand(op)].type
        if isinstance(buffer, ir.MemRefType) and isinstance(element := buffer.element_type, ir.IntegerType):
            stored = 8 * sizes.number_bytes(element.width)
            if stored != element.width:
                _widen(op, buffer, integer(stored))


def _buffer_operand(op: ir.Operation) -> int:
    return 1 if op.name in _STORES else 0


def _value_operand(op: ir.Operation, rank: int) -> int:
    """What is stored, or what stands in for the lanes that are not loaded."""
    if op.name in _STORES:
        return 0
    return rank + 1 if op.name == "vector.transfer_read" else len(op.operands) - 1


def _widen(op: ir.Operation, buffer: ir.MemRefType, wide: ir.Type) -> None:
    build, place, signless = Builder.before(op), _buffer_operand(op), integer(buffer.element_type.width)
    disguise = ir.MemRefType.get(buffer.shape, wide, buffer.layout, buffer.memory_space)
    op.operands[place] = build.cast(op.operands[place], disguise)
    if op.name != "vector.load":
        given = _value_operand(op, buffer.rank)
        value = build.cast(op.operands[given], with_element(op.operands[given].type, signless))
        op.operands[given] = build.value("arith.extui", [value], with_element(value.type, wide))
    if len(op.results):
        narrow, after = op.result.type, Builder.after(op)

        def truncate(loaded: ir.Value) -> ir.Value:
            return after.cast(after.value("arith.trunci", [loaded], with_element(narrow, signless)), narrow)

        change_type(op.result, with_element(narrow, wide), truncate)
