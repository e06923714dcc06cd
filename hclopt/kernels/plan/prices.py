"""About how many cycles a tree takes, so that two plans can be compared. Data is taken to be in the cache."""

import math
from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple

from hclopt.ir import arithmetic
from hclopt.kernels import tree
from hclopt.kernels.plan import costs
from hclopt.kernels.plan.machine import Machine
from hclopt.kernels.transforms import unrolling
from hclopt.kernels.tree import BYTES, Apply, Branch, Cell, If, Loop, Node, Store, Value, extents, neighbours, strides
from hclopt.kernels.tree.dependences import Context

_INTEGER_OP, _OP, _LOAD, _STORE, _SHUFFLE = 0.25, 0.4, 0.35, 0.6, 0.5
_FREE = ("arith.constant", "arith.index_cast", "arith.bitcast", tree.SCATTER)
_MISPREDICTION = 16
# For each lane: a load and its way into the vector, and then its way out of the index and the mask.
_LANE_LOAD, _LANE_STORE, _LANE_INDEX, _LANE_MASK = 0.7, 1.3, 1.0, 2.0
# Rows that lie a multiple of this apart push each other out of the first cache.
_CACHE_WAY, _EVICTION = 2048, 4
_LOAD_LATENCY, _GATHER_LATENCY = 5, 26
# The CPU runs ahead into the next of such short loops.
_OVERLAPPED_TRIPS = 32
_TRIPS_IN_A_REST = 2
_UNROLLED_BY_LLVM = 150
# A gather of wide elements has few lanes to share its start.
_WIDE_GATHER = 1.5


class _Lanes(NamedTuple):
    name: str = ""
    width: int = 1
    is_masked: bool = False


