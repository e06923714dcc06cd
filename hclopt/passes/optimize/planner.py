"""Decides what is done to each loop, from the outside in. Every step is checked on the tree as it then stands."""

import itertools
from collections.abc import Collection, Sequence
from dataclasses import replace

from hclopt.passes.optimize import (
    contraction,
    costs,
    dependences,
    diagonals,
    distribution,
    fusion,
    interchange,
    narrowing,
    packing,
    registers,
    staging,
    strips,
    tree,
    wavefront,
    widths,
)
from hclopt.passes.optimize.dependences import Context
from hclopt.passes.optimize.innermost import Innermost
from hclopt.passes.optimize.journal import Journal
from hclopt.passes.optimize.machine import Machine
from hclopt.passes.optimize.tree import Body, Buffer, If, Loop, Node, Scope
from hclopt.support.diagnostics import count

# Waking a thread takes about as long as this many ops.
_WORK_FOR_A_THREAD = 400_000
_MOST_FUSED_SIZE = 200
_MOST_LAG = 2


class Planner:
    def __init__(self, machine: Machine, threads: int, whole: Body, temporaries: Collection[Buffer]) -> None:
        """Nothing but `whole` sees what the `temporaries` hold."""
        self._machine, self._threads, self._whole, self._temporaries = machine, threads, whole, temporaries
        self.journal = Journal()
        self._innermost = Innermost(machine, self.journal)

    def improve(self, context: Context, nodes: Sequence[Node]) -> Body:
        found: list[Node] = []
        waiting: list[Node] = []
        for node in nodes:
            separated = self._with_contractions(context, node) if isinstance(node, Loop) else None
            if separated is None:
                waiting.append(node)
            else:
                found += [*self._others(context, waiting), *separated]
                waiting = []
        return (*found, *self._others(context, waiting))

    def _with_contractions(self, context: Context, loop: Loop) -> Body | None:
        if not any(
            len(site.loops) >= 3 and site.store.target in site.store.reads for site in dependences.sites([loop])
        ):
            return None
        if (spilt := distribution.spill(distribution.distribute(context, loop))) is None:
            return None
        buffers, pieces = spilt
        matches = [contraction.match(context, piece) if isinstance(piece, Loop) else None for piece in pieces]
        if not any(matches):
            return None
        if len(pieces) > 1:
            self.journal.did(loop, f"distributed into {len(pieces)} nests")
        found: list[Node] = []
        for match, group in itertools.groupby(zip(matches, pieces, strict=True), lambda pair: pair[0]):
            found += self._packed(context, match) if match else self._others(context, [piece for _, piece in group])
        return (Scope(buffers, tuple(found)),) if buffers else tuple(found)

    def _packed(self, context: Context, match: contraction.Contraction) -> Body:
        threads = self._threads if self._is_worth_threads(context, match.nest) else 1
        blocking = packing.choose(context, match, self._machine, threads)
        self.journal.did(
            match.nest, f"a packed contraction with {blocking.tile_rows}x{blocking.tile_columns} in registers"
        )
        if threads > 1:
            self.journal.did(match.nest, f"on {threads} threads")
        return packing.kernel(context, match, blocking, threads)

    def _is_worth_threads(self, context: Context, loop: Loop) -> bool:
        is_free = self._threads > 1 and all(outer.threads == 1 for outer in context.loops)
        return is_free and costs.work(context, [loop]) >= _WORK_FOR_A_THREAD

    def _others(self, context: Context, nodes: Sequence[Node]) -> list[Node]:
        ordered = [self._with_unit_stride(context, node) for node in nodes]
        if len(ordered) > 1 and (swept := self._swept(context, None, ordered, nodes)):
            return list(swept)
        merged: list[Node] = []
        for node in ordered:
            if merged and (fused := self._fused(context, merged[-1], node)):
                merged[-1] = fused
            else:
                merged.append(node)
        return [part for node in merged for part in self._node(context, node)]

    def _with_unit_stride(self, context: Context, node: Node) -> Node:
        if not isinstance(node, Loop) or not (reordered := interchange.for_unit_stride(context, node)):
            return node
        # A loop that would stay scalar inside does better as the vector loop around the others.
        band, moved = tree.band(node), tree.band(reordered)[-1]
        if any(costs.is_scattered(cell, moved.name) for cell in tree.cells(moved.body)):
            depth = [each.name for each in band].index(moved.name)
            if widths.wants_lanes(context.inside(*band[:depth]), band[depth]):
                return node
        self.journal.did(moved, "moved innermost, for unit stride")
        return reordered

    def _swept(self, context: Context, time: Loop | None, nests: Sequence[Node], before: Sequence[Node]) -> Body:
        """`before` are the nests as they stand in the whole."""
        # A front is one thread's work.
        inside = context.inside(time) if time else context
        if any(isinstance(nest, Loop) and self._is_worth_threads(inside, nest) for nest in nests):
            return ()
        if (plan := wavefront.plan(context, time, nests, self._machine)) is None:
            return ()

        def finish(around: Context, loop: Loop) -> Sequence[Node]:
            if not tree.loops(loop.body):
                is_crossing = any(costs.jumps(cell, loop.name) for cell in tree.cells(loop.body))
                return self._innermost.improve(around, replace(loop, is_remainder=is_crossing))
            return [loop.holding(self.improve(around.inside(loop), loop.body))]

        has_all_uses = not context.loops and tuple(before) == self._whole
        swept, shrunk = wavefront.build(context, plan, self._temporaries if has_all_uses else (), finish)
        if swept and time:
            self.journal.did(time, f"skewed, so that {plan.steps} iterations sweep over the data together")
        for band, lag in zip(plan.bands, plan.skews[0].lags, strict=True) if swept and not time else ():
            self.journal.did(band[0], f"fused with its neighbours, {count(lag, 'row')} behind the first")
        if shrunk:
            self.journal.did(plan.bands[0][0], f"keeps only a few rows of {count(shrunk, 'buffer')}")
        return swept

    def _over_time(self, context: Context, loop: Loop) -> Body | None:
        if loop.threads > 1 or not strips.can_be_cut(loop):
            return None
        nests = [self._with_unit_stride(context.inside(loop), node) for node in loop.body]
        return self._swept(context, loop, nests, ()) or None

    def _fused(self, context: Context, first: Node, second: Node) -> Loop | None:
        if (
            not isinstance(first, Loop)
            or not isinstance(second, Loop)
            or costs.size([first, second]) > _MOST_FUSED_SIZE
        ):
            return None
        is_inner, pair = not tree.loops(first.body), (first, second)
        if is_inner != (not tree.loops(second.body)):
            return None
        shared = {cell.buffer for cell in tree.cells([first])} & {cell.buffer for cell in tree.cells([second])}
        reused = [cell for cell in tree.cells([first]) if cell.buffer in shared and first.name in cell.variables]
        cache = self._machine.level_1 if is_inner else self._machine.level_2
        if not reused or costs.footprint(context, pair) < cache:
            return None
        # Nests that walk down columns have better things ahead, which fusion would block.
        if any(costs.jumps(cell, loop.name) for loop in tree.innermost(pair) for cell in tree.cells(loop.body)):
            return None
        keeps_parallel = is_inner or self._is_worth_threads(context, first)
        fused = fusion.fuse(context, first, second, 0 if keeps_parallel else _MOST_LAG)
        if fused is None or (keeps_parallel and dependences.carries(context, fused)):
            return None
        self.journal.did(second, "fused with the loop before it")
        return fused

    def _node(self, context: Context, node: Node) -> Sequence[Node]:
        if isinstance(node, If):
            inside = self.improve(context.given(node.conditions), node.body)
            return [If(node.conditions, inside, self.improve(context, node.otherwise))]
        if not isinstance(node, Loop):
            return [tree.with_bodies(node, lambda body: self.improve(context, body))]
        node = self._with_strips_outermost(context, node)
        if self._is_worth_threads(context, node) and costs.trips(context, node) >= self._threads:
            if dependences.carries(context, node):
                self.journal.did_not(node, "not on threads: its iterations depend on each other")
            elif not tree.writes_vary_with(node):
                self.journal.did_not(node, "not on threads: it writes a variable that its iterations share")
            else:
                node = replace(node, threads=self._threads)
                self.journal.did(node, f"on {self._threads} threads")
        if not tree.loops(node.body):
            return self._innermost.improve(context, node)
        for attempt in (
            self._in_tiles,
            self._over_time,
            self._across_lanes,
            self._along_diagonals,
            self._jammed,
            self._triangular,
        ):
            if (found := attempt(context, node)) is not None:
                return found
        return [node.holding(self.improve(context.inside(node), node.body))]

    def _with_strips_outermost(self, context: Context, loop: Loop) -> Loop:
        """A strip of columns stays in the cache while the loop around it goes through the rows."""
        band = tree.band(loop)
        last = band[-1]
        if last is loop or not tree.loops(last.body) or not widths.wants_lanes(context.inside(*band[:-1]), last):
            return loop
        walked = [cell for inner in tree.innermost([loop]) for cell in tree.cells(inner.body)]
        is_reused = any(costs.runs_along(cell, last.name) and loop.name not in cell.variables for cell in walked)
        if not is_reused or costs.footprint(context.inside(loop), loop.body) < self._machine.level_2:
            return loop
        moved = interchange.permute(context, band, [last, *band[:-1]])
        if moved is None or not strips.can_vectorize(context, moved, widths.outer_lanes(self._machine, moved)):
            return loop
        self.journal.did(last, "moved outermost, to keep a strip in the cache")
        return moved

    def _in_tiles(self, context: Context, loop: Loop) -> Body | None:
        if (tiled := interchange.tile(context, loop, self._machine.level_2)) is None:
            return None
        if (squares := strips.in_squares(context, loop, widths.one_vector(self._machine, loop))) is not None:
            self.journal.did(loop, "tiled, and transposed in registers")
            return squares
        (rows, columns), tile = tiled
        self.journal.did(loop, f"tiled {rows.step}x{columns.step}")
        return tree.nest([replace(rows, threads=loop.threads), columns], [replace(tile, threads=1)])

    def _across_lanes(self, context: Context, loop: Loop) -> Sequence[Node] | None:
        if not widths.wants_lanes(context, loop) or tree.steers(loop.name, loop.body):
            return None
        lanes = min(widths.outer_lanes(self._machine, loop), loop.trips or widths.MOST_LANES)
        held = loop.holding(registers.around_inner_loops(context.inside(loop), loop.body))
        if not strips.can_vectorize(context, held, lanes):
            return None
        self.journal.did(loop, f"vectorised across its inner loops, {lanes} at a time")
        narrow = widths.one_vector(self._machine, loop)
        return strips.vectorize(
            staging.staged(context, narrowing.narrowed(held), lanes), [lanes, narrow] if narrow < lanes else [lanes]
        )

    def _jammed(self, context: Context, loop: Loop) -> Sequence[Node] | None:
        if (copies := widths.copies(context, loop)) < 2 or not strips.shares_inner_loops(loop):
            return None
        held = loop.holding(registers.around_inner_loops(context.inside(loop), loop.body))
        if not strips.shares_inner_loops(held) or not strips.can_jam(context, held, copies):
            return None
        self.journal.did(loop, f"unrolled by {copies} and jammed")
        whole, rest = strips.jam(held, copies)
        return [self._finished(context, each) for each in strips.present(whole, rest)]

    def _finished(self, context: Context, loop: Loop) -> Loop:
        """With only its innermost loops left to treat."""

        def finish(inside: Context, nodes: Body) -> Body:
            found: list[Node] = []
            for node in nodes:
                if isinstance(node, Loop) and not tree.loops(node.body):
                    found += self._innermost.improve(inside, node)
                elif isinstance(node, Loop):
                    found.append(self._finished(inside, node))
                else:
                    found.append(tree.with_bodies(node, lambda body: finish(inside, body)))
            return tuple(found)

        # The last copy is the nearest to the end of the loop.
        inside = context.inside(loop).given(high - loop.index - loop.step for high in loop.upper)
        return loop.holding(finish(inside, loop.body))

    def _triangular(self, context: Context, loop: Loop) -> Sequence[Node] | None:
        if costs.trips(context, loop) < 8 * widths.LEAST_TRIPS or not tree.steers(loop.name, loop.body):
            return None
        narrow = widths.one_vector(self._machine, loop)
        width = 4 * narrow if widths.wants_lanes(context, loop) else widths.copies(context, loop)
        if width < 2 or (split := strips.split_triangle(context, loop, width)) is None:
            return None
        over, buffers, rectangle, triangle = split
        inside = context.inside(over)
        shared = self._across_lanes(inside, rectangle) or self._jammed(inside, rectangle)
        if shared is None:
            return None
        self.journal.did(loop, "split into rectangles and triangles")
        triangle, rest = self._finished(inside, triangle), strips.whole_strips(loop, width)[1]
        strip = (Scope(buffers, (*shared, triangle)),) if buffers else (*shared, triangle)
        return [over.holding(strip), *(self._finished(context, each) for each in strips.present(rest))]

    def _along_diagonals(self, context: Context, loop: Loop) -> Sequence[Node] | None:
        """For rows that depend on each other, and whose elements do too."""
        inner, lanes = tree.band(loop)[-1], min(widths.one_vector(self._machine, loop), 16)
        if tree.loops(inner.body) or costs.latency(inner) < 2 or not dependences.carries(context, loop):
            return None
        if costs.trips(context, loop) < 2 * lanes or costs.trips(context.inside(loop), inner) < 4 * lanes:
            return None
        if (found := diagonals.vectorize(context, loop, lanes)) is not None:
            self.journal.did(loop, f"vectorised along diagonals, {lanes} rows at a time")
        return found
