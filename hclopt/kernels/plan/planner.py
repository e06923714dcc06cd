"""Decides what is done to each loop, from the outside in. Every step is checked on the tree as it then stands."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace

from hclopt.kernels import tree
from hclopt.kernels.plan import costs, differences, fronts, orders, parts, programs, tiles, versions, widths
from hclopt.kernels.plan.innermost import Innermost
from hclopt.kernels.plan.journal import Journal
from hclopt.kernels.plan.machine import Machine
from hclopt.kernels.plan.prices import Prices
from hclopt.kernels.plan.programs import Plan
from hclopt.kernels.transforms import jamming, wavefront
from hclopt.kernels.transforms.contraction import Contraction
from hclopt.kernels.transforms.decision import Illegal, map_loops
from hclopt.kernels.transforms.diagonals import Diagonals
from hclopt.kernels.transforms.distribution import Distribute
from hclopt.kernels.transforms.fusion import Fuse
from hclopt.kernels.transforms.jamming import Jam
from hclopt.kernels.transforms.pairing import Pair
from hclopt.kernels.transforms.registers import Hold
from hclopt.kernels.transforms.splitting import SplitTriangle
from hclopt.kernels.transforms.threading import Threads
from hclopt.kernels.transforms.vectors import Vectorize
from hclopt.kernels.tree import Body, Branch, If, Loop, Node, Scope, dependences, extents, strides
from hclopt.kernels.tree.dependences import Context
from hclopt.support.diagnostics import count

# Waking a thread takes about as long as this many ops.
_WORK_FOR_A_THREAD = 400_000
_MOST_FUSED_SIZE = 200
_MOST_LAG = 2
_TINY_SIDE, _SHORT_SUM = 12, 24
# Prices are rough.
_LEAST_GAIN = 1.3
# A CPU overlaps single loads with all else, and an inner loop that is taken by itself has plain bounds.
_LEAST_GAIN_WITH_DATA = 1.45
# With this, no other plan is tried.
_AMPLE_GAIN = 5
# A plan that is within this of what full vectors could do leaves lanes across an outer loop nothing to win.
_NEAR_THE_BEST = 1.5


class Planner:
    def __init__(self, machine: Machine, threads: int, journal: Journal, may_part: bool = True) -> None:
        """The parts of a loop are not parted again, since each attempt plans all the loops inside anew."""
        self._machine, self._threads, self._journal, self._may_part = machine, threads, journal, may_part
        self._innermost = Innermost(machine, journal)

    def improve(self, context: Context, nodes: Sequence[Node]) -> Body:
        done: list[Node] = []
        waiting: list[Node] = []
        for node in nodes:
            separated = self._with_contractions(context.for_part(), node) if isinstance(node, Loop) else None
            if separated is None:
                waiting.append(node)
            else:
                context = context.for_part()
                done += [*self._others(context, waiting), *separated]
                waiting = []
        return (*done, *self._others(context, waiting))

    def _with_contractions(self, context: Context, loop: Loop) -> Body | None:
        sites = dependences.sites([loop] if tree.is_regular([loop]) else [])
        if not any(len(site.loops) >= 3 and site.store.target in site.store.reads for site in sites):
            return None
        if (distributed := Distribute(loop.name).attempt(context, loop)) is None:
            return None
        scope = distributed[0] if isinstance(distributed[0], Scope) else None
        pieces = scope.body if scope else distributed
        matches = [tiles.worth_packing(context, piece) if isinstance(piece, Loop) else None for piece in pieces]
        matches = [None if match is None or _is_tiny(match, scope is not None) else match for match in matches]
        if not any(matches):
            return None
        if len(pieces) > 1:
            self._journal.did(loop, f"distributed into {len(pieces)} nests")
        done: list[Node] = []
        for match, group in itertools.groupby(zip(matches, pieces, strict=True), lambda pair: pair[0]):
            done += self._in_pairs(context, match) if match else self._others(context, [piece for _, piece in group])
        return (Scope(scope.buffers, tuple(done)),) if scope else tuple(done)

    def _in_pairs(self, context: Context, match: Contraction) -> Sequence[Node]:
        decision = Pair(match.nest.name)
        paired, *rest = decision.attempt(context, match.nest) or (None,)
        if not isinstance(paired, Loop) or (shorter := tiles.worth_packing(context, paired)) is None:
            return self._packed(context, match)
        self._journal.did(match.nest, decision.remark)
        for_rest = Planner(self._machine, 1, Journal())
        return [*self._packed(context, shorter), *for_rest._others(context, rest)]

    def _packed(self, context: Context, match: Contraction) -> Body:
        threads = self._threads if self._is_worth_threads(context, match.nest) else 1
        pack = tiles.packing(context, match, self._machine, threads)
        self._journal.did(match.nest, pack.remark)
        if threads > 1:
            self._journal.did(match.nest, Threads(pack.loop, threads).remark)
        return pack.apply(context, match.nest)

    def _is_worth_threads(self, context: Context, node: Node) -> bool:
        is_free = self._threads > 1 and all(outer.threads == 1 for outer in context.loops)
        return is_free and costs.work(context, [node]) >= _WORK_FOR_A_THREAD

    def _others(self, context: Context, nodes: Sequence[Node]) -> list[Node]:
        ordered = [self._with_unit_stride(context, node) for node in nodes]
        if len(ordered) > 1 and (swept := self._swept(context, ordered)):
            return list(swept)
        context = context.for_part()
        merged: list[Node] = []
        for node in ordered:
            if merged and (fused := self._fused(context, merged[-1], node)):
                merged[-1] = fused
            else:
                merged.append(node)
        return [part for node in merged for part in self._node(context, node)]

    def _with_unit_stride(self, context: Context, node: Node) -> Node:
        if not isinstance(node, Loop) or not tree.is_regular([node]):
            return node
        attempts = (decision.attempt(context, node) for decision in orders.for_unit_stride(context, node))
        (reordered,) = next(filter(None, attempts), (None,))
        if not isinstance(reordered, Loop):
            return node
        # A loop that would stay scalar inside does better as the vector loop around the others.
        band, moved = tree.band(node), tree.band(reordered)[-1]
        if any(strides.is_scattered(cell, moved.name) for cell in tree.cells(moved.body)):
            depth = [each.name for each in band].index(moved.name)
            if widths.wants_lanes(context.inside(*band[:depth]), band[depth]):
                return node
        self._journal.did(moved, "moved innermost, for unit stride")
        return reordered

    def _fit_for_a_front(self, context: Context, nodes: Sequence[Node]) -> tuple[Loop, ...]:
        """All of them or none. A front is one thread's work."""
        nests = tuple(node for node in nodes if isinstance(node, Loop) and not self._is_worth_threads(context, node))
        return nests if len(nests) == len(nodes) and tree.is_regular(nests) else ()

    def _swept(self, context: Context, nodes: Sequence[Node]) -> Body | None:
        nests = self._fit_for_a_front(context, nodes)
        decision = fronts.sweep(context, nests, self._machine) if nests else None
        if decision is None or (swept := decision.attempt(context, nests)) is None:
            return None
        swept = self._within_front(context, swept, nests)
        for nest, lag in zip(nests, wavefront.slant(context, None, nests, 0).lags, strict=True):
            self._journal.did(nest, f"{decision.remark}, {count(lag, 'row')} behind the first")
        if isinstance(swept[0], Scope):
            self._journal.did(nests[0], f"keeps only a few rows of {count(len(swept[0].buffers), 'buffer')}")
        return swept

    def _over_time(self, context: Context, loop: Loop) -> Body | None:
        inside = context.inside(loop)
        if loop.threads > 1 or not self._fit_for_a_front(inside, loop.body):
            return None
        nests = self._fit_for_a_front(inside, [self._with_unit_stride(inside, node) for node in loop.body])
        time = loop.holding(nests)
        decision = fronts.skew(context, time, nests, self._machine) if nests else None
        if decision is None or (skewed := decision.attempt(context, time)) is None:
            return None
        cut = [band[len(decision.sizes) - 1] for band in wavefront.bands_of(time, nests)]
        skewed = self._within_front(context, skewed, cut)
        self._journal.did(loop, decision.remark)
        return skewed

    def _within_front(self, context: Context, body: Body, cut: Sequence[Loop]) -> Body:
        def finish(around: Context, loop: Loop) -> Body | None:
            if all(loop.name != each.name for each in cut):
                return None
            if tree.loops(loop.body):
                return (loop.holding(self.improve(around.inside(loop), loop.body)),)
            is_crossing = any(strides.jumps(cell, loop.name) for cell in tree.cells(loop.body))
            return self._innermost.improve(around, replace(loop, is_final=is_crossing))

        return map_loops(context.for_part(), body, finish)

    def _fused(self, context: Context, first: Node, second: Node) -> Loop | None:
        if not isinstance(first, Loop) or not isinstance(second, Loop) or not self._share_data(context, first, second):
            return None
        keeps_parallel = not tree.loops(first.body) or self._is_worth_threads(context, first)
        decision = Fuse(first.name, 2, 0 if keeps_parallel else _MOST_LAG)
        (fused,) = decision.attempt(context, (first, second)) or (None,)
        if not isinstance(fused, Loop) or (keeps_parallel and dependences.carries(context, fused)):
            return None
        self._journal.did(second, decision.remark)
        return fused

    def _share_data(self, context: Context, first: Loop, second: Loop) -> bool:
        """Whether the second would find in a cache what the first has touched only if they were fused."""
        is_inner, pair = not tree.loops(first.body), (first, second)
        if not tree.is_regular(pair) or tree.size(pair) > _MOST_FUSED_SIZE or is_inner != (not tree.loops(second.body)):
            return False
        theirs = {cell.buffer for cell in tree.cells([second])}
        if not any(cell.buffer in theirs and first.name in cell.variables for cell in tree.cells([first])):
            return False
        # Nests that walk down columns have better things ahead, which fusion would block.
        if any(strides.jumps(cell, loop.name) for loop in tree.innermost(pair) for cell in tree.cells(loop.body)):
            return False
        return costs.footprint(context, pair) >= (self._machine.level_1 if is_inner else self._machine.level_2)

    def _node(self, context: Context, node: Node) -> Sequence[Node]:
        if isinstance(node, If):
            inside = self.improve(context.given(node.conditions), node.body)
            return tree.guarded(node.conditions, inside, self.improve(context, node.otherwise))
        if not isinstance(node, Loop) or not node.upper:
            is_placed_by_data = isinstance(node, tree.Store) and node.target.depends_on_data
            self._journal.follows_data |= is_placed_by_data or isinstance(node, Loop | Branch)
            around = context.inside(node) if isinstance(node, Loop) else context
            return [tree.with_bodies(node, lambda body: self.improve(around, body))]
        is_regular = tree.is_regular([node])
        loop = self._on_threads(context, self._with_strips_outermost(context, node) if is_regular else node)
        if is_regular and differences.are_all(loop):
            summed = differences.along_rows(context, loop, self._journal, self.improve)
            return self._innermost.improve(context, loop) if summed is None else summed
        for attempt in (self._in_tiles, self._over_time, self._across_lanes):
            if is_regular and tree.loops(loop.body) and (changed := attempt(context, loop)) is not None:
                return changed
        return self._cheapest(context, loop)

    def _cheapest(self, context: Context, loop: Loop) -> Body:
        """The plain plan, unless it is far from what vectors could do and another is priced well below it."""
        journal, prices = Journal(), Prices(self._machine)
        plain = Planner(self._machine, self._threads, journal, self._may_part)._plainly(context, loop)
        price, narrow = prices.of(context, plain), widths.one_vector(self._machine, loop)
        is_settled = loop.is_final or loop.is_fallback or any(each.threads > loop.threads for each in tree.loops(plain))
        if not is_settled and price > _NEAR_THE_BEST * prices.at_best(context, loop, narrow):
            in_lanes = self._as_programs(context, loop, journal)
            is_enough = in_lanes is not None and in_lanes.price * _AMPLE_GAIN < price
            plans = [in_lanes, *(self._by_parts(context, loop) if self._may_part and not is_enough else ())]
            best = min(filter(None, plans), key=lambda plan: plan.price, default=None)
            has_data = journal.follows_data or any(store.gathers for store in tree.stores([loop]))
            least_gain = _LEAST_GAIN_WITH_DATA if has_data else _LEAST_GAIN
            if best is not None and best.price * least_gain < price:
                self._journal.adopt(best.journal)
                return best.body
            if in_lanes is not None and journal.follows_data:
                journal.did_not(loop, f"not vectorised: {programs.why_no_gain(loop)}")
        self._journal.adopt(journal)
        return plain

    def _plainly(self, context: Context, loop: Loop) -> Body:
        if not tree.loops(loop.body):
            return self._innermost.improve(context, loop)
        for attempt in (self._along_diagonals, self._jammed, self._triangular) if tree.is_regular([loop]) else ():
            if (changed := attempt(context, loop)) is not None:
                return changed
        return versions.around(context, loop, self.improve(context.inside(loop), loop.body))

    def _as_programs(self, context: Context, loop: Loop, rivals_journal: Journal) -> Plan | None:
        try:
            return programs.in_lanes(context, _held(context, loop), self._machine) if tree.loops(loop.body) else None
        except Illegal as why:
            if rivals_journal.follows_data:
                rivals_journal.did_not(loop, f"not vectorised: {why}")
            return None

    def _by_parts(self, context: Context, loop: Loop) -> Iterator[Plan]:
        for decision, cut in parts.cuts(context, loop):
            journal = Journal()
            journal.did(loop, decision.remark)
            # What becomes of a short rest is not worth a remark.
            planner, for_rests = (Planner(self._machine, 1, each, may_part=False) for each in (journal, Journal()))
            body = parts.planned(context, loop, cut, planner._node, for_rests._finished)
            if not journal.follows_data:
                yield Plan(body, journal, Prices(self._machine).of(context, body))

    def _on_threads(self, context: Context, loop: Loop) -> Loop:
        if not self._is_worth_threads(context, loop) or extents.trips(context, loop) < self._threads:
            return loop
        decision = Threads(loop.name, self._threads)
        try:
            (shared,) = decision.apply(context, loop)
        except Illegal as why:
            self._journal.did_not(loop, f"not on threads: {why}")
            return loop
        self._journal.did(loop, decision.remark)
        return shared

    def _with_strips_outermost(self, context: Context, loop: Loop) -> Loop:
        decision = orders.strips_outermost(context, loop, self._machine)
        (moved,) = (decision and decision.attempt(context, loop)) or (None,)
        if not isinstance(moved, Loop) or not costs.suits_vectors(moved.body):
            return loop
        if Vectorize(moved.name, (widths.outer_lanes(self._machine, moved),)).attempt(context, moved) is None:
            return loop
        self._journal.did(moved, "moved outermost, to keep a strip in the cache")
        return moved

    def _in_tiles(self, context: Context, loop: Loop) -> Body | None:
        for decision in orders.tilings(context, loop, self._machine):
            if (tiled := decision.attempt(context, loop)) is not None:
                self._journal.did(loop, decision.remark)
                return tiled
        return None

    def _across_lanes(self, context: Context, loop: Loop) -> Body | None:
        if (
            not widths.wants_lanes(context, loop)
            or tree.steers(loop.name, loop.body)
            or widths.walks_rows(loop)
            or not costs.suits_vectors(loop.body)
        ):
            return None
        lanes = min(widths.outer_lanes(self._machine, loop), loop.trips or widths.MOST_LANES)
        decision = programs.decision_for(loop, self._machine, lanes, widths.one_vector(self._machine, loop))
        if (vectors := decision.attempt(context, _held(context, loop))) is not None:
            self._journal.did(loop, f"vectorised across its inner loops, {decision.widths[0]} at a time")
        return vectors

    def _jammed(self, context: Context, loop: Loop) -> Body | None:
        if (copies := widths.copies(context, loop)) < 2 or not jamming.shares_inner_loops(loop):
            return None
        decision, held = Jam(loop.name, copies), _held(context, loop)
        if self._accumulates_in_lanes(context, held):
            return None
        if not jamming.shares_inner_loops(held) or (jammed := decision.attempt(context, held)) is None:
            return None
        self._journal.did(loop, decision.remark)
        return map_loops(context, jammed, self._finished)

    def _accumulates_in_lanes(self, context: Context, loop: Loop) -> bool:
        """Whether its inner loops have chains enough of their own."""
        if any(store.target.in_memory and loop.name not in store.target.variables for store in tree.stores(loop.body)):
            return False
        alone = Planner(self._machine, 1, Journal())._finished(context, loop)
        vectorised = {each.label for each in tree.loops(alone) if any(inner.lanes > 1 for inner in tree.loops([each]))}
        return all(each.label in vectorised for each in tree.innermost([loop]))

    def _finished(self, context: Context, loop: Loop) -> Body:
        """With only its innermost loops left to treat."""
        if not tree.loops(loop.body):
            return self._innermost.improve(context, loop)
        # The last copy is the nearest to the end of the loop.
        inside = context.inside(loop).given(high - loop.index - loop.step for high in loop.upper)
        return (loop.holding(map_loops(inside, loop.body, self._finished)),)

    def _triangular(self, context: Context, loop: Loop) -> Body | None:
        if extents.trips(context, loop) < 8 * widths.LEAST_TRIPS or not tree.steers(loop.name, loop.body):
            return None
        narrow = widths.one_vector(self._machine, loop)
        decision = SplitTriangle(
            loop.name, 4 * narrow if widths.wants_lanes(context, loop) else widths.copies(context, loop)
        )
        if (split := decision.attempt(context, loop)) is None:
            return None
        over, rectangle = tree.loops(split)[:2]
        shared = self._across_lanes(context.inside(over), rectangle) or self._jammed(context.inside(over), rectangle)
        if shared is None:
            return None
        self._journal.did(loop, decision.remark)

        def finish(around: Context, each: Loop) -> Body | None:
            return None if each is over else shared if each is rectangle else self._finished(around, each)

        return map_loops(context, split, finish)

    def _along_diagonals(self, context: Context, loop: Loop) -> Body | None:
        """For rows that depend on each other, and whose elements do too."""
        inner, lanes = tree.band(loop)[-1], min(widths.one_vector(self._machine, loop), 16)
        if tree.loops(inner.body) or costs.latency(inner) < 2 or not dependences.carries(context, loop):
            return None
        is_long = extents.trips(context, loop) >= 2 * lanes and extents.trips(context.inside(loop), inner) >= 4 * lanes
        decision = Diagonals(loop.name, lanes)
        if not is_long or not costs.suits_vectors(inner.body) or (skewed := decision.attempt(context, loop)) is None:
            return None
        self._journal.did(loop, decision.remark)
        return skewed


def _is_tiny(match: Contraction, needs_buffer: bool) -> bool:
    """Many small products gain more from a lane for each. A short sum does not repay a buffer for its results."""
    loops, most = (match.reductions, _SHORT_SUM) if needs_buffer else ([match.columns, *match.reductions], _TINY_SIDE)
    return all(each.trips is not None and each.trips <= most for each in loops)


def _held(context: Context, outer: Loop) -> Loop:
    (held,) = Hold(outer.name).apply(context, outer)
    assert isinstance(held, Loop)
    return held
