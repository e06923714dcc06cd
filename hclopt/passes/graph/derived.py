"""Keeps a library as small as its weights: tables that would multiply a constant are made from it at the first call.

Those are Winograd's weights, and a second layout, as of an embedding that also gives the logits.
"""

from collections import defaultdict
from collections.abc import Iterable

from hclopt.kernels.transforms.tiles import Tile
from hclopt.passes.graph import loops
from hclopt.passes.graph.expressions import Formula, Storage, loads
from hclopt.passes.graph.schedules import Schedule

_LEAST_SAVED_BYTES = 128 << 10
_LANES = 4


def schedules(constants: Iterable[Storage]) -> dict[Storage, Schedule]:
    """The kernel that fills each such table. It writes an element once, so several threads may run it at a time."""
    families: dict[Storage, dict[Storage, Formula | None]] = defaultdict(dict)
    for table in constants:
        recipe = table.recipe() if table.recipe else None
        sources = [each.buffer for each in loads(recipe.outer)] if recipe else [table]
        families[max(sources, key=lambda each: each.bytes)][table] = recipe
    return {
        table: _schedule(recipe)
        for source, tables in families.items()
        if sum(table.bytes for table in tables) > source.bytes * 3 // 2 + _LEAST_SAVED_BYTES
        for table, recipe in tables.items()
        if recipe
    }


def _schedule(recipe: Formula) -> Schedule:
    formula = loops.numbered(loops.without_quotients(recipe))
    *others, _ = formula.axes
    tile = Tile(formula.axes[0], (*[1] * len(others), _LANES), len(others), _LANES)
    return Schedule(formula, (tile,), "derives a table")
