"""The banks that an array is split into, and the kind of memory that holds them."""

import math
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from hclopt.analysis.linear import Axis, Linear
from hclopt.hcl import partitions
from hclopt.ir import ops
from hclopt.native.bindings import ir

_BANKS = "hclopt.banks"
_RESOURCES = (None, "bram", "uram", "lutram", "srl")
_PORTS = (None, "ram_1p", "ram_2p", "ram_t2p", "ram_1wnr", "ram_s2p", "rom_1p", "rom_2p", "rom_np")


class Cut(NamedTuple):
    """How one dimension is split. A factor of 1 leaves it whole."""

    extent: int
    factor: int = 1
    kind: Literal["cyclic", "block"] = "cyclic"

    @property
    def is_complete(self) -> bool:
        return self.factor >= self.extent

    def banks(self, index: Linear) -> frozenset[int]:
        """Those that the index may fall into."""
        if self.factor == 1:
            return frozenset((0,))
        low, high = index.bounds or (0, self.extent - 1)
        low, high = max(low, 0), min(high, self.extent - 1)
        if self.kind == "block":
            size = -(-self.extent // self.factor)
            return frozenset(range(low // size, high // size + 1))
        spanned = range(low, min(high + 1, low + self.factor))
        return _residues(index, self.factor).intersection(each % self.factor for each in spanned)


Cuts = tuple[Cut, ...]


def _residues(index: Linear, modulus: int) -> frozenset[int]:
    residues = {index.constant % modulus}
    for term, factor in index.terms.items():
        period = modulus // math.gcd(factor, modulus)
        steps = range(min(term.extent, period) if isinstance(term, Axis) else period)
        residues = {(residue + factor * step) % modulus for residue in residues for step in steps}
    return frozenset(residues)


def whole(shape: Sequence[int]) -> Cuts:
    return tuple(map(Cut, shape))


def refinements(cut: Cut) -> Iterator[Cut]:
    """The cut itself, and those that split its banks further, by rising number of banks. Blocks are all alike."""
    yield cut
    for factor in range(2 * cut.factor, cut.extent, cut.factor):
        if cut.factor == 1 or cut.kind == "cyclic":
            yield Cut(cut.extent, factor)
        if cut.extent % factor == 0 and (cut.factor == 1 or cut.kind == "block"):
            yield Cut(cut.extent, factor, "block")
    yield Cut(cut.extent, cut.extent)


def bank_count(cuts: Cuts) -> int:
    return math.prod(cut.factor for cut in cuts)


def cuts_of_type(type_: ir.Type, shape: Sequence[int]) -> Cuts:
    if not partitions.is_partitioned(type_):
        return whole(shape)
    banks = (result.maybe_downcast() for result in type_.affine_map.results)
    return tuple(_cut(extent, bank) for extent, bank in zip(shape, banks, strict=False))


def _cut(extent: int, bank: ir.AffineExpr) -> Cut:
    if isinstance(bank, ir.AffineModExpr):
        return Cut(extent, min(bank.rhs.maybe_downcast().value, extent))
    if isinstance(bank, ir.AffineFloorDivExpr):
        return Cut(extent, -(-extent // bank.rhs.maybe_downcast().value), "block")
    return Cut(extent, 1 if isinstance(bank, ir.AffineConstantExpr) else extent)


def added_cuts(home: ir.Value | ir.Operation) -> Cuts | None:
    """What `add_cuts` has put on an allocation, an argument or a global. It replaces the cuts of the type."""
    numbers = ops.attribute(*_place_of_cuts(home))
    if not isinstance(numbers, ir.DenseI64ArrayAttr):
        return None
    pairs = zip(list(numbers)[::2], list(numbers)[1::2], strict=False)
    return tuple(Cut(extent, abs(factor), "block" if factor < 0 else "cyclic") for extent, factor in pairs)


def add_cuts(home: ir.Value | ir.Operation, cuts: Cuts) -> None:
    """An attribute, since a type with a partition's layout can have no views."""
    pairs = ((cut.extent, -cut.factor if cut.kind == "block" else cut.factor) for cut in cuts)
    op, name = _place_of_cuts(home)
    op.attributes[name] = ir.DenseI64ArrayAttr.get([number for pair in pairs for number in pair])


def _place_of_cuts(home: ir.Value | ir.Operation) -> tuple[ir.Operation, str]:
    if isinstance(home, ir.Operation):
        return home, _BANKS
    if (maker := ops.defining_op(home)) is None:
        return home.owner.owner.operation, f"{_BANKS}{ir.BlockArgument(home).arg_number}"
    return maker, f"{_BANKS}{ir.OpResult(home).result_number}"


class Storage(NamedTuple):
    """In the words of `bind_storage`. None leaves the choice to Vitis."""

    ports: str | None = None
    resource: str | None = None

    @staticmethod
    def asked_by(type_: ir.Type) -> "Storage":
        """The memory space is `16 * resource + ports`, as Allo numbers them."""
        if not isinstance(space := getattr(type_, "memory_space", None), ir.IntegerAttr):
            return Storage()
        resource, ports = divmod(space.value, 16)
        is_known = 0 <= resource < len(_RESOURCES) and ports < len(_PORTS)
        return Storage(_PORTS[ports], _RESOURCES[resource]) if is_known else Storage()

    def nearest(self, is_written: bool) -> "Storage":
        """The nearest pair that Vitis has for an array."""
        if self == Storage():
            return self
        ports, resource = self.ports or "ram_2p", "lutram" if self.resource == "srl" else self.resource
        if is_written or resource == "uram":
            ports = {"rom_1p": "ram_1p", "rom_2p": "ram_2p", "rom_np": "ram_1wnr"}.get(ports, ports)
        return Storage(ports, "bram" if (ports, resource) == ("ram_t2p", "lutram") else resource)
