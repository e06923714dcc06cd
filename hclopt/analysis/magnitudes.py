"""How large an integer can be, as far as its making shows."""

from hclopt.ir import ops, sizes
from hclopt.native.bindings import ir

# From a start below the first, steps below the second would take years to reach the end of 64 bits.
FAR_FROM_THE_END, SMALL_STEP = 1 << 62, 1 << 10
# No address space holds more elements.
LARGEST_EXTENT = 1 << 47
_WIDENING = ("arith.index_cast", "arith.extsi", "index.casts")
_UNSIGNED_WIDENING = ("arith.index_castui", "arith.extui", "index.castu")
_MOST_DEPTH = 6


def is_below(value: ir.Value, limit: int) -> bool:
    """Whether it is sure to be from `-limit` up to, and without, `limit`."""
    return largest(value) < limit


def largest(value: ir.Value) -> int:
    return _most(value, _MOST_DEPTH)


def _most(value: ir.Value, depth: int) -> int:
    by_type = 1 << sizes.bits(value.type) - 1
    maker = ops.defining_op(value)
    if not depth or by_type > 1 << 63:
        return by_type
    if maker is None:
        loop = value.owner.owner.operation
        is_counter = loop.name == "scf.for" and value.arg_number == 0 and "unsignedCmp" not in loop.attributes
        return max(_most(bound, depth - 1) for bound in list(loop.operands)[:2]) if is_counter else by_type
    if maker.name == "arith.constant":
        return abs(int(maker.attributes["value"].value))
    if maker.name in ("memref.dim", "tensor.dim"):
        return LARGEST_EXTENT
    if maker.name in _WIDENING:
        return min(by_type, _most(maker.operands[0], depth - 1))
    if maker.name in _UNSIGNED_WIDENING:
        return min(by_type, 1 << sizes.bits(maker.operands[0].type))
    if maker.name in ("arith.addi", "arith.subi", "arith.minsi", "arith.maxsi"):
        return min(by_type, sum(_most(operand, depth - 1) for operand in maker.operands))
    return by_type
