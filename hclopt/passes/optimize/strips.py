"""Runs several iterations of a loop together: as lanes of vectors, or as copies that share their inner loops."""

from collections.abc import Sequence
from dataclasses import replace

from hclopt.analysis.linear import variable
from hclopt.passes.optimize import costs, dependences, distribution, tree
from hclopt.passes.optimize.dependences import Context
from hclopt.passes.optimize.interchange import simplify
from hclopt.passes.optimize.tree import Body, Buffer, Cell, If, Loop, Node, Scope, Store

_SQUARES = 4


def whole_strips(loop: Loop, width: int) -> tuple[Loop, Loop]:
    """The iterations that fill strips of `width`, with that step, and the rest."""
    (start,), (end,) = loop.lower, loop.upper
    middle = start + ((end - start) // width) * width
    # Where the loop is empty, `middle` lies before its start.
    rest = replace(loop, lower=(middle,) if loop.trips else (middle, start), threads=1, is_remainder=True)
    return replace(loop, upper=(middle,), step=width), rest


def can_be_cut(loop: Loop) -> bool:
    return len(loop.lower) == len(loop.upper) == loop.step == 1


def present(*loops: Loop) -> list[Loop]:
    return [loop for loop in loops if loop.trips != 0]


def can_vectorize(context: Context, loop: Loop, lanes: int) -> bool:
    return (
        can_be_cut(loop)
        and not tree.steers(loop.name, loop.body)
        and not any(isinstance(node, Scope) for node in tree.walk(loop.body))
        and tree.writes_vary_with(loop)
        and all(map(costs.has_vector_form, tree.stores(loop.body)))
        and dependences.allows_lockstep(context, loop, lanes, lambda node: not isinstance(node, Store), as_lanes=True)
    )


def vectorize(loop: Loop, widths: Sequence[int]) -> list[Loop]:
    """In strips of each width in turn. A constant rest becomes one strip of its own width."""
    if not widths or loop.trips == 0:
        return present(loop)
    if loop.trips is not None and loop.trips < widths[0]:
        # LLVM shuffles vectors of other lengths an element at a time.
        is_shuffled = any(costs.short_stride(cell, loop.name) for cell in tree.cells(loop.body))
        if is_shuffled and loop.trips.bit_count() > 1 and loop.trips > 4:
            return vectorize(loop, [1 << loop.trips.bit_length() - 1])
        return [replace(loop, step=loop.trips, lanes=loop.trips)]
    # What wider strips have left keeps the original start as its last lower bound.
    whole, rest = whole_strips(replace(loop, lower=loop.lower[-1:]), widths[0])
    whole = replace(whole, lower=loop.lower, lanes=widths[0])
    return [whole, *vectorize(rest, widths if loop.trips else widths[1:])]


def aligned(loop: Loop, lanes: int) -> list[Loop]:
    """With the iterations apart that come before its last store reaches a multiple of `lanes` in its row.

    If the buffer itself is aligned, no later vector is then written across two cache lines.
    """
    target = [store.target for store in tree.stores(loop.body)][-1]
    if not target.in_memory or costs.stride(target, loop.name) != 1 or (loop.trips or 0) < 8 * lanes:
        return [loop]
    first, row = target.indices[-1].substitute({loop.name: loop.lower[0]}).number, target.buffer.shape[-1]
    if first is None or (len(target.indices) > 1 and (row is None or row.constant % lanes)):
        return [loop]
    start = loop.lower[0] + -first % lanes
    return present(replace(loop, upper=(start,), threads=1), replace(loop, lower=(start,)))


def _is_shared(name: str, node: Node) -> bool:
    return isinstance(node, Loop | If) and name not in node.bound_variables and bool(tree.loops([node]))


def shares_inner_loops(loop: Loop) -> bool:
    found = dependences.sites([loop])
    inner = [site for site in found if len(site.loops) > 1]
    return bool(inner) and all(
        _is_shared(loop.name, node) for site in inner for _, node in site.path[1:] if tree.loops([node])
    )


def can_jam(context: Context, loop: Loop, copies: int) -> bool:
    return can_be_cut(loop) and dependences.allows_lockstep(
        context, loop, copies, lambda node: _is_shared(loop.name, node), as_lanes=False
    )


def jam(loop: Loop, copies: int) -> tuple[Loop, Loop]:
    """Unroll-and-jam. Gives the jammed loop and the rest."""

    def interleave(body: Body) -> Body:
        found: list[Node] = []
        for node in body:
            if _is_shared(loop.name, node):
                found.append(tree.with_bodies(node, interleave))
            else:
                found += [n for copy in range(copies) for n in tree.substitute([node], {loop.name: loop.index + copy})]
        return tuple(found)

    whole, rest = whole_strips(loop, copies)
    return whole.holding(interleave(loop.body)), rest


def split_triangle(context: Context, loop: Loop, width: int) -> tuple[Loop, tuple[Buffer, ...], Loop, Loop] | None:
    """For a loop whose first inner loop grows with it. Within a strip, the part that all iterations share goes first.

    Gives the loop over whole strips, the buffers that it needs, and the two loops over one strip: the rectangle and
    the triangle.
    """
    place, inner = next(((n, node) for n, node in enumerate(loop.body) if tree.loops([node])), (0, None))
    if not isinstance(inner, Loop) or not can_be_cut(loop) or not can_be_cut(inner) or tree.loops(inner.body):
        return None
    if loop.name in inner.lower[0].variables or inner.upper[0].coefficient(loop.name) != 1:
        return None
    first = variable(f"{loop.name}s")
    over = replace(whole_strips(loop, width)[0], name=f"{loop.name}s")
    strip = replace(loop, lower=(first,), upper=(first + width,), threads=1)
    corner, inside = inner.upper[0].substitute({loop.name: first}), context.inside(over)
    earlier = [*loop.body[:place], replace(inner, upper=(corner,))]
    # What lives for one iteration of the inner loop never passes between its two parts, so each has its own.
    own = {
        cell: tree.register(cell.type, cell.indices)
        for cell in tree.cells(inner.body)
        if not cell.in_memory and inner.name in cell.variables
    }
    rest = simplify(inside, inner.within([corner])).holding(tree.redirect(inner.body, own.get))
    later = [replace(rest, is_remainder=True), *loop.body[place + 1 :]]
    if not distribution.may_part(inside, strip, earlier, later):
        return None
    pieces = [strip.holding(earlier), replace(strip, body=tuple(later), is_remainder=True)]
    if (spilt := distribution.spill(pieces)) is None:
        return None
    buffers, (rectangle, triangle) = spilt
    assert isinstance(rectangle, Loop) and isinstance(triangle, Loop)
    return over, buffers, rectangle, triangle


def split_at_write(loop: Loop) -> list[Loop] | None:
    """For a loop that reads one element throughout and writes it once: before that iteration, it, and after it."""
    found = tree.stores(loop.body)
    for target in (store.target for store in found if costs.stride(store.target, loop.name) == 1):
        for cell in (cell for store in found for cell in store.reads):
            if _is_in_row(cell, target, loop.name) and can_be_cut(loop):
                at = loop.index + cell.indices[-1] - target.indices[-1]
                return [loop.within(upper=[at]), loop.within([at], [at + 1]), loop.within([at + 1])]
    return None


def _is_in_row(cell: Cell, target: Cell, name: str) -> bool:
    same_row = cell.buffer is target.buffer and cell.indices[:-1] == target.indices[:-1]
    return same_row and cell.in_memory and name not in cell.variables


def in_squares(context: Context, loop: Loop, side: int) -> Body | None:
    """For two loops that write along one and read along the other: squares, each of `side` vectors."""
    band = tree.band(loop)
    targets = [store.target for store in tree.stores(loop.body)]
    if len(band) != 2 or tree.steers(loop.name, loop.body) or not 4 <= side <= 16 or dependences.carries(context, loop):
        return None
    along, across = band if all(costs.stride(cell, loop.name) == 1 for cell in targets) else band[::-1]
    body, written = band[-1].body, {cell.buffer for cell in targets}
    crossing = [cell for cell in tree.cells(body) if costs.is_scattered(cell, along.name)]
    if any(cell.buffer in written or costs.stride(cell, across.name) != 1 for cell in crossing):
        return None
    if (
        not all(isinstance(node, Store) for node in body)
        or not all(map(can_be_cut, band))
        or side * costs.size(body) > 400
    ):
        return None
    if dependences.carries(context.inside(loop), band[1]) or not can_vectorize(
        context.inside(across), along.holding(body), side
    ):
        return None
    (rows, last_rows), (columns, last_columns) = whole_strips(across, side), whole_strips(along, side)
    copies = [node for n in range(side) for node in tree.substitute(body, {across.name: across.index + n})]
    # A few squares in one direction, and all in the other, keep both the pages and the prefetcher in hand.
    block = replace(columns, name=f"{along.name}t", step=_SQUARES * side, threads=loop.threads)
    square = replace(columns.within([block.index], [block.index + block.step]), lanes=side, threads=1)
    rows, across, along = (replace(each, threads=1) for each in (rows, across, along))
    edges = [(across, last_columns), (last_rows, replace(columns, step=1, threads=1))]
    return (
        *tree.nest([block, rows, square], copies),
        *(node for pair in edges if all(each.trips != 0 for each in pair) for node in tree.nest(pair, body)),
    )
