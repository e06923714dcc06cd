"""Where each lane walks along a row of its own, takes a piece of all the rows at a time, transposed."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from hclopt.analysis.linear import Linear, number
from hclopt.kernels import tree
from hclopt.kernels.transforms import strips
from hclopt.kernels.tree import BYTES, Body, Buffer, Cell, If, Loop, Node, Store, neighbours, strides

_LONGEST_STRIDE = 4
_MOST_ELEMENTS = 256
# For short rows, and the ends of long ones.
_SHORT_TILE, _MOST_COPIED_SIZE = 4, 40


def tiled(loop: Loop, lanes: int, length: int) -> tuple[Loop, list[Buffer]]:
    """`length` iterations of an inner loop go through one tile."""
    tiles: list[Buffer] = []

    def visit(body: Body) -> Iterator[Node]:
        for node in body:
            if not isinstance(node, Loop | If) or loop.name in node.bound_variables:
                yield node
            elif isinstance(node, If):
                yield tree.with_bodies(node, lambda inner: tuple(visit(inner)))
            elif not strips.can_be_cut(node):
                yield node
            else:
                yield from _through_tiles(node.holding(visit(node.body)), loop, lanes, length, tiles)

    return loop.holding(visit(loop.body)), tiles


def _through_tiles(walk: Loop, across: Loop, lanes: int, length: int, tiles: list[Buffer]) -> Body:
    length = min(length, walk.trips or length)
    if length < 2:
        return (walk,)
    # What longer tiles have left keeps the original start as its last lower bound.
    whole, rest = strips.whole_strips(replace(walk, lower=walk.lower[-1:]), length)
    over = replace(whole, name=f"{walk.name}r", lower=walk.lower)
    start = walk.lower[0] if walk.trips == length else over.index
    moves: dict[Cell, Cell] = {}
    fetching: list[Store] = []
    saving: list[Store] = []
    for row in _rows(walk, across.name):
        read, written = _elements(walk, row, start, length)
        places = {cell: neighbours.place_of(cell)[1] for cell in (*read, *written)}
        first, span = min(places.values()), max(places.values()) - min(places.values()) + 1
        if span > _MOST_ELEMENTS or (written and not neighbours.never_meet(written, read, across.name, lanes)):
            continue
        tiles.append(tree.lanes_buffer(row[0].type, [number(span)], lanes))
        copies = {cell: Cell(tiles[-1], (number(place - first), across.index)) for cell, place in places.items()}
        fetching += [Store(copies[cell], cell) for cell in read]
        saving += [Store(cell, copies[cell]) for cell in written]
        for cell in row:
            at_start = copies[cell.substitute({walk.name: start})].indices[0]
            along = (walk.index - start) * (strides.distance(cell, walk.name) or 0)
            moves[cell] = Cell(tiles[-1], (at_start + along, across.index))
    if not moves:
        return (walk,)
    inner = replace(walk, lower=(start,), upper=(start + length,), body=tree.redirect(walk.body, moves.get))
    body: Body = (*fetching, inner, *saving)
    if walk.trips == length:
        return body
    has_short_tiles = length > _SHORT_TILE and (rest.trips is None or rest.trips >= _SHORT_TILE)
    if has_short_tiles and tree.size(walk.body) <= _MOST_COPIED_SIZE:
        return (over.holding(body), *_through_tiles(rest, across, lanes, _SHORT_TILE, tiles))
    return strips.present(over.holding(body), rest)


def _rows(walk: Loop, lane: str) -> list[list[Cell]]:
    """The cells that lie in one row. Each is touched in every iteration, and they are all that a written buffer has."""
    sure = [node for node in walk.body if isinstance(node, Store)]
    rows: dict[tuple[Buffer, tuple[Linear, ...]], list[Cell]] = {}
    for cell in tree.cells(sure):
        is_along = cell.in_memory and 0 < abs(strides.distance(cell, walk.name) or 0) <= _LONGEST_STRIDE
        is_plain = cell.type in BYTES and cell.buffer.is_contiguous and not cell.depends_on_data
        if is_along and is_plain and strides.is_scattered(cell, lane) and not strides.short_stride(cell, lane):
            rows.setdefault((cell.buffer, neighbours.place_of(cell)[0]), []).append(cell)
    stores = tree.stores(walk.body)

    def is_whole(row: Sequence[Cell]) -> bool:
        writers = [store for store in stores if store.target.buffer is row[0].buffer]
        others = [cell for cell in tree.cells(stores) if cell.buffer is row[0].buffer and cell not in row]
        is_elsewhere = any(cell.buffer is row[0].buffer for cell in tree.cells(n for n in walk.body if n not in sure))
        return not writers or not (others or is_elsewhere or any(store.is_masked for store in writers))

    return list(filter(is_whole, rows.values()))


def _elements(walk: Loop, row: Sequence[Cell], start: Linear, length: int) -> tuple[list[Cell], list[Cell]]:
    """Those that a tile's iterations read before they write them, and those that they write."""
    read: dict[Cell, None] = {}
    written: dict[Cell, None] = {}
    for trip in range(length):
        at = {walk.name: start + trip}
        for store in (node for node in walk.body if isinstance(node, Store)):
            wanted = (cell.substitute(at) for cell in store.reads if cell in row)
            read |= {cell: None for cell in wanted if cell not in written}
            if store.target in row:
                written[store.target.substitute(at)] = None
    return list(read), list(written)
