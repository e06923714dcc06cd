"""LLVM packs the lanes of a vector bit to bit, but a buffer gives each i1 or i13 whole bytes.

Upstream loads and stores such a vector as it is. So the access is made one of the integers that the buffer really has.
"""

from hclopt.ir import ops
from hclopt.ir.builder import Builder, integer
from hclopt.ir.inventory import Inventory
from hclopt.ir.retype import with_element
from hclopt.native.bindings import ir

_STORES = ("vector.store", "vector.transfer_write")
_ACCESSES = (
    *(*_STORES, "vector.load", "vector.transfer_read", "vector.maskedload", "vector.maskedstore"),
    *("vector.expandload", "vector.compressstore"),
)


def apply(found: Inventory) -> None:
    for op in found.all(*_ACCESSES):
        buffer = op.operands[op.name in _STORES].type
        if isinstance(buffer, ir.MemRefType) and isinstance(element := buffer.element_type, ir.IntegerType):
            # As LLVM lays integers out: a power of two, and beyond 128 bits a multiple of that.
            stored = (
                max(8, 1 << (element.width - 1).bit_length())
                if element.width <= 128
                else -(-element.width // 128) * 128
            )
            if stored != element.width:
                _widen(op, buffer, integer(stored))


def _widen(op: ir.Operation, buffer: ir.MemRefType, wide: ir.Type) -> None:
    build, place, signless = Builder.before(op), int(op.name in _STORES), integer(buffer.element_type.width)
    disguise = ir.MemRefType.get(buffer.shape, wide, buffer.layout, buffer.memory_space)
    op.operands[place] = build.cast(op.operands[place], disguise)
    if op.name != "vector.load":
        # What is stored, or what stands in for the lanes that are not loaded.
        given = (
            0 if op.name in _STORES else buffer.rank + 1 if op.name == "vector.transfer_read" else len(op.operands) - 1
        )
        value = build.cast(op.operands[given], with_element(op.operands[given].type, signless))
        op.operands[given] = build.value("arith.extui", [value], with_element(value.type, wide))
    for result in op.results:
        narrow, users, build = result.type, ops.uses(result), Builder.after(op)
        result.set_type(with_element(narrow, wide))
        loaded = build.cast(build.value("arith.trunci", [result], with_element(narrow, signless)), narrow)
        for user, number in users:
            user.operands[number] = loaded
