"""Writes a kernel as a function."""

import contextlib
import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from hclopt.native.bindings import ir
from hclopt.passes.graph import costs, evaluation
from hclopt.passes.graph.expressions import Buffer, Load
from hclopt.passes.graph.index import Axis, Index, points
from hclopt.passes.graph.planning import Kernel
from hclopt.passes.graph.scalars import Held, Point, Writer, names, types

_AS_WRITTEN = "{loop_annotation = #llvm.loop_annotation<vectorize = <disable = true>, unroll = <disable = true>>}"
_NEUTRAL = {"arith.addf": -0.0, "arith.addi": 0, "arith.xori": 0, "arith.mulf": 1, "arith.muli": 1}
"""The other ops that may be done in any order can take a value twice, so they start each lane with the first."""
_MOST_UNROLLED = 160

Accumulators = list[list[Held]]
"""The accumulators of each point of a tile."""


class Function(NamedTuple):
    text: str
    """What follows the name. The first two parameters are the range of tasks to do."""
    parameters: list[Buffer | ir.Value]
    types: list[str]
    tasks: int


def function(kernel: Kernel, threads: int) -> Function:
    writer = _KernelWriter(kernel)
    tasks = writer.write(threads)
    declared = [
        f"{held.name}: {held.type}" + " {llvm.noalias}" * isinstance(key, Buffer)
        for key, held in writer.parameters.items()
    ]
    header = f'({", ".join(["%begin: i64, %end: i64", *declared])}) attributes {{passthrough = ["noinline"]}}'
    text = "\n".join([header + " {", *writer.lines, "return", "}"])
    return Function(text, list(writer.parameters), [held.type for held in writer.parameters.values()], tasks)


