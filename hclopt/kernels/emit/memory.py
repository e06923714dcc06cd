"""Reads and writes a cell for all active lanes, in the way that suits its stride."""

from collections.abc import Iterable, Mapping

from hclopt.analysis.linear import ZERO
from hclopt.kernels import tree
from hclopt.kernels.emit import indices, shuffles
from hclopt.kernels.emit.code import Code, Held
from hclopt.kernels.emit.places import place
from hclopt.kernels.tree import Cell, Store, strides


def read(code: Code, cell: Cell) -> Held:
    if not cell.in_memory:
        return code.now.registers[cell]
    known = code.now.loaded.setdefault(cell.buffer, {})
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
        return place(code, cell).load(lanes.width, lanes.mask)
    if stride == -1:
        last = place(code, cell.substitute(lanes.at(lanes.width - 1)))
        return code.reversed(last.load(lanes.width, lanes.mask and code.reversed(lanes.mask)))
    if lanes.width >= 4 and not lanes.mask and (distance := strides.short_stride(cell, lanes.name)):
        return shuffles.strided(code, lambda n: place(code, _further(cell, n)).load(lanes.width), lanes.width, distance)
    return _lane_by_lane(code, cell, {})


def _further(cell: Cell, elements: int) -> Cell:
    return Cell(cell.buffer, (*cell.indices[:-1], cell.indices[-1] + elements))


def gather(code: Code, like: Cell, computed: Mapping[int, Held]) -> Held:
    """The `computed` values stand for the indices of those numbers."""
    cell, lanes = (
        Cell(like.buffer, tuple(ZERO if n in computed else i for n, i in enumerate(like.indices))),
        code.now.lanes,
    )
    if all(each.lanes == 1 for each in computed.values()):
        if not code.varies(cell):
            return place(code, cell, computed).load()
        if strides.stride(cell, lanes.name) == 1:
            return place(code, cell, computed).load(lanes.width, lanes.mask)
    return _lane_by_lane(code, cell, computed)


def _lane_by_lane(code: Code, cell: Cell, computed: Mapping[int, Held]) -> Held:
    lanes, elements = code.now.lanes, []
    for lane in range(lanes.width):
        own, known = cell.substitute(lanes.at(lane)), {n: code.lane(each, lane) for n, each in computed.items()}
        if lanes.mask:
            # An idle lane reads the buffer's first element. There is one, since another lane reads something.
            wanted = {n: known.get(n) or indices.of_first_lane(code, each) for n, each in enumerate(own.indices)}
            known = {n: code.select(code.lane(lanes.mask, lane), each, code.number(0)) for n, each in wanted.items()}
        elements.append(place(code, own, known).load())
    return code.vector_of(elements)


def fetch_squares(code: Code, stores: Iterable[Store], written: set[tree.Buffer]) -> None:
    """Where as many neighbours are read as there are lanes, and each lane has a row of its own, reads the rows."""
    lanes = code.now.lanes
    if lanes.width < 4 or lanes.width.bit_count() > 1 or lanes.mask:
        return
    cells = tree.cells(store for store in stores if not store.gathers)
    wanted = [cell for cell in cells if strides.is_scattered(cell, lanes.name) and cell.buffer not in written]
    left = set(wanted)
    for first in wanted:
        square = [_further(first, n) for n in range(lanes.width)]
        if first.buffer.is_contiguous and left.issuperset(square):
            left.difference_update(square)
            rows = [place(code, first.substitute(lanes.at(n))).load(lanes.width) for n in range(lanes.width)]
            code.now.loaded.setdefault(first.buffer, {}).update(
                zip(square, shuffles.transposed(code, rows), strict=True)
            )


def write(code: Code, cell: Cell, held: Held, condition: Held | None = None) -> None:
    """Memory is not touched where the condition fails."""
    lanes, is_wide = code.now.lanes, code.varies(cell)
    held = code.widened(held, lanes.width) if is_wide else held
    if lanes.mask and is_wide:
        condition = code.both(lanes.mask, condition) if condition else lanes.mask
    if not cell.in_memory:
        old = code.now.registers.get(cell)
        code.now.registers[cell] = code.select(condition, held, old) if condition and old else held
        return
    stride, mask = strides.stride(cell, lanes.name), condition and code.widened(condition, held.lanes)
    if stride == 1:
        place(code, cell).store(held, mask)
    elif stride == -1:
        last = place(code, cell.substitute(lanes.at(lanes.width - 1)))
        last.store(code.reversed(held), mask and code.reversed(mask))
    else:
        for lane in range(held.lanes):
            _write_one(code, cell.substitute(lanes.at(lane)), code.lane(held, lane), mask and code.lane(mask, lane))
    code.now.loaded[cell.buffer] = {} if condition else {cell: held}


def _write_one(code: Code, cell: Cell, held: Held, condition: Held | None) -> None:
    if condition is None:
        place(code, cell).store(held)
        return
    target = place(code, cell)
    code.lines.append(f"scf.if {condition.name} {{")
    with code.block() as lines:
        target.store(held)
    code.lines += [*lines, "}"]
