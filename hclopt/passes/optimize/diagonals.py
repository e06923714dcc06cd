"""Vectorises a recurrence in two dimensions. Each lane takes a row, a little behind the lane before it."""

from dataclasses import replace

from hclopt.analysis.linear import Linear, variable
from hclopt.passes.optimize import costs, dependences, strips, tree
from hclopt.passes.optimize.dependences import Context
from hclopt.passes.optimize.tree import Apply, Body, Cell, Loop, Store, Value

_MOST_SLOPE, _MOST_REMEMBERED = 3, 6


def vectorize(context: Context, rows: Loop, lanes: int) -> Body | None:
    band = tree.band(rows)
    columns, stores = band[-1], tree.stores(rows.body)
    if len(band) != 2 or list(columns.body) != stores or not all(map(strips.can_be_cut, band)):
        return None
    if tree.steers(rows.name, rows.body) or not all(map(tree.writes_vary_with, band)):
        return None
    if not all(map(costs.has_vector_form, stores)) or any(map(costs.gathers, stores)):
        return None
    if (slope := _slope(context, rows, columns)) is None:
        return None
    whole, rest = strips.whole_strips(rows, lanes)
    over, first = replace(whole, name=f"{rows.name}d"), variable(f"{rows.name}d")
    strip = replace(rows, lower=(first,), upper=(first + lanes,), threads=1)
    # The loop over columns now counts diagonals. Those that lack some lane, or some history, are done row by row.
    behind, margin = (rows.index - first) * slope, (lanes - 1) * slope + _MOST_REMEMBERED
    start, end = columns.lower[0] + margin, columns.upper[0]
    skewed = tree.substitute(stores, {columns.name: columns.index - behind})
    before, steps = _remembering(tree.stores(skewed), rows, first, replace(columns, lower=(start,)))
    edge = replace(columns, is_remainder=True)
    pieces = [
        replace(strip, body=(replace(edge, upper=(start - behind,)),), is_remainder=True),
        replace(strip, body=(*before, replace(columns, lower=(start,), body=steps)), step=lanes, lanes=lanes),
        replace(strip, body=(replace(edge, lower=(end - behind,)),), is_remainder=True),
    ]
    return tree.guarded(context.open([end - start]), strips.present(over.holding(pieces), rest), [rows])


def _slope(context: Context, rows: Loop, columns: Loop) -> int | None:
    """The least with which each dependence between rows leads to a later diagonal."""
    found, (i, j) = dependences.sites([rows]), (rows.name, columns.name)
    for slope in range(1, _MOST_SLOPE + 1):
        backwards = f"a_{i} < b_{i} and a_{j} + {slope} * a_{i} >= b_{j} + {slope} * b_{i}"
        if not dependences.depends(context, found, found, backwards):
            return slope
    return None


def _remembering(stores: list[Store], rows: Loop, first: Linear, diagonals: Loop) -> tuple[Body, Body]:
    """Keeps the last few diagonals in registers. Gives the stores that fill those, and the new steps."""
    history: dict[Cell, list[Cell]] = {}
    moves: dict[Value, Value] = {}
    for target in (store.target for store in stores):
        is_sole = sum(store.target.buffer is target.buffer for store in stores) == 1
        if not (target.in_memory and is_sole and _is_one_to_one(target, rows.name, diagonals.name)):
            continue
        for age, above in ((age, above) for age in range(1, _MOST_REMEMBERED + 1) for above in (0, 1)):
            cell = target.substitute({diagonals.name: diagonals.index - age, rows.name: rows.index - above})
            if any(cell in store.reads for store in stores):
                kept = history.setdefault(target, [])
                kept += [tree.register(target.type, [rows.index]) for _ in range(age - len(kept))]
                edge = cell.substitute({rows.name: first})
                moves[cell] = Apply(tree.SHIFT, (edge, kept[age - 1]), cell.type) if above else kept[age - 1]
    filling = [
        Store(register, target.substitute({diagonals.name: diagonals.lower[0] - age}))
        for target, kept in history.items()
        for age, register in enumerate(kept, 1)
    ]
    steps = [Store(store.target, tree.rewrite(store.value, moves.get)) for store in stores]
    for target, kept in history.items():
        steps += [Store(new, old) for old, new in reversed(list(zip([target, *kept], kept, strict=False)))]
    return tuple(filling), tuple(steps)


def _is_one_to_one(target: Cell, row: str, diagonal: str) -> bool:
    """Whether no other row and diagonal write this element."""
    by_diagonal = [index.coefficient(diagonal) for index in target.indices]
    has_row = any(step == 0 and index.coefficient(row) for step, index in zip(by_diagonal, target.indices, strict=True))
    return has_row and any(by_diagonal) and None not in by_diagonal
