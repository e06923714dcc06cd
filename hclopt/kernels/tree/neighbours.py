"""Finds the elements that lie apart from lane to lane but next to each other, and so move as whole vectors."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from hclopt.analysis.linear import Linear
from hclopt.kernels.tree import strides
from hclopt.kernels.tree.nodes import Assertion, Node, Store, Test
from hclopt.kernels.tree.values import BYTES, GATHER, Buffer, Cell

LONGEST_ROW = 16
_LINE = 64


class Group(NamedTuple):
    cells: tuple[Cell | None, ...]
    """Neighbours. Only a record that is written has gaps, and none at its start."""
    is_record: bool
    """Whether those of the next lane follow at once."""

    @property
    def members(self) -> list[Cell]:
        return [cell for cell in self.cells if cell is not None]


class Groups(NamedTuple):
    read: list[Group]
    written: list[Group]
    held_back: set[Buffer]
    """No two cells of these meet in any lanes, so their writes can wait until the end of the stretch."""


def stretches(body: Iterable[Node]) -> Iterator[Node | list[Store]]:
    """The nodes, with the stores that always run together as lists."""
    for is_plain, nodes in itertools.groupby(
        body, lambda n: isinstance(n, Store) and not isinstance(n, Test | Assertion)
    ):
        if is_plain:
            yield [node for node in nodes if isinstance(node, Store)]
        else:
            yield from nodes


def groups(stretch: Sequence[Store], lane: str, width: int, can_mask: Sequence[int] = ()) -> Groups:
    """`can_mask` are the sizes of the elements that can be stored under a mask."""
    all_groups = Groups([], [], set())
    if width < 4 or width.bit_count() > 1:
        return all_groups
    exposed: dict[Buffer, dict[Cell, None]] = {}
    written: dict[Buffer, dict[Cell, None]] = {}
    tangled = {store.target.buffer for store in stretch if store.is_masked or store.target.depends_on_data}
    for store in stretch:
        tangled.update(op.source.buffer for op in store.ops if op.name == GATHER)
        for cell in (each for each in store.reads if each not in written.get(each.buffer, ())):
            exposed.setdefault(cell.buffer, {})[cell] = None
        written.setdefault(store.target.buffer, {})[store.target] = None
    for buffer in exposed | written:
        reads, writes = [*exposed.get(buffer, ())], [*written.get(buffer, ())]
        if buffer.kind == "register" or buffer in tangled or not buffer.is_contiguous or buffer.element not in BYTES:
            continue
        if writes and not never_meet(writes, reads, lane, width):
            continue
        all_groups.read.extend(_grouped(reads, lane, width, allows_gaps=False))
        all_groups.written.extend(_grouped(writes, lane, width, allows_gaps=BYTES[buffer.element] in can_mask))
        all_groups.held_back.update(cell.buffer for cell in writes[:1])
    return all_groups


def place_of(cell: Cell) -> tuple[tuple[Linear, ...], int]:
    """What neighbours have in common, and the place among them."""
    sizes = cell.buffer.strides
    if len(sizes) != len(cell.indices) or None in sizes:
        sizes = (*[0] * (len(cell.indices) - 1), 1)
    pairs = list(zip(cell.indices, sizes, strict=False))
    common = tuple(index - index.constant if size else index for index, size in pairs)
    return common, sum(index.constant * (size or 0) for index, size in pairs)


def never_meet(writes: Sequence[Cell], reads: Sequence[Cell], lane: str, width: int) -> bool:
    """Whether no other cell, in any lane, is the element that one of those writes."""
    first, places = writes[0], {cell: place_of(cell) for cell in (*writes, *reads)}
    if not strides.is_scattered(first, lane) or len({common for common, _ in places.values()}) > 1:
        return False
    if len({place for _, place in places.values()}) < len(places):
        return False
    if not (distance := strides.distance(first, lane)):
        is_one_row = len({cell.indices[:-1] for cell in places}) == 1
        return is_one_row and any(index.coefficient(lane) for index in first.indices[:-1])
    gaps = {places[cell][1] - place for cell in writes for _, place in places.values()} - {0}
    return all(gap % distance or abs(gap) >= abs(distance) * width for gap in gaps)


def _grouped(cells: Sequence[Cell], lane: str, width: int, allows_gaps: bool) -> Iterator[Group]:
    families: dict[tuple[Linear, ...], dict[int, Cell]] = {}
    for cell in (each for each in cells if strides.is_scattered(each, lane)):
        common, place = place_of(cell)
        families.setdefault(common, {})[place] = cell
    for family in families.values():
        any_cell = next(iter(family.values()))
        if length := strides.short_stride(any_cell, lane):
            yield from _records(family, length, allows_gaps)
        else:
            yield from _rows(family, min(width, LONGEST_ROW, _LINE // BYTES[any_cell.type]))


def _records(family: dict[int, Cell], length: int, allows_gaps: bool) -> Iterator[Group]:
    left = dict(family)
    for first in sorted(family):
        if first in left and (allows_gaps or all(first + n in left for n in range(length))):
            yield Group(tuple(left.pop(first + n, None) for n in range(length)), is_record=True)


def _rows(family: dict[int, Cell], longest: int) -> Iterator[Group]:
    """Each is a power of two long. The last may overlap the one before it."""
    for _, numbered in itertools.groupby(enumerate(sorted(family)), lambda pair: pair[1] - pair[0]):
        run = [family[place] for _, place in numbered]
        length = min(longest, 1 << len(run).bit_length() - 1)
        for start in range(0, len(run) if length > 1 else 0, length):
            own = max(2, 1 << (min(length, len(run) - start) - 1).bit_length())
            first = min(start, len(run) - own)
            yield Group(tuple(run[first : first + own]), is_record=False)