class Prices:
    def __init__(self, machine: Machine) -> None:
        self._machine, self._abilities = machine, machine.abilities

    def of(self, context: Context, nodes: Iterable[Node]) -> float:
        return self._body(context, nodes, _Lanes())

    def of_scalars(self, context: Context, loop: Loop) -> float:
        """Of an innermost loop."""
        each = _INTEGER_OP + self._body(context.inside(loop), loop.body, _Lanes())
        return extents.trips(context, loop) * max(each, _latency(loop, False))

    def at_best(self, context: Context, loop: Loop, width: int) -> float:
        """If all that it does were done in full vectors, with nothing to wait for."""
        inside = context.inside(loop)
        inner = sum(self.at_best(inside, each, width) for each in _outermost_loops(loop.body))
        stores = [store for store in tree.stores(loop.body) if store not in tree.stores(tree.loops(loop.body))]
        return extents.trips(context, loop) * (inner + self._stretch(stores, _Lanes(), inside) / width)

    def _body(self, context: Context, nodes: Iterable[Node], lanes: _Lanes) -> float:
        total = 0.0
        for node in neighbours.stretches(nodes):
            if isinstance(node, list | Store):
                total += self._stretch(node if isinstance(node, list) else [node], lanes, context)
            elif isinstance(node, Loop):
                total += self._loop(context, node, lanes)
            elif isinstance(node, If | Branch):
                total += self._condition(context, node, lanes)
            else:
                total += self._body(context, node.body, lanes)
        return total

    def _condition(self, context: Context, node: If | Branch, lanes: _Lanes) -> float:
        variables = node.bound_variables if isinstance(node, If) else node.test.value.variables
        is_uneven = lanes.name in variables
        inside = lanes._replace(is_masked=True) if is_uneven else lanes
        taken, other = (self._body(context, side, inside) for side in (node.body, node.otherwise))
        if isinstance(node, Branch):
            test = self._stretch([node.test], lanes)
            return test + (1 + taken + other if is_uneven else _MISPREDICTION / 4 + (taken + other) / 2)
        if is_uneven and all(any(op.name == tree.LAST for op in store.ops) for store in tree.stores([node])):
            return 1  # Only the last iteration hands its copies back.
        if any(loop.is_fallback or loop.steps_back for loop in tree.loops([node])) and node.otherwise:
            return taken
        return 1 + taken + other if is_uneven else _OP + max(taken, other)

    def _loop(self, context: Context, loop: Loop, lanes: _Lanes) -> float:
        if (
            not lanes.name
            and loop.lanes == 1
            and loop.trips
            and (flat := unrolling.flattened([loop], _UNROLLED_BY_LLVM))
        ):
            return self._body(context, flat, lanes)
        trips: float = extents.trips(context, loop)
        if loop.is_final and loop.trips is None and len(loop.lower) > 1:
            trips = _TRIPS_IN_A_REST if loop.step == 1 else 1
        elif loop.is_final and loop.trips is None and not lanes.name and all(e.lanes == 1 for e in tree.loops([loop])):
            trips = min(trips, _TRIPS_IN_A_REST)
        tests = [node.value.variables for node in loop.body if isinstance(node, tree.Test)]
        if loop.lanes > 1:
            lanes = _Lanes(loop.name, loop.lanes)
        elif lanes.name in loop.bound_variables.union(*tests):
            trips, lanes = trips * (_unevenness(loop) if tests else 1), lanes._replace(is_masked=True)
        each = _OP + self._body(context.inside(loop), loop.body, lanes)
        if tree.loops(loop.body):
            return trips * each + _MISPREDICTION * bool(tests)
        if not lanes.name and not loop.is_final and _suits_llvm(loop):
            widest = max((BYTES.get(cell.type, 1) for cell in tree.cells(loop.body)), default=4)
            return min(trips * each, 8 + 1.5 * trips * each * widest / self._machine.vector_bytes)
        wait = _latency(loop, lanes.width > 1) / (2 if trips <= _OVERLAPPED_TRIPS and not tests else 1)
        return trips * max(each, wait) + _MISPREDICTION * bool(tests)

    def _stretch(self, stores: Sequence[Store], lanes: _Lanes, context: Context | None = None) -> float:
        """What is the same throughout the innermost loop is done before it."""
        loop = context.loops[-1].name if context and context.loops and not lanes.is_masked else None
        written = {store.target.buffer for store in tree.stores(context.loops[-1].body)} if context and loop else set()

        def is_hoisted(value: Value) -> bool:
            is_steady = loop is not None and loop not in value.variables
            return is_steady and written.isdisjoint(cell.buffer for cell in tree.reads_of(value))

        ops = _distinct(op for store in stores for op in store.ops)
        total = sum(self._op(op, lanes) for op in ops if op.name not in _FREE and not is_hoisted(op))
        reads, writes = set[Cell](), set[Cell]()
        for store in stores:
            reads.update(
                cell for cell in store.reads if cell.in_memory and not cell.depends_on_data and cell not in writes
            )
            writes.update([store.target] if store.target.in_memory else [])
        # What stays in one place is written once, after the loop.
        writes = {cell for cell in writes if loop is None or loop in cell.variables or cell.depends_on_data}
        if not lanes.is_masked:
            groups = neighbours.groups(stores, lanes.name, lanes.width, self._abilities.masked_sizes)
            for cells, own, each in ((reads, groups.read, _LOAD), (writes, groups.written, _STORE)):
                cells.difference_update(cell for group in own for cell in group.members)
                total += sum(self._group(group, lanes, each) for group in own)
        total += sum(self._access(cell, lanes, _LOAD, _LANE_LOAD) for cell in reads if not is_hoisted(cell))
        masked = {store.target for store in stores if store.is_masked}
        for cell in writes:
            total += self._access(
                cell, lanes._replace(is_masked=lanes.is_masked or cell in masked), _STORE, _LANE_STORE
            )
        return total + (_MISPREDICTION / 4 * len(masked) if lanes.width == 1 else 0)

    def _vectors(self, type_: str, lanes: _Lanes) -> float:
        return max(1, lanes.width * BYTES.get(type_, 0) / self._machine.vector_bytes)

    def _op(self, op: Apply, lanes: _Lanes) -> float:
        is_wide = lanes.name in op.variables
        if op.name == tree.GATHER:
            return self._gather(op, lanes) if is_wide else _LOAD
        if not is_wide and op.name in ("arith.extui", "arith.extsi", "arith.trunci"):
            return 0
        each = _INTEGER_OP if not is_wide and not tree.is_real(op.type) else _OP
        if op.is_call or (op.traits.may_trap and not op.gains_from_vectors):
            each = 2 if op.has_positive_divisor else arithmetic.CALL_CYCLES / (1 if op.is_call else 3)
            return (each + _LANE_STORE + _LANE_LOAD) * lanes.width if is_wide else each
        if op.traits.may_trap:
            each = 1.5 if op.has_positive_divisor else 6
            each *= 2.5 if is_wide else 1
        elif op.traits.is_call:
            each = 8
        elif op.name in ("arith.divf", "math.sqrt", "math.rsqrt"):
            each = 6 if is_wide else 4
        elif op.name == tree.SCAN:
            each = 2 * _OP * math.log2(lanes.width)
        return each * max(self._vectors(part.type, lanes) for part in (op, *op.operands)) if is_wide else each

    def _gather(self, op: Apply, lanes: _Lanes) -> float:
        like = op.source
        if not any(lanes.name in each.variables for each in op.operands[1:]):
            return self._access(like.known_part, lanes, _LOAD, _LANE_LOAD)
        if pieces := self._abilities.table_pieces(like, lanes.name):
            return 2 * _SHUFFLE * len(pieces) * self._vectors(op.type, lanes)
        return self._access(like, lanes, _LOAD, _LANE_LOAD)

    def _access(self, cell: Cell, lanes: _Lanes, whole: float, by_lane: float) -> float:
        if lanes.name not in cell.variables:
            return whole
        size, vectors = BYTES.get(cell.type), self._vectors(cell.type, lanes)
        if strides.runs_along(cell, lanes.name):
            is_free = not lanes.is_masked or size in self._abilities.masked_sizes or cell.buffer.kind == "lanes"
            return 1.5 * whole * vectors if is_free else lanes.width * (by_lane + _LANE_MASK)
        if whole == _LOAD and not lanes.is_masked and (length := strides.short_stride(cell, lanes.name)):
            return length * vectors * (_LOAD + _SHUFFLE)
        if (strides.distance(cell.known_part, lanes.name) or 1) * (size or 1) % _CACHE_WAY == 0:
            by_lane += _EVICTION
        if size in self._abilities.gathered_sizes and cell.buffer.is_dense:
            return lanes.width * by_lane * (_WIDE_GATHER if size == 8 else 1)
        by_lane += _LANE_INDEX * (cell.depends_on_data or lanes.is_masked)
        return lanes.width * (by_lane + (_LANE_MASK if whole == _STORE else _LANE_INDEX / 2) * lanes.is_masked)

    def _group(self, group: neighbours.Group, lanes: _Lanes, each: float) -> float:
        length, vectors = len(group.cells), self._vectors(group.members[0].type, lanes)
        if group.is_record:
            return length * vectors * (1.5 * each + (length - 1) * _SHUFFLE)
        joins = max(0, lanes.width - length * vectors)
        return 1.5 * each * lanes.width + _SHUFFLE * (joins + length * vectors * math.log2(length))


