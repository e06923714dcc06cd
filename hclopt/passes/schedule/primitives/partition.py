"""Splits an array into banks. That is a layout map in its type; accesses keep their indices."""

from hclopt.hcl import dialect, streams
from hclopt.hcl.partitions import is_partitioned
from hclopt.ir import accesses, layouts
from hclopt.native.bindings import ir
from hclopt.passes.schedule.indices import constant, floor_div
from hclopt.passes.schedule.retyping import Aliases
from hclopt.passes.schedule.step import Step

_BY_LOGICAL_INDEX = {
    *accesses.ELEMENTWISE,
    *streams.SHIELDED,
    *dialect.named("print_memref", "transform_layout"),
    *("memref.copy", "memref.dim"),
}


def apply(step: Step) -> None:
    buffer, dimension = step.buffer(), step.number("dim")
    old, rank = buffer.type, buffer.type.rank
    if not 0 <= dimension <= rank:
        raise step.refusal(f"{old} has no dimension {dimension}", "dimensions count from 1, and 0 means all")
    if not (is_partitioned(old) or layouts.has_identity_layout(old)):
        raise step.refusal(f"{old} has a layout that is no partition")
    if not rank:
        return
    whole = [*[constant(0)] * rank, *map(ir.AffineDimExpr.get, range(rank))]
    results = list(old.affine_map.results) if is_partitioned(old) else list(whole)
    chosen = [dimension - 1] if dimension else range(rank)
    for d in chosen:
        bank, offset = _bank_and_offset(step, old, d)
        if results[d] not in (whole[d], bank):
            step.warn(f"dimension {d + 1} is partitioned already; this replaces that")
        results[d], results[rank + d] = bank, offset
    aliases = Aliases(step, buffer)
    aliases.require_users(_BY_LOGICAL_INDEX, lambda user: user.name.startswith("linalg."))
    layout = ir.AffineMapAttr.get(ir.AffineMap.get(rank, 0, results))
    aliases.set_type(ir.MemRefType.get(old.shape, old.element_type, layout, old.memory_space))


def _bank_and_offset(step: Step, type_: ir.MemRefType, dimension: int) -> tuple[ir.AffineExpr, ir.AffineExpr]:
    kind, index = dialect.ENUMERATIONS["partition"][1][step.number("partition_kind")], ir.AffineDimExpr.get(dimension)
    if kind == "CompletePartition":
        return index, constant(0)
    factor = step.factor()
    if kind == "CyclicPartition":
        return index % factor, floor_div(index, factor)
    if type_.is_dynamic_dim(dimension):
        raise step.refusal(f"dimension {dimension + 1} of {type_} needs a static extent to be cut into blocks")
    block = max(1, -(-type_.shape[dimension] // factor))
    return floor_div(index, block), index % block
