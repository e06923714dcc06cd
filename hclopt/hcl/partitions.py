"""Layout maps that split an array into banks. They mean nothing on a CPU, and accesses keep their logical indices."""

from hclopt.native.bindings import ir


def is_partitioned(type_: ir.Type) -> bool:
    """A partition map has all the bank numbers, then all the offsets within a bank."""
    if not isinstance(type_, ir.MemRefType) or not isinstance(type_.layout, ir.AffineMapAttr) or not type_.rank:
        return False
    results = [str(result) for result in type_.affine_map.results]
    return len(results) == 2 * type_.rank and all(
        _splits(f"d{d}", results[d], results[type_.rank + d]) for d in range(type_.rank)
    )


def _splits(index: str, bank: str, offset: str) -> bool:
    factor = bank.rpartition(" ")[2]
    cyclic_or_block = {f"{index} mod {factor}", f"{index} floordiv {factor}"} if factor.isdigit() else None
    return {bank, offset} in ({index, "0"}, cyclic_or_block)


def without_partition(type_: ir.Type) -> ir.Type:
    return (
        ir.MemRefType.get(type_.shape, type_.element_type, None, type_.memory_space) if is_partitioned(type_) else type_
    )
