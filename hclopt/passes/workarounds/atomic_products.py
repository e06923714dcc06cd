"""LLVM has no atomic product, and upstream leaves a memref.atomic_rmw that multiplies as it is."""

from hclopt.ir import ops, sizes
from hclopt.ir.builder import ATOMIC_KINDS, Builder, integer
from hclopt.ir.inventory import Inventory
from hclopt.native.bindings import ir


def apply(inventory: Inventory) -> None:
    for op in inventory.all("memref.atomic_rmw"):
        if (kind := ATOMIC_KINDS[op.attributes["kind"].value]) in ("mulf", "muli"):
            ops.replace(op, [_exchange(Builder.before(op), op, kind)])


def _exchange(build: Builder, op: ir.Operation, kind: str) -> ir.Value:
    """Only integers can be compared and exchanged."""
    factor, buffer, *index = op.operands
    word = integer(sizes.bits(factor.type)) if kind == "mulf" else factor.type
    words = build.cast(buffer, ir.MemRefType.get(buffer.type.shape, word, buffer.type.layout, buffer.type.memory_space))

    def as_type(build: Builder, value: ir.Value, type_: ir.Type) -> ir.Value:
        return value if value.type == type_ else build.value("arith.bitcast", [value], type_)

    loop = build.op("memref.generic_atomic_rmw", [words, *index], [word], regions=1)
    block = loop.regions[0].blocks.append()
    old, body = block.add_argument(word, op.location), Builder.at_end(block, op.location)
    body.op("memref.atomic_yield", [as_type(body, body.arith(kind, as_type(body, old, factor.type), factor), word)])
    return as_type(build, loop.result, factor.type)
