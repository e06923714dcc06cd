"""Finds the accumulations that may be done in any order, so that each lane of a vector can keep one of its own."""

from hclopt.passes.optimize import tree
from hclopt.passes.optimize.tree import Apply, Cell, Given, Loop, Reduction, Store, Value

_NEUTRAL = {"addi": "0", "xori": "0", "muli": "1", "addf": "-0.0", "mulf": "1.0"}
_IDEMPOTENT = ("andi", "ori", "maxsi", "maxui", "minsi", "minui", "maximumf", "minimumf")
_ORDERINGS = {"arith.cmpi": range(2, 10), "arith.cmpf": (2, 3, 4, 5, 9, 10, 11, 12)}


def of(loop: Loop) -> tuple[Reduction, ...] | None:
    """None unless each store of an innermost loop that stays in one place is such an accumulation."""
    stores, found = tree.stores(loop.body), []
    for store in (each for each in stores if loop.name not in each.target.variables):
        is_alone = not any(store.target in other.cells for other in stores if other is not store)
        if store.target.in_memory or not is_alone or store not in loop.body or not (reduction := _reduction(store)):
            return None
        found.append(reduction)
    return tuple(found)


def _reduction(store: Store) -> Reduction | None:
    op, total = store.value, store.target
    if not isinstance(op, Apply) or not (terms := [each for each in op.operands[-2:] if each != total]):
        return None
    if len(terms) != 1 or len(op.operands) < 2 or total in tree.reads_of(terms[0]):
        return None
    name, neutral = op.name.removeprefix("arith."), None
    if name in _NEUTRAL and (name[-1] == "i" or "reassoc" in op.flags):
        neutral = Apply("arith.constant", (), op.type, f"value = {_NEUTRAL[name]} : {op.type}")
    elif name not in _IDEMPOTENT and not (name == "select" and _is_extreme(op.operands[0], total, terms[0])):
        return None
    sides: dict[Value, Value] = {total: Given("left", op.type), terms[0]: Given("right", op.type)}
    # Another order may overflow where this one does not.
    combined = tree.rewrite(op, sides.get) if name == "select" else Apply(op.name, tuple(sides.values()), op.type)
    return None if op.flags & {"nsw", "nuw"} else Reduction(total, neutral, combined)


def _is_extreme(test: Value, total: Cell, term: Value) -> bool:
    if not isinstance(test, Apply) or set(test.operands) != {total, term}:
        return False
    is_ordering = test.predicate in _ORDERINGS.get(test.name, ())
    return is_ordering and (test.name == "arith.cmpi" or "reassoc" in test.flags)


def apart(loop: Loop, found: tuple[Reduction, ...]) -> Loop:
    """As if each iteration had accumulators of its own, for the question whether the rest may run in lanes."""
    own = {each.total: Cell(each.total.buffer, (*each.total.indices, loop.index)) for each in found}
    return loop.holding(tree.redirect(loop.body, own.get))
