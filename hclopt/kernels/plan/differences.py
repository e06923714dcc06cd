"""Plans sums of absolute differences of bytes, for which CPUs have an instruction that takes 16 at once."""

from collections.abc import Callable, Sequence

from hclopt.kernels import tree
from hclopt.kernels.plan.journal import Journal
from hclopt.kernels.transforms import jamming
from hclopt.kernels.transforms.reductions import ReduceInLanes
from hclopt.kernels.tree import Apply, Body, Cell, Loop, Node, Store, Value, strides
from hclopt.kernels.tree.dependences import Context

_ROW = 16
_SUMS_AT_ONCE = 4


def are_all(loop: Loop) -> bool:
    """Whether its innermost loops do nothing else."""
    return all(map(_lanes_for, tree.innermost([loop])))


def along_rows(
    context: Context, loop: Loop, journal: Journal, improve: Callable[[Context, Sequence[Node]], Body]
) -> Body | None:
    """A few sums at once share the loads of one side. None for an innermost loop that cannot take lanes as it is."""
    inner = tree.band(loop)[-1]
    if not tree.loops(inner.body) and (reduced := ReduceInLanes(loop.name, _lanes_for(inner)).attempt(context, loop)):
        journal.did(inner, "vectorised as a sum of absolute differences")
        return reduced
    if not tree.loops(loop.body):
        return None
    nests = [each for top in loop.body if isinstance(top, Loop) for each in tree.band(top)]
    jam = jamming.Jam(loop.name, _SUMS_AT_ONCE)
    is_around_sums = len(nests) == len(tree.loops(loop.body)) and jamming.shares_inner_loops(loop)
    if jammed := jam.attempt(context, loop) if is_around_sums else None:
        journal.did(loop, jam.remark)
    pieces = [each for each in jammed or [loop] if isinstance(each, Loop)]
    return tuple(each.holding(improve(context.inside(each), each.body)) for each in pieces)


def _lanes_for(loop: Loop) -> int:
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
