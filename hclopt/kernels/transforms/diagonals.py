"""Vectorises a recurrence in two dimensions. Each lane takes a row, a little behind the lane before it."""

from dataclasses import dataclass, replace

from hclopt.analysis.linear import Linear, variable
from hclopt.kernels import tree
from hclopt.kernels.transforms import strips
from hclopt.kernels.transforms.decision import Illegal, LoopDecision, require
from hclopt.kernels.tree import Apply, Body, Cell, Loop, Store, Value, dependences
from hclopt.kernels.tree.dependences import Context

_MOST_SLOPE, _MOST_REMEMBERED = 3, 6


@dataclass(frozen=True)
class Diagonals(LoopDecision):
    lanes: int

    @property
    def remark(self) -> str:
        return f"vectorised along diagonals, {self.lanes} rows at a time"

    def apply(self, context: Context, loop: Loop) -> Body:
        band, stores = tree.band(loop), tree.stores(loop.body)
        require(len(band) == 2 and list(band[1].body) == stores and self.lanes > 1, "it is not two loops around stores")
        strips.require_cuttable(*band)
        require(not tree.steers(loop.name, loop.body), "it is no rectangle")
        require(all(map(tree.writes_vary_with, band)), "the iterations of a loop all write one element")
        require(all(store.has_vector_form and not store.gathers for store in stores), "an op has no vector form")
        return _skewed(context, loop, band[1], self.lanes, _slope(context, loop, band[1]))


def _skewed(context: Context, rows: Loop, columns: Loop, lanes: int, slope: int) -> Body:
    whole, rest = strips.whole_strips(rows, lanes)
    over, first = replace(whole, name=f"{rows.name}d"), variable(f"{rows.name}d")
    strip = replace(rows, lower=(first,), upper=(first + lanes,), threads=1)
    # The loop over columns now counts diagonals. Those that lack some lane, or some history, are done row by row.
    behind, margin = (rows.index - first) * slope, (lanes - 1) * slope + _MOST_REMEMBERED
    start, end = columns.lower[0] + margin, columns.upper[0]
    skewed = tree.substitute(columns.body, {columns.name: columns.index - behind})
    before, steps = _remembering(tree.stores(skewed), rows, first, replace(columns, lower=(start,)))
    edge = replace(columns, is_final=True)
    pieces = [
        replace(strip, body=(replace(edge, upper=(start - behind,)),), is_final=True),
        replace(strip, body=(*before, replace(columns, lower=(start,), body=steps)), step=lanes, lanes=lanes),
        replace(strip, body=(replace(edge, lower=(end - behind,)),), is_final=True),
    ]
    return tree.guarded(
        context.open([end - start]), strips.present(over.holding(pieces), rest), [replace(rows, is_fallback=True)]
    )


def _slope(context: Context, rows: Loop, columns: Loop) -> int:
    """The least with which each dependence between rows leads to a later diagonal."""
    sites, (i, j) = dependences.sites([rows]), (rows.name, columns.name)
    for slope in range(1, _MOST_SLOPE + 1):
        backwards = f"a_{i} < b_{i} and a_{j} + {slope} * a_{i} >= b_{j} + {slope} * b_{i}"
        if not dependences.depends(context, sites, sites, backwards):
            return slope
    raise Illegal("a row depends on the one before it too far ahead")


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
