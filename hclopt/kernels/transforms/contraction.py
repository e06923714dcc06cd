"""Recognises a contraction: a perfect nest whose one statement folds a row operand and a column operand into a matrix.

Products of matrices, convolutions and (min, +) products are all of this kind, whatever their ops.
"""

import functools
from dataclasses import dataclass
from typing import NamedTuple

from hclopt.kernels import tree
from hclopt.kernels.transforms import interchange
from hclopt.kernels.tree import BYTES, Apply, Cell, Index, Loop, Store, Value, dependences, strides
from hclopt.kernels.tree.dependences import Context

_MOST_OPERANDS = 3


@dataclass(frozen=True)
class Contraction:
    nest: Loop
    store: Store
    """As if the accumulator were the target all along."""
    start: Value
    """The accumulator's first value."""
    finish: Value
    """What the target gets in the end, with the target standing for the accumulator."""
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


class Accumulation(NamedTuple):
    band: list[Loop]
    store: Store
    start: Value
    finish: Value

    @property
    def parallel(self) -> list[Loop]:
        return [each for each in self.band if each.name in self.store.target.variables]

    @property
    def columns(self) -> Loop | None:
        return next((each for each in self.parallel if strides.stride(self.store.target, each.name) == 1), None)


def accumulation(loop: Loop) -> Accumulation | None:
    """A perfect nest that updates an element, or one that sets a register, updates it in inner loops and stores it."""
    band = tree.band(loop)
    body = band[-1].body
    nest: Accumulation | None
    if len(body) == 1 and type(store := body[0]) is Store:
        nest = Accumulation(band, store, store.target, store.target)
    elif len(body) == 3 and type(body[0]) is Store and isinstance(body[1], Loop) and type(body[2]) is Store:
        nest = _through_register(band, body[0], tree.band(body[1]), body[2])
    else:
        return None
    return nest if nest and len(nest.band) >= 3 and _accumulates(nest.store) else None


def _through_register(band: list[Loop], first: Store, inner: list[Loop], last: Store) -> Accumulation | None:
    step, held, target = inner[-1].body[0], first.target, last.target
    if len(inner[-1].body) > 1 or not isinstance(step, Store) or step.target != held or held.in_memory:
        return None
    others = [cell for store in (step, last) for cell in store.reads] + [cell for cell in first.reads if cell != target]
    # Between two pieces of the reduction, the target holds the accumulator.
    is_spare = held.type == target.type and not last.is_masked and all(c.buffer is not target.buffer for c in others)
    is_parallel = all(each.name in target.variables and each.name in held.variables for each in band)
    if not (is_spare and is_parallel and first.has_vector_form and last.has_vector_form):
        return None
    in_target = tree.rewriter({held: target}.get)  # type: ignore[arg-type]
    return Accumulation(band + inner, Store(target, in_target(step.value)), first.value, in_target(last.value))


def _accumulates(store: Store) -> bool:
    is_update = store.target.in_memory and store.target in store.reads
    return is_update and store.has_vector_form and not store.is_masked and not store.gathers


# The planner asks first, to choose the sizes.
@functools.lru_cache(maxsize=4)
def match(context: Context, loop: Loop, rows_name: str) -> Contraction | None:
    if (nest := accumulation(loop)) is None or (columns := nest.columns) is None:
        return None
    rows = next((each for each in nest.parallel if each.name == rows_name and each is not columns), None)
    if rows is None or len(nest.parallel) == len(nest.band):
        return None
    contraction = _with_rows(context, nest, rows, columns)
    return contraction if contraction and _only_accumulates(context, nest) else None


def _only_accumulates(context: Context, nest: Accumulation) -> bool:
    """Whether each element belongs to one iteration of the parallel loops, and no operand is written."""
    store, target = nest.store, nest.store.target
    if all(each.is_independent for each in nest.parallel) and all(
        c == target or c.buffer is not target.buffer for c in store.reads
    ):
        return True
    (site,) = dependences.sites(tree.nest(nest.band, [store]))
    differ = dependences.earlier([each.name for each in nest.parallel])
    return not dependences.meet(context, site, target, site, target, differ) and not any(
        dependences.meet(context, site, target, site, cell)
        for cell in store.reads
        if cell.buffer is target.buffer and cell != target
    )


def _are_separable(band: list[Loop], rows: Loop, columns: Loop) -> bool:
    """Only the rows and the columns may bound each other, as in a triangle."""
    names = {each.name for each in band}
    others = [each for each in band if each not in (rows, columns)]
    if any(each.bound_variables & names or len(each.lower + each.upper) > 2 for each in others):
        return False
    return (rows.bound_variables | columns.bound_variables).isdisjoint(each.name for each in others)


def _with_rows(context: Context, nest: Accumulation, rows: Loop, columns: Loop) -> Contraction | None:
    band, store, names = nest.band, nest.store, {each.name for each in nest.band}
    others = [each for each in band if each not in (rows, columns)]
    if not _are_separable(band, rows, columns):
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
        nest.start,
        nest.finish,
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
    operands: dict[Value, None] = {}
    seen: set[Value] = {store.target}

    def visit(part: Value) -> bool:
        if part in seen or part.variables.isdisjoint(names):
            return True
        seen.add(part)
        if not {row, column} <= part.variables and part.type in BYTES:
            operands[part] = None
            return True
        return isinstance(part, Apply) and all(map(visit, part.operands))

    is_split = visit(store.value)
    # A scalar in a register cannot be handed to a packing loop that runs at another time.
    is_steady = not any(
        isinstance(part, Cell | Index) and not _is_shared(part, names) for part in tree.parts(store.value)
    )
    return list(operands) if is_split and is_steady else None


def _is_shared(part: Cell | Index, names: set[str]) -> bool:
    return isinstance(part, Index) or part.in_memory or part.variables.isdisjoint(names)
