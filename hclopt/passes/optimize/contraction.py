"""Recognises a contraction: a perfect nest whose one statement folds a row operand and a column operand into a matrix.

Products of matrices, convolutions and (min, +) products are all of this kind, whatever their ops.
"""

import math
from dataclasses import dataclass

from hclopt.passes.optimize import costs, dependences, interchange, tree
from hclopt.passes.optimize.dependences import Context
from hclopt.passes.optimize.tree import BYTES, Apply, Cell, Index, Loop, Store, Value

LEAST_ROWS, LEAST_COLUMNS = 4, 4
_LEAST_DEPTH = 8
_SURELY_ENOUGH_ROWS = 6
_LEAST_PRODUCTS = 16**3
_MOST_OPERANDS = 3


@dataclass(frozen=True)
class Contraction:
    nest: Loop
    store: Store
    outer: list[Loop]
    """The other loops on which a row operand depends, such as a batch."""
    rows: Loop
    """Over every row that has any column; `columns` likewise."""
    beside: list[Loop]
    """The loops on which no row operand depends."""
    columns: Loop
    columns_of_row: Loop
    reductions: list[Loop]
    row_operands: list[Value]
    column_operands: list[Value]


def match(context: Context, loop: Loop) -> Contraction | None:
    band = tree.band(loop)
    store = band[-1].body[0] if len(band[-1].body) == 1 else None
    if len(band) < 3 or not isinstance(store, Store) or not _accumulates(store):
        return None
    parallel = [each for each in band if each.name in store.target.variables]
    reductions = [each for each in band if each not in parallel]
    extent = {each: costs.trips(context.inside(*band[:depth]), each) for depth, each in enumerate(band)}
    columns = next((each for each in parallel if costs.stride(store.target, each.name) == 1), None)
    depth = math.prod(extent[each] for each in reductions)
    if columns is None or depth < _LEAST_DEPTH or extent[columns] < LEAST_COLUMNS:
        return None
    # An extent that is only guessed may be 1, as that of a batch often is.
    sure = {each: extent[each] if each.trips is not None else min(extent[each], _SURELY_ENOUGH_ROWS) for each in band}
    for rows in sorted((each for each in reversed(parallel) if each is not columns), key=lambda each: -sure[each]):
        is_large = extent[rows] >= LEAST_ROWS and extent[rows] * extent[columns] * depth >= _LEAST_PRODUCTS
        if is_large and (found := _with_rows(context, band, store, rows, columns)):
            return found if _only_accumulates(context, loop, store, parallel) else None
    return None


def _accumulates(store: Store) -> bool:
    return (
        store.target.in_memory
        and not store.is_masked
        and store.target in store.reads
        and costs.has_vector_form(store)
        and not costs.gathers(store)
    )


def _only_accumulates(context: Context, loop: Loop, store: Store, parallel: list[Loop]) -> bool:
    """Whether each element belongs to one iteration of the parallel loops, and no operand is written."""
    (site,), target = dependences.sites([loop]), store.target
    differ = dependences.earlier([each.name for each in parallel])
    return not dependences.meet(context, site, target, site, target, differ) and not any(
        dependences.meet(context, site, target, site, cell)
        for cell in store.reads
        if cell.buffer is target.buffer and cell != target
    )


def _with_rows(context: Context, band: list[Loop], store: Store, rows: Loop, columns: Loop) -> Contraction | None:
    names = {each.name for each in band}
    others = [each for each in band if each not in (rows, columns)]
    if any(each.bound_variables & names or len(each.lower + each.upper) > 2 for each in others):
        return None
    if (rows.bound_variables | columns.bound_variables) & (names - {rows.name, columns.name}):
        return None
    operands = _operands(store, rows.name, columns.name, names)
    if operands is None:
        return None
    row_operands = [each for each in operands if columns.name not in each.variables]
    column_operands = [each for each in operands if columns.name in each.variables]
    if not any(rows.name in each.variables for each in row_operands) or not column_operands:
        return None
    if max(len(row_operands), len(column_operands)) > _MOST_OPERANDS:
        return None
    by_rows, by_columns = (
        interchange.rebound(context, [rows, columns], order) for order in ([rows, columns], [columns, rows])
    )
    if by_rows is None or by_columns is None or len(by_rows[0].lower + by_columns[0].lower) > 2:
        return None
    if by_rows[0].trips == 0 or by_columns[0].trips == 0:
        return None
    free = [each for each in others if each.name in store.target.variables]
    outer = [each for each in free if any(each.name in operand.variables for operand in row_operands)]
    return Contraction(
        band[0],
        store,
        outer,
        by_rows[0],
        [each for each in free if each not in outer],
        by_columns[0],
        by_rows[1],
        [each for each in others if each not in free],
        row_operands,
        column_operands,
    )


def _operands(store: Store, row: str, column: str, names: set[str]) -> list[Value] | None:
    """The largest parts of the value that are the same along the rows, or along the columns."""
    found: dict[Value, None] = {}
    seen: set[Value] = {store.target}

    def visit(part: Value) -> bool:
        if part in seen or part.variables.isdisjoint(names):
            return True
        seen.add(part)
        if not {row, column} <= part.variables and part.type in BYTES:
            found[part] = None
            return True
        return isinstance(part, Apply) and all(map(visit, part.operands))

    is_split = visit(store.value)
    # A scalar in a register cannot be handed to a packing loop that runs at another time.
    is_steady = not any(
        isinstance(part, Cell | Index) and not _is_shared(part, names) for part in tree.parts(store.value)
    )
    return list(found) if is_split and is_steady else None


def _is_shared(part: Cell | Index, names: set[str]) -> bool:
    return isinstance(part, Index) or part.in_memory or part.variables.isdisjoint(names)
