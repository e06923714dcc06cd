"""The ops that touch one place in a buffer, and which of their operands is what."""

from typing import NamedTuple

from hclopt.ir import affine
from hclopt.ir.builder import Builder
from hclopt.ir.effects import LOADS, STORES
from hclopt.native.bindings import ir

ELEMENTWISE = ("affine.load", "memref.load", "affine.store", "memref.store")
"""The loads and stores of one element."""
AFFINE = ("affine.load", "affine.store", "affine.vector_load", "affine.vector_store")
AFFINE_ELEMENTWISE = ("affine.load", "affine.store")

BUFFER_OPERAND = {
    **dict.fromkeys((*LOADS, "fifo.affine.load", "fifo.memref.load", "memref.generic_atomic_rmw"), 0),
    **dict.fromkeys((*STORES, "fifo.affine.store", "fifo.memref.store", "memref.atomic_rmw"), 1),
}
"""The value that is stored comes before the buffer, and the subscripts come after it.

A `fifo.` op is what `hcl/streams.py` makes of an access to a stream.
"""


class Operands(NamedTuple):
    op: ir.Operation
    slot: int
    """The number of the operand that is the buffer."""

    @property
    def buffer(self) -> ir.Value:
        return self.op.operands[self.slot]

    @property
    def stores(self) -> bool:
        """Whether the op is given a value to write."""
        return self.slot > 0

    @property
    def value(self) -> ir.Value:
        """What is stored, or else what is loaded."""
        return self.op.operands[0] if self.stores else self.op.result

    @property
    def subscripts(self) -> list[ir.Value]:
        """The inputs of `map` where there is one, and otherwise the indices."""
        return list(self.op.operands)[self.slot + 1 :]

    @property
    def map(self) -> ir.AffineMap | None:
        return self.op.attributes["map"].value if "affine." in self.op.name else None

    def indices(self, build: Builder) -> list[ir.Value]:
        """One for each dimension of the buffer. `build` inserts the arithmetic of a map."""
        map_ = self.map
        return self.subscripts if map_ is None else affine.expand_map(build, map_, self.subscripts)


def access_of(op: ir.Operation) -> Operands:
    """The op must be one of `BUFFER_OPERAND`."""
    return Operands(op, BUFFER_OPERAND[op.name])


def is_stored_by(user: ir.Operation, operand_number: int) -> bool:
    """Whether this operand is the value that a store writes, rather than its buffer or a subscript."""
    return user.name in STORES and operand_number < BUFFER_OPERAND[user.name]
