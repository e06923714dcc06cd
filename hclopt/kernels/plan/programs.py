"""Whether a loop around others, or around branches, is best run as one program to a lane."""

from typing import NamedTuple

from hclopt.kernels import tree
from hclopt.kernels.plan import widths
from hclopt.kernels.plan.journal import Journal
from hclopt.kernels.plan.machine import Machine
from hclopt.kernels.plan.prices import Prices
from hclopt.kernels.transforms.splitting import SplitEdges
from hclopt.kernels.transforms.vectors import Vectorize, may_repeat, suits_odd_widths
from hclopt.kernels.tree import BYTES, Body, Loop, extents, neighbours, strides
from hclopt.kernels.tree.dependences import Context

_LEAST_GAIN_OF_WIDTH = 1.15
_MOST_DOUBLED_SIZE, _MOST_COPIED_SIZE = 150, 60


class Plan(NamedTuple):
    body: Body
    journal: Journal
    price: float


def why_no_gain(loop: Loop) -> str:
    calls = [
        op.name for store in tree.stores(loop.body) for op in store.ops if op.is_call and op.traits.gains_from_vectors
    ]
    if calls:
        return f"'{calls[0]}' would be a call for each lane, which --fast-math avoids"
    return "its lanes would spend more on gathering and masks than they save"


def in_lanes(context: Context, loop: Loop, machine: Machine) -> Plan:
    """In as many lanes as pay. Raises `Illegal`."""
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
        journal = Journal()
        if middle and split:
            body = _replaced(split, middle[0], body)
            journal.did(loop, SplitEdges(loop.name).remark)
        journal.did(loop, f"vectorised across its inner loops, {decision.widths[0]} at a time")
        plan = Plan(body, journal, prices.of(context, body))
        if best is not None and plan.price * _LEAST_GAIN_OF_WIDTH > best.price:
            break
        best = plan
    assert best is not None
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
    masks_rest = widths.can_mask_rest(machine, loop)
    if masks_rest and lanes < narrow:
        lanes = 1 << (lanes - 1).bit_length()
    elif not suits_odd_widths(loop):
        lanes = 1 << lanes.bit_length() - 1
    sizes = [BYTES[cell.type] for cell in tree.cells(loop.body) if cell.in_memory and cell.type in BYTES]
    rows = min(neighbours.LONGEST_ROW, max(narrow, 16 // min(sizes, default=4)))
    steps_back = (loop.trips is None or (has_rows and loop.trips > lanes and loop.trips % lanes > 0)) and may_repeat(
        loop
    )
    # Each further width is another copy to compile.
    has_second = narrow < lanes and (masks_rest or not steps_back or tree.size(loop.body) <= _MOST_COPIED_SIZE)
    return Vectorize(
        loop.name, (lanes, narrow) if has_second else (lanes,), 0, widths.LEAST_REUSE // 2, rows, masks_rest, steps_back
    )
