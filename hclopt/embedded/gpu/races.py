"""Finds two accesses to one place, by different threads, that nothing orders.

Blocks run one after another, and a phase begins with each block and after each barrier. An earlier access is ordered
before the current one if it lies in an earlier phase of the same block, or is the same thread's.
"""

import enum
from typing import cast

from hclopt.embedded.core import libc, messages
from hclopt.embedded.language.words import NULL, Record, address_of, cold, out_of_line, size_of, thread_local

_GRAIN = 4
"""Larger accesses are recorded at every so many bytes."""
_FIRST_CAPACITY = 1 << 12
_HASH = 0x2545F4914F6CDD1D


class Kind(enum.IntEnum):
    READ = 0
    ATOMIC = 1
    WRITE = 2


class Visit(Record):
    phase: int
    """0 if there was none."""
    thread: int
    """Counted through all blocks."""
    site: str


class Cell(Record):
    """Two Visits follow it for reads, two for atomic updates and one for a write.

    Two are enough: if any visit of a kind is unordered with the current access, then one of these is.
    """

    address: int


class Shadow(Record):
    cells: int
    capacity: int
    used: int
    phase: int
    block_began: int
    threads: int
    """How many a block has."""


_VISITS = 5


def _cell_bytes() -> int:
    return size_of(Cell) + _VISITS * size_of(Visit)


def _visit(cell: Cell, number: int) -> Visit:
    return cast(Visit, cast(int, cell) + size_of(Cell) + number * size_of(Visit))


@out_of_line
def begin(threads: int) -> None:
    end()
    shadow = thread_local(Shadow)
    shadow.threads = threads
    shadow.capacity = _FIRST_CAPACITY
    shadow.cells = messages.allocate(_FIRST_CAPACITY * _cell_bytes())


@out_of_line
def end() -> None:
    shadow = thread_local(Shadow)
    libc.free(shadow.cells)
    shadow.cells = shadow.used = 0


def next_phase() -> None:
    thread_local(Shadow).phase += 1


def next_block() -> None:
    next_phase()
    thread_local(Shadow).block_began = thread_local(Shadow).phase


def _find(shadow: Shadow, address: int) -> Cell:
    """The address's cell, or the empty one where it belongs."""
    number = (address >> 6) * _HASH >> 24
    number += (address & 63) // _GRAIN
    while True:
        number &= shadow.capacity - 1
        cell = cast(Cell, shadow.cells + number * _cell_bytes())
        if cell.address == address or not cell.address:
            return cell
        number += 1


@out_of_line
def _grow(shadow: Shadow) -> None:
    cells = shadow.cells
    capacity = shadow.capacity
    shadow.capacity *= 2
    shadow.cells = messages.allocate(shadow.capacity * _cell_bytes())
    for number in range(capacity):
        cell = cast(Cell, cells + number * _cell_bytes())
        if cell.address:
            libc.memmove(address_of(_find(shadow, cell.address).address), address_of(cell.address), _cell_bytes())
    libc.free(cells)


@out_of_line
def forget(address: int, size: int, element_bytes: int) -> None:
    """Drops the visits to memory that now serves as another buffer."""
    past = address + size
    while address < past:
        cell = _find(thread_local(Shadow), address)
        for number in range(_VISITS):
            _visit(cell, number).phase = 0
        address += min(element_bytes, _GRAIN)


@out_of_line
def access(address: int, size: int, kind: int, thread: int, site: str) -> None:
    shadow = thread_local(Shadow)
    past = address + size
    while address < past:
        if 2 * shadow.used > shadow.capacity:
            _grow(shadow)
        cell = _find(shadow, address)
        shadow.used += not cell.address
        cell.address = address
        _check(shadow, cell, kind, thread, site)
        address += _GRAIN


def _check(shadow: Shadow, cell: Cell, kind: int, thread: int, site: str) -> None:
    for number in range(_VISITS):
        earlier = _visit(cell, number)
        conflicts = kind == Kind.WRITE or number // 2 != kind
        if conflicts and earlier.thread != thread and not _is_past(shadow, earlier):
            _report(earlier, number // 2, kind, thread, site)
    visit = _visit(cell, 2 * kind)
    if kind != Kind.WRITE and not _is_past(shadow, visit):
        if visit.thread == thread:
            return
        visit = _visit(cell, 2 * kind + 1)
    visit.phase = shadow.phase
    visit.thread = thread
    visit.site = site


def _is_past(shadow: Shadow, visit: Visit) -> bool:
    return not visit.phase or (visit.phase >= shadow.block_began and visit.phase < shadow.phase)


@cold
def _report(earlier: Visit, earlier_kind: int, kind: int, thread: int, site: str) -> None:
    threads = thread_local(Shadow).threads
    messages.write("race: thread %ld of block %ld %s this element", thread % threads, thread // threads, _verb(kind))
    messages.write(", and nothing orders that with another thread's access", 0, 0, 0)
    messages.say("error", site)
    other = earlier.thread
    messages.write("thread %ld of block %ld %s it here", other % threads, other // threads, _verb(earlier_kind))
    messages.say("note", earlier.site)
    if other // threads == thread // threads:
        messages.write("put a gpu.barrier between them, or make both atomic", 0, 0, 0)
    else:
        messages.write("no barrier orders two blocks: use another launch, or make both atomic", 0, 0, 0)
    messages.say("help", NULL)
    messages.stop()


def _verb(kind: int) -> str:
    return "reads" if kind == Kind.READ else "writes" if kind == Kind.WRITE else "atomically updates"
