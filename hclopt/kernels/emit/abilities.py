from typing import NamedTuple

from hclopt.analysis.linear import ZERO
from hclopt.kernels import tree
from hclopt.kernels.tree import BYTES, Cell

_MOST_PIECES_OF_BYTES, _MOST_PIECES = 4, 16
_LONGEST_TABLE = 256


class Abilities(NamedTuple):
    """The ways in which the CPU moves the lanes of a vector. Code that uses another is right, but slow."""

    vector_bytes: int = 16
    masked_sizes: tuple[int, ...] = ()
    """Of the elements that it loads and stores under a mask."""
    gathered_sizes: tuple[int, ...] = ()
    """Of those that it gathers and scatters."""
    packed_sizes: tuple[int, ...] = ()
    """Of those whose active lanes it stores side by side."""
    permuted: tuple[tuple[int, int], ...] = ()
    """For a size of element, the length of a table that one instruction looks up."""

    def table_pieces(self, cell: Cell, lane: str) -> list[range]:
        """For a gather from a row, or a whole buffer, that is short enough for registers: its part in each."""
        size, buffer = BYTES.get(cell.type, 0), cell.buffer
        if buffer.type == tree.POINTER:
            return []
        if is_one_row(cell, lane):
            elements = (buffer.shape[-1] or ZERO).number if buffer.is_contiguous else None
        else:
            elements = buffer.elements if buffer.is_dense else None
        piece = dict(self.permuted).get(size, 0)
        most = piece * (_MOST_PIECES if self.vector_bytes > 32 and size == 4 else _MOST_PIECES_OF_BYTES)
        if buffer.kind != "given" or elements is None or not 1 < elements <= min(most, _LONGEST_TABLE):
            return []
        return [range(first, min(first + piece, elements)) for first in range(0, elements, piece)]


def is_one_row(cell: Cell, lane: str) -> bool:
    return all(index.variables.isdisjoint((lane, tree.DATA)) for index in cell.indices[:-1])
