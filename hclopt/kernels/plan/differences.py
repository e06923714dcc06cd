"""Recognises sums of absolute differences of bytes, for which CPUs have an instruction that takes 16 at once."""

from hclopt.kernels import tree
from hclopt.kernels.tree import Apply, Cell, Loop, Store, Value, strides

_ROW = 16


def lanes_for(loop: Loop) -> int:
    """For an innermost loop that does nothing but such sums, over whole rows of that length. Otherwise 0."""
    is_sum = all(isinstance(node, Store) and _is_sum(node, loop.name) for node in loop.body)
    if not is_sum or not loop.trips or loop.trips % _ROW:
        return 0
    return min(loop.trips & -loop.trips, 4 * _ROW)


def _is_sum(store: Store, name: str) -> bool:
    terms = [each for each in _operands(store.value, "arith.addi") if each != store.target]
    if len(terms) != 1 or name in store.target.variables or store.target.type != "i32":
        return False
    sides = [side for difference in _operands(terms[0], "math.absi") for side in _operands(difference, "arith.subi")]
    cells = [cell for side in sides for cell in _operands(side, "arith.extui")]
    return len(cells) == 2 and all(
        isinstance(c, Cell) and c.type == "i8" and strides.stride(c, name) == 1 for c in cells
    )


def _operands(value: Value, name: str) -> tuple[Value, ...]:
    return value.operands if isinstance(value, Apply) and value.name == name else ()


def are_all(loop: Loop) -> bool:
    return all(map(lanes_for, tree.innermost([loop])))
