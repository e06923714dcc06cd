"""Layout maps that split an array into banks. They mean nothing on a CPU, and accesses keep their logical indices.

MLIR's ordinary tiled layouts look the same, but do say where each element lies.
Only a program's origin tells the two apart.
"""

from collections.abc import Sequence

from hclopt.hcl import DIALECTS, dialect
from hclopt.ir import ops
from hclopt.ir.inventory import Inventory, find
from hclopt.native.bindings import ir

_KEEP_LAYOUTS = "hclopt.keep_layouts"


def is_partitioned(type_: ir.Type) -> bool:
    """Whether the layout has the form of a partition: all the bank numbers, then all the offsets within a bank."""
    if not isinstance(type_, ir.MemRefType) or not isinstance(type_.layout, ir.AffineMapAttr) or not type_.rank:
        return False
    results = [result.maybe_downcast() for result in type_.affine_map.results]
    return len(results) == 2 * type_.rank and all(
        _splits(ir.AffineDimExpr.get(d), results[d], results[type_.rank + d]) for d in range(type_.rank)
    )


def _splits(index: ir.AffineExpr, bank: ir.AffineExpr, offset: ir.AffineExpr) -> bool:
    if {type(bank), type(offset)} == {ir.AffineModExpr, ir.AffineFloorDivExpr}:
        is_constant = isinstance(bank.rhs.maybe_downcast(), ir.AffineConstantExpr)
        return bool(is_constant and bank.rhs == offset.rhs and bank.lhs == offset.lhs == index)
    zero = ir.AffineConstantExpr.get(0)
    return (bank, offset) in ((index, zero), (zero, index))


def without_partition(type_: ir.Type) -> ir.Type:
    return (
        ir.MemRefType.get(type_.shape, type_.element_type, None, type_.memory_space) if is_partitioned(type_) else type_
    )


def is_from_front_end(root: ir.Operation) -> bool:
    """Whether HeteroCL or Allo wrote this program. Allo applies its schedule at once, and may leave no op."""
    # Private functions do not count, because outlining gives letters to those of any program.
    public = filter(ops.is_public, find(root, ("func.func",)))
    return (
        any(name in function.attributes for function in public for name in ("itypes", "otypes"))
        or Inventory(root).has(*DIALECTS)
        or any("loop_name" in loop.attributes for loop in ops.walk(root, ("affine.for", "scf.for")))
    )


def settle(function: ir.Operation, signature: Sequence[ir.Type]) -> list[ir.Type]:
    """The types as a caller of `function` sees them. The choice is recorded, since passes may erase its grounds."""
    if any(map(is_partitioned, signature)) and not is_from_front_end(list(ops.ancestors(function))[-1]):
        function.attributes[_KEEP_LAYOUTS] = ir.UnitAttr.get()
        return list(signature)
    return list(map(without_partition, signature))


def can_be_dropped(root: ir.Operation) -> bool:
    """Whether the layouts that look like partitions are partitions."""
    if settled := [op for op in find(root, ("func.func",)) if _is_settled_with_partition(op)]:
        return not any(_KEEP_LAYOUTS in function.attributes for function in settled)
    return is_from_front_end(root)


def _is_settled_with_partition(function: ir.Operation) -> bool:
    type_ = ops.function_type(function)
    return dialect.KEEP_SIGNATURE in function.attributes and any(map(is_partitioned, (*type_.inputs, *type_.results)))