class _KernelWriter(Writer):
    def __init__(self, kernel: Kernel) -> None:
        super().__init__()
        self._kernel, self._formula = kernel, kernel.formula
        self._from_task: dict[Axis, str] = {}

    def write(self, threads: int) -> int:
        """The outer loops are joined into one over tasks, until there are enough to share evenly."""
        counts: dict[Axis, int] = {}
        for axis in self._formula.axes if threads > 1 else ():
            if math.prod(counts.values()) < 16 * threads:
                counts[axis] = math.ceil(axis.extent / self._kernel.tile.get(axis, 1))
        with self._loop("%begin", "%end") as (task, _):
            for axis, count in reversed(counts.items()):
                self._from_task[axis] = self.op(f"arith.remui {task}, {self.number(count)} : i64")
                task = self.op(f"arith.divui {task}, {self.number(count)} : i64")
            self._nest(self._formula.axes, [Point({})])
        return math.prod(counts.values())

    @contextlib.contextmanager
    def _scope(self, opening: str, closing: str = "}") -> Iterator[None]:
        self.lines.append(opening)
        outside, self.known = self.known, dict(self.known)
        yield
        self.known = outside
        self.lines.append(closing)

    @contextlib.contextmanager
    def _loop(self, start: str, end: str, carried: list[Held] | None = None) -> Iterator[tuple[str, list[Held]]]:
        """The body leaves the next values in the list that it is given, and `carried` then holds the last."""
        carried = [] if carried is None else carried
        inside, results = ([each._replace(name=self.fresh()) for each in carried] for _ in range(2))
        head = f"scf.for {(counter := self.fresh())} = {start} to {end} step {self.number(1)}"
        if carried:
            pairs = ", ".join(f"{new.name} = {old.name}" for new, old in zip(inside, carried, strict=True))
            head = f"{names(results)} = {head} iter_args({pairs}) -> ({types(carried)})"
        with self._scope(head + " : i64 {", "} " + _AS_WRITTEN):
            yield counter, inside
            if carried:
                self.lines.append(f"scf.yield {names(inside)} : {types(inside)}")
        carried[:] = results

    def _counted(self, count: int, name: str) -> Index:
        self.counters[axis := Axis(count)] = name
        return axis.index

    def _nest(self, axes: Sequence[Axis], tile: list[Point]) -> None:
        if not axes:
            self._body(tile)
            return
        axis, size = axes[0], self._kernel.tile.get(axes[0], 1)
        whole, rest = divmod(axis.extent, size)

        def inner(start: Index, length: int) -> None:
            step = self._kernel.lanes if axis is self._kernel.vector else 1
            lanes = {n: Axis(min(step, length - n)) for n in range(0, length, step)}
            moved = [
                point.moved(axis, start + n + lane.index, lane if step > 1 else None)
                for point in tile
                for n, lane in lanes.items()
            ]
            self._nest(axes[1:], moved)

        if axis in self._from_task and whole and rest:
            counter = self._from_task[axis]
            with self._scope(f"scf.if {self.op(f'arith.cmpi ult, {counter}, {self.number(whole)} : i64')} {{"):
                inner(self._counted(whole, counter) * size, size)
            with self._scope("else {"):
                inner(Index(constant=whole * size), rest)
            return
        if whole > 1 and axis in self._from_task:
            inner(self._counted(whole, self._from_task[axis]) * size, size)
        elif whole > 1:
            with self._loop(self.number(0), self.number(whole)) as (counter, _):
                inner(self._counted(whole, counter) * size, size)
        elif whole:
            inner(Index(), size)
        if rest:
            inner(Index(constant=whole * size), rest)

    def _body(self, tile: list[Point]) -> None:
        formula = self._formula
        assert isinstance(formula.target, Load)
        for point, check in itertools.product(tile, formula.checks):
            (holds,) = self.values([check.condition], point)
            all_hold = (
                self.op(f"vector.reduction <and>, {holds.name} : {holds.type} into i1")
                if holds.lanes > 1
                else holds.name
            )
            self.lines.append(f"cf.assert {all_hold}, {check.origin.attributes['msg']} {check.origin.location}")
        held = [
            [self.widened(each, point.lane.extent) for each in self.values(formula.starts, point)] for point in tile
        ]
        if self._kernel.vector in formula.reduced:
            held = self._reduce_in_lanes(tile, held)
        elif formula.steps:
            held = self._reduce(formula.reduced, tile, held, self._step)
        for point, accumulators in zip(tile, held, strict=True):
            self.store(formula.target, point, self.values([formula.value], point, accumulators)[0])

    def _step(self, tile: list[Point], held: Accumulators) -> Accumulators:
        for each in self._kernel.prefetches:
            first = each.address.substitute(tile[0].at).substitute({tile[0].lane: Index()})
            self.lines.append(
                f'"llvm.intr.prefetch"({self.pointer(each.buffer, first)}) '
                "<{rw = 0 : i32, hint = 2 : i32, cache = 1 : i32}> : (!llvm.ptr) -> ()"
            )
        return [
            [self.widened(new, point.lane.extent) for new in self.values(self._formula.steps, point, old)]
            for point, old in zip(tile, held, strict=True)
        ]

    def _reduce(
        self,
        axes: Sequence[Axis],
        tile: list[Point],
        held: Accumulators,
        step: Callable[[list[Point], Accumulators], Accumulators],
    ) -> Accumulators:
        if not axes:
            return step(tile, held)

        def inner(index: Index, before: Accumulators) -> Accumulators:
            return self._reduce(axes[1:], [point.moved(axes[0], index) for point in tile], before, step)

        # Unrolling a small window lets neighbouring points share their loads.
        work = points(axes) * len(tile) * max(1, costs.weight(self._formula.inner))
        is_small = step == self._step and points(axes) <= 9 and work <= _MOST_UNROLLED
        return self._repeat(axes[0].extent, held, inner, is_small)

    def _repeat(
        self, count: int, held: Accumulators, step: Callable[[Index, Accumulators], Accumulators], unrolled: bool
    ) -> Accumulators:
        if unrolled or count <= 1:
            for number in range(count):
                held = step(Index(constant=number), held)
            return held

        def grouped(flat: list[Held]) -> Accumulators:
            return [flat[start : start + len(held[0])] for start in range(0, len(flat), len(held[0]))]

        carried = [each for accumulators in held for each in accumulators]
        with self._loop(self.number(0), self.number(count), carried) as (counter, inside):
            inside[:] = itertools.chain(*step(self._counted(count, counter), grouped(inside)))
        return grouped(carried)

    def _reduce_in_lanes(self, tile: list[Point], starts: Accumulators) -> Accumulators:
        """Each lane reduces a part of the innermost loop, and the lanes are combined at the end."""
        combination = costs.combined_by(self._formula, fast_math=True)
        assert combination
        (op, term), (*outer, axis) = combination, self._formula.reduced
        lanes = min(self._kernel.lanes, 1 << axis.extent.bit_length() - 1)
        whole, rest = divmod(axis.extent, lanes)
        neutral = [
            self.values([evaluation.literal(_NEUTRAL[op.name], op.type)], tile[0])[0] if op.name in _NEUTRAL else start
            for (start,) in starts
        ]

        def combine(first: Held, second: Held) -> Held:
            # The flags of the op promise nothing about other orders.
            return self.apply(op.name, op.type, [first, second])

        def add(here: list[Point], start: Index, lane: Axis, before: Accumulators) -> Accumulators:
            after = []
            for point, (old,), nothing in zip(here, before, neutral, strict=True):
                (new,) = self.values([term], point.moved(axis, start + lane.index, lane))
                if lane.extent < lanes:
                    # A lone scalar becomes two lanes, of which one is taken.
                    new, filler = self.widened(new, max(lane.extent, 2)), self.widened(nothing, 2)
                    new = self.shuffled(new, filler, [*range(lane.extent), *[new.lanes] * (lanes - lane.extent)])
                after.append([combine(old, new)])
            return after

        def row(here: list[Point], before: Accumulators) -> Accumulators:
            after = self._repeat(whole, before, lambda n, held: add(here, n * lanes, Axis(lanes), held), unrolled=False)
            return add(here, Index(constant=whole * lanes), Axis(rest), after) if rest else after

        results = []
        partial = self._reduce(outer, tile, [[self.widened(each, lanes)] for each in neutral], row)
        for (start,), (total,) in zip(starts, partial, strict=True):
            while (half := total.lanes // 2) > 0:
                total = combine(*(self.shuffled(total, total, range(first, first + half)) for first in (0, half)))
            results.append([combine(start, total)])
        return results
