"""Whether a loop around others, or around branches, is best run as one program to a lane."""

from typing import NamedTuple

from hclopt.kernels import tree
from hclopt.kernels.plan import widths
from hclopt.kernels.plan.machine import Machine
from hclopt.kernels.plan.prices import Prices
from hclopt.kernels.transforms.decision import require
from hclopt.kernels.transforms.splitting import SplitEdges
from hclopt.kernels.transforms.vectors import Vectorize
from hclopt.kernels.tree import BYTES, Body, Loop, extents, neighbours, strides
from hclopt.kernels.tree.dependences import Context

NO_GAIN = "its lanes would spend more on gathering than they save"
# Prices are rough.
_LEAST_GAIN, _LEAST_GAIN_OF_WIDTH = 1.3, 1.2
_MOST_DOUBLED_SIZE = 150


class Plan(NamedTuple):
    body: Body
    remarks: list[str]
    price: float


def in_lanes(context: Context, loop: Loop, machine: Machine, rival: float) -> Plan:
    """Raises `Illegal` unless it is well below the `rival` price."""
    split = SplitEdges(loop.name).attempt(context, loop) if tree.steers(loop.name, loop.body) else None
    middle = [
        each for each in tree.loops(split or ()) if each.name == loop.name and not (each.is_final or each.is_fallback)
    ]
    prices, narrow, best = Prices(machine), widths.one_vector(machine, loop), None
    for lanes in (narrow, 2 * narrow, 4 * narrow):
        if best is not None and not _may_widen(context, loop, machine, lanes):
            break
        decision = decision_for(middle[0] if middle else loop, machine, min(lanes, loop.trips or lanes), narrow)
        body = decision.apply(context, middle[0] if middle else loop)
        remarks = [f"vectorised across its inner loops, {decision.widths[0]} at a time"]
        if middle and split:
            body = _replaced(split, middle[0], body)
            remarks.insert(0, SplitEdges(loop.name).remark)
        plan = Plan(body, remarks, prices.of(context, body))
        if best is not None and plan.price * _LEAST_GAIN_OF_WIDTH > best.price:
            break
        best = plan
    assert best is not None
    require(best.price * _LEAST_GAIN < rival, NO_GAIN)
    return best


def _replaced(body: Body, loop: Loop, new: Body) -> Body:
    return tuple(
        part
        for node in body
        for part in (new if node is loop else [tree.with_bodies(node, lambda inner: _replaced(inner, loop, new))])
    )


def _may_widen(context: Context, loop: Loop, machine: Machine, lanes: int) -> bool:
    vectors = lanes // widths.one_vector(machine, loop)
    carried = max(
        (len({store.target for store in tree.stores(inner.body) if inner.name not in store.target.variables}))
        for inner in tree.innermost([loop])
    )
    has_room = vectors * (carried + 2) <= machine.registers and vectors * tree.size(loop.body) <= 2 * _MOST_DOUBLED_SIZE
    return has_room and lanes <= min(widths.MOST_LANES, extents.trips(context, loop))


def decision_for(loop: Loop, machine: Machine, lanes: int, narrow: int) -> Vectorize:
    has_rows = any(strides.is_scattered(each, loop.name) and not each.depends_on_data for each in tree.cells(loop.body))
    if has_rows:
        lanes = 1 << lanes.bit_length() - 1
    sizes = [BYTES[cell.type] for cell in tree.cells(loop.body) if cell.in_memory and cell.type in BYTES]
    rows = min(neighbours.LONGEST_ROW, max(narrow, 16 // min(sizes, default=4)))
    masks_rest = widths.can_mask_rest(machine, loop)
    return Vectorize(
        loop.name, (lanes, narrow) if narrow < lanes else (lanes,), 0, widths.LEAST_REUSE // 2, rows, masks_rest
    )
