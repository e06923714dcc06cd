"""How many iterations of a loop are worth running together."""

from hclopt.kernels import tree
from hclopt.kernels.plan import costs
from hclopt.kernels.plan.machine import Machine
from hclopt.kernels.transforms import staging
from hclopt.kernels.tree import BYTES, Loop, extents, strides
from hclopt.kernels.tree.dependences import Context

LEAST_TRIPS = 8
MOST_JAMMED_SIZE = 240
MOST_LANES = 64
LEAST_REUSE = 8
"""What is read fewer times is not worth copying."""
_SHORT_CHAIN = 16
_MOST_LIGHT_SIZE, _MUCH_WORK = 24, 100
# The ops that an approximated function becomes.
_FORMULA = 24


def one_vector(machine: Machine, loop: Loop) -> int:
    # An index in a register is mostly the same in all lanes.
    types = [c.type for c in tree.cells(loop.body) if c.type in BYTES and (c.in_memory or c.type != "index")]
    return machine.lanes(max(types, key=BYTES.__getitem__, default="i32"))


def can_mask_rest(machine: Machine, loop: Loop) -> bool:
    """Whether a vector with idle lanes costs no more than a full one."""
    moving = [cell for cell in tree.cells(loop.body) if cell.in_memory and loop.name in cell.variables]
    is_whole = all(cell.depends_on_data or strides.runs_along(cell, loop.name) for cell in moving)
    return is_whole and all(machine.can_mask(cell.type) for cell in moving) and not _has_calls(loop)


def _has_calls(loop: Loop) -> bool:
    return any(op.is_call for store in tree.stores(loop.body) for op in store.ops)


def _has_records(loop: Loop) -> bool:
    """Each field takes registers while they are shuffled."""
    return any(strides.short_stride(cell, loop.name) for cell in tree.cells(loop.body))


def walks_rows(loop: Loop) -> bool:
    """Whether each lane would have a row of its own to go through."""
    return any(
        strides.is_scattered(cell, loop.name)
        and not strides.short_stride(cell, loop.name)
        and inner.name in cell.variables
        for inner in tree.innermost(loop.body)
        for cell in tree.cells(inner.body)
    )


def wants_lanes(context: Context, loop: Loop) -> bool:
    """Whether it suits vectors better than the loops inside it do."""
    inner = tree.innermost(loop.body)
    walked = [(each, cell) for each in inner for cell in tree.cells(each.body)]
    staged = staging.candidates(loop, LEAST_REUSE)
    # What stays the same in an inner loop is fetched before it.
    apart = [
        cell
        for each, cell in walked
        if strides.is_scattered(cell, loop.name)
        and cell not in staged
        and not strides.short_stride(cell, loop.name)
        and (each.name in cell.variables or extents.trips(context.inside(loop), each) < LEAST_TRIPS)
    ]

    def is_short(each: Loop) -> bool:
        """Then the sum across lanes at its end is much of its work."""
        return not apart and (each.trips or MOST_LANES) < MOST_LANES

    arithmetic = sum(len(store.ops) for each in inner for store in tree.stores(each.body))
    return (
        extents.trips(context, loop) >= 4
        and any(cell.in_memory and loop.name in cell.variables for _, cell in walked)
        and 8 * len(apart) < arithmetic + 1
        and (not apart or not _has_calls(loop))
        and any(
            (each.trips or LEAST_TRIPS) < LEAST_TRIPS
            or (costs.latency(each) and (is_short(each) or not costs.is_vector_reduction(each)))
            or any(strides.is_scattered(cell, each.name) for cell in tree.cells(each.body))
            for each in inner
        )
    )


def outer_lanes(machine: Machine, loop: Loop) -> int:
    """Enough vectors to hide a chain's latency, and few enough to stay in registers."""
    held = max(
        len({store.target for store in tree.stores(inner.body) if inner.name not in store.target.variables})
        for inner in tree.innermost([loop])
    )
    size = tree.size(loop.body) + _FORMULA * sum("afn" in op.flags for s in tree.stores(loop.body) for op in s.ops)
    vectors = 1 if _has_calls(loop) or size > 96 else 2 if size > 48 else 8 if held <= 1 else 4 if held == 2 else 2
    if _has_records(loop):
        is_unrolled = all(inner.trips for inner in tree.loops(loop.body))
        vectors = 1 if is_unrolled and costs.work(Context(), loop.body) > _MUCH_WORK else min(vectors, 4)
    return min(MOST_LANES, vectors * one_vector(machine, loop))


def inner_lanes(machine: Machine, loop: Loop) -> int:
    is_heavy = _has_calls(loop) or (_has_records(loop) and tree.size(loop.body) > _MOST_LIGHT_SIZE)
    vectors = 1 if is_heavy else 4 if tree.size(loop.body) <= 12 and loop.trips else 2
    return min(MOST_LANES, vectors * one_vector(machine, loop))


def copies(context: Context, loop: Loop) -> int:
    """How many iterations are worth jamming."""
    inner = tree.innermost(loop.body)
    if any(tree.loops(each.body) for each in tree.loops(loop.body)):
        return 1
    chains = sum(costs.latency(each) > 1 and not costs.is_vector_reduction(each) for each in inner)
    rewrites = any(
        store.target.in_memory and loop.name not in store.target.variables and each.name in store.target.variables
        for each in inner
        for store in tree.stores(each.body)
    )
    # The CPU overlaps short loops by itself.
    if not rewrites and all((each.trips or _SHORT_CHAIN + 1) <= _SHORT_CHAIN for each in inner):
        return 1
    if not (chains or rewrites) or max(extents.trips(context.inside(loop), each) for each in inner) < LEAST_TRIPS:
        return 1
    rows = {
        cell.buffer
        for each in inner
        for cell in tree.cells(each.body)
        if strides.jumps(cell, loop.name) and each.name in cell.variables
    }
    count = min(8 if chains and len(rows) <= 1 and not rewrites else 4, extents.trips(context, loop))
    while count > 1 and count * tree.size(loop.body) > MOST_JAMMED_SIZE:
        count //= 2
    return count
