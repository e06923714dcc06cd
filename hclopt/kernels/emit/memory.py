"""Reads and writes a cell for all active lanes, in the way that suits its stride."""

import contextlib
from collections.abc import Iterator, Sequence

from hclopt.kernels.emit import gathers, shuffles
from hclopt.kernels.emit.code import Code, Held
from hclopt.kernels.emit.places import place
from hclopt.kernels.tree import Cell, Store, neighbours, strides
from hclopt.kernels.tree.neighbours import Group


@contextlib.contextmanager
def stretch(code: Code, stores: Sequence[Store]) -> Iterator[None]:
    """While those stores are written, neighbours are read together, and written together at the end."""
    now = code.now
    if now.lanes.width == 1 or now.lanes.mask:
        yield
        return
    groups = neighbours.groups(stores, now.lanes.name, now.lanes.width, code.abilities.masked_sizes)
    now.groups = {cell: group for group in groups.read for cell in group.members}
    now.held_back = {buffer: {} for buffer in groups.held_back}
    yield
    waiting = {cell: held for cells in now.held_back.values() for cell, held in cells.items()}
    now.groups, now.held_back = {}, {}
    for group in groups.written:
        _write_group(code, group, [waiting[cell or group.members[0]] for cell in group.cells])
    grouped = {cell for group in groups.written for cell in group.members}
    for cell, held in waiting.items():
        if cell not in grouped:
            write(code, cell, held)
    now.forget(groups.held_back)


def read(code: Code, cell: Cell) -> Held:
    if not cell.in_memory:
        return code.now.registers[cell]
    if (held := code.now.held_back.get(cell.buffer, {}).get(cell)) is not None:
        return held
    known = code.now.loaded.setdefault(cell.buffer, {})
    if cell not in known and (group := code.now.groups.get(cell)):
        known.update(zip(group.members, _read_group(code, group), strict=True))
    if (held := known.get(cell)) is None:
        held = _fetch(code, cell)
        if code.now.lanes.mask is None or held.lanes == 1:
            known[cell] = held
    return held


def _fetch(code: Code, cell: Cell) -> Held:
    lanes = code.now.lanes
    stride = strides.stride(cell, lanes.name)
    if stride == 0 and not code.varies(cell):
        return place(code, cell).load()
    if stride == 1:
        return place(code, cell).load(lanes.width, None if cell.buffer.kind == "lanes" else lanes.mask)
    if stride == -1:
        last = place(code, cell.substitute(lanes.at(lanes.width - 1)))
        return code.reversed(last.load(lanes.width, lanes.mask and code.reversed(lanes.mask)))
    if lanes.width >= 4 and not lanes.mask and (distance := strides.short_stride(cell, lanes.name)):
        return shuffles.strided(code, lambda n: place(code, cell.further(n)).load(lanes.width), lanes.width, distance)
    return gathers.gather(code, cell, {})


def _read_group(code: Code, group: Group) -> list[Held]:
    lanes, first, length = code.now.lanes, group.members[0], len(group.cells)
    if group.is_record:
        records = place(code, first).load(lanes.width * length)
        return [code.shuffled(records, records, range(field, records.lanes, length)) for field in range(length)]
    rows = [place(code, first.substitute(lanes.at(lane))).load(length) for lane in range(lanes.width)]
    return shuffles.transposed(code, [shuffles.joined(code, rows[n::length]) for n in range(length)])


def _write_group(code: Code, group: Group, columns: Sequence[Held]) -> None:
    lanes, first, length = code.now.lanes, group.members[0], len(group.cells)
    if group.is_record:
        is_written = [int(cell is not None) for cell in group.cells] * lanes.width
        mask = None if all(is_written) else code.numbers(is_written, "i1")
        place(code, first).store(shuffles.interleaved(code, columns), mask)
        return
    blocks = [shuffles.parted(code, each, length) for each in shuffles.transposed(code, columns)]
    for lane in range(lanes.width):
        place(code, first.substitute(lanes.at(lane))).store(blocks[lane % length][lane // length])


def write(code: Code, cell: Cell, held: Held, condition: Held | None = None) -> None:
    """Memory is not touched where the condition fails."""
    now, is_wide = code.now, code.varies(cell)
    lanes = now.lanes
    held = code.widened(held, lanes.width) if is_wide else held
    if not cell.in_memory:
        # Lanes that were idle when the register was made never read it.
        is_partial = is_wide and now.made_under.setdefault(cell, lanes.mask) != lanes.mask
        old = now.registers.get(cell)
        now.registers[cell] = code.select(lanes.mask, held, old) if is_partial and old and lanes.mask else held
        return
    if cell.buffer in now.held_back:
        now.held_back[cell.buffer][cell] = held
        return
    if lanes.mask and is_wide:
        condition = code.both(lanes.mask, condition) if condition else lanes.mask
    stride, mask = strides.stride(cell, lanes.name), condition and code.widened(condition, held.lanes)
    if mask and cell.buffer.kind == "lanes":
        # Unlike a masked store, this lets LLVM keep the element in a register.
        place(code, cell).store(code.select(mask, held, read(code, cell)))
    elif stride == -1:
        last = place(code, cell.substitute(lanes.at(lanes.width - 1)))
        last.store(code.reversed(held), mask and code.reversed(mask))
    else:
        gathers.scatter(code, cell, {}, held, mask)
    now.loaded[cell.buffer] = {} if condition else {cell: held}