def _distinct(ops: Iterable[Apply]) -> list[Apply]:
    """One of those that compute the same. Operands must come first."""
    firsts: dict[Hashable, Apply] = {}
    same: dict[Value, Value] = {}
    for op in ops:
        same[op] = firsts.setdefault(
            (op.name, op.type, op.attributes, *(same.get(each, each) for each in op.operands)), op
        )
    return list(firsts.values())


def _outermost_loops(nodes: Iterable[Node]) -> list[Loop]:
    return [
        loop for node in nodes for loop in ([node] if isinstance(node, Loop) else _outermost_loops(tree.children(node)))
    ]


def _unevenness(loop: Loop) -> float:
    """Lanes wait for the one that makes the most trips. Lengths that are data differ more than searches do."""
    changing = {store.target.buffer for store in tree.stores(loop.body)}
    tested = (cell for node in loop.body if isinstance(node, tree.Test) for cell in node.reads)
    return 1.5 if any(cell.in_memory or cell.buffer in changing for cell in tested) else 2.2


def _suits_llvm(loop: Loop) -> bool:
    """Whether its own vectoriser is likely to take the loop."""
    is_plain = all(type(node) is Store and not node.gathers for node in loop.body) and bool(loop.upper)
    return (
        is_plain and costs.suits_vectors(loop.body) and costs.is_vector_reduction(loop) and _latency(loop, False) <= 3
    )


def _latency(loop: Loop, is_wide: bool) -> float:
    """By how much the results of one iteration of an innermost loop are later than those of the one before."""
    stores = tree.stores(loop.body)
    ready: dict[Cell, float] = {}
    latest = []
    for _ in range(3):
        for store in stores:
            times: dict[Value, float] = {}
            for part in tree.parts(store.value):
                if isinstance(part, Apply):
                    times[part] = max(map(times.__getitem__, part.operands), default=0) + _delay(part, is_wide)
                else:
                    times[part] = ready.get(part, 0) if isinstance(part, Cell) else 0
            ready[store.target] = times[store.value]
        latest.append(max(ready.values()))
        before = {loop.name: loop.index - 1}
        ready = {cell.substitute(before): time for cell, time in ready.items() if not cell.depends_on_data}
    return latest[-1] - latest[-2]


def _delay(op: Apply, is_wide: bool) -> float:
    if op.name == tree.GATHER:
        return _GATHER_LATENCY if is_wide else _LOAD_LATENCY
    if op.name in _FREE or op.name in ("arith.extui", "arith.extsi", "arith.trunci"):
        return 0
    is_short = op.has_positive_divisor or (op.traits.is_call and not op.is_call)
    return 5 if is_short else max(op.traits.latency, 2 if is_wide or op.name == "arith.cmpf" else 1)
