"""Structured ops. A named one carries its body and its maps like a generic one, and so needs no meaning of its own."""

import itertools
import math
from collections.abc import Sequence

import numpy as np

from hclopt.interpreter.dialects import affine, arith, scf
from hclopt.interpreter.dialects import math as functions
from hclopt.interpreter.dialects.memref import contents_of
from hclopt.interpreter.faults import Stop, Undefined, Unsupported
from hclopt.interpreter.lanewise import lifted
from hclopt.interpreter.memory import MemRef, check_index
from hclopt.interpreter.op import Behaviour, Op, meaning, meaning_of, mixed_integers
from hclopt.interpreter.types import check_extents
from hclopt.interpreter.values import Lanes, Shape, Value
from hclopt.ir import ops
from hclopt.native import linalg_maps
from hclopt.native.bindings import ir

# With fewer points than this, numpy is slower than one point at a time.
_FEWEST_AT_ONCE = 8


class Space:
    """The loops that some indexing maps span."""

    def __init__(self, maps: Sequence[ir.AffineMap]) -> None:
        self.rank = maps[0].n_dims if maps else 0
        self.subscripts = [[affine.expression(each, self.rank) for each in map_.results] for map_ in maps]
        self.loops = [
            [each.position if isinstance(each, ir.AffineDimExpr) else None for each in m.results] for m in maps
        ]
        """For each subscript, the loop that it merely counts with, if any."""

    def extents(self, shapes: Sequence[Shape]) -> list[int]:
        by_loop: dict[int, int] = {}
        for loops, shape in zip(self.loops, shapes, strict=True):
            for loop, extent in zip(loops, shape, strict=True):
                if loop is not None and by_loop.setdefault(loop, extent) != extent:
                    raise Undefined(
                        f"is given both {by_loop[loop]} and {extent} for loop {loop}", (extent, by_loop[loop])
                    )
        return [by_loop[loop] for loop in range(self.rank)]

    def index(self, operand: int, point: Sequence[Value]) -> tuple[Value, ...]:
        return tuple(subscript(point) for subscript in self.subscripts[operand])

    def check_ranges(self, shapes: Sequence[Shape], extents: Sequence[int]) -> None:
        grid = np.indices(extents, sparse=True)
        for operand, shape in enumerate(shapes):
            if None in self.loops[operand]:
                index = self.index(operand, grid)
                for pick in (np.min, np.max):
                    _check_reach([int(pick(each)) for each in index], shape)


def _check_reach(index: list[int], shape: Shape) -> None:
    try:
        check_index(index, shape)
    except Undefined as fault:
        fault.extents = next(((n, place + 1) for place, n in zip(index, shape, strict=True) if place >= n), None)
        raise


def _body_takes_lanes(op: Op) -> bool:
    inside = ops.ops_in(ops.body(op.operation))[:-1]
    return all((known := meaning_of(each.name)) and known.takes_lanes for each in inside)


def _racing_loops(op: Op, written: Sequence[Sequence[int | None]]) -> list[int]:
    """Those that are said to be parallel, and yet write one element again and again."""
    stated = [str(each) for each in op.attribute("iterator_types") or ()]
    return [
        number
        for number, kind in enumerate(stated)
        if "parallel" in kind and any(None not in loops and number not in loops for loops in written)
    ]


class _Structured:
    def __init__(self, op: Op) -> None:
        maps = linalg_maps.of(op.operation)
        if maps is None:
            raise Unsupported("is not an op that the interpreter knows")
        if any(type_.cell or (type_.form == "vector") for type_ in op.operands) or any(each.n_symbols for each in maps):
            raise NotImplementedError("vectors as elements, or maps with symbols")
        self._op, self._space, self._body = op, Space(maps), op.region()
        self._outputs = range(len(maps) - len(op.terminator().operands), len(maps))
        written = [self._space.loops[number] for number in self._outputs]
        self._parallel = [loop for loop in range(self._space.rank) if all(loop in loops for loops in written)]
        is_written_once = all(None not in loops and len(set(loops)) == len(loops) for loops in written)
        self._takes_lanes = is_written_once and _body_takes_lanes(op)
        self._racing = _racing_loops(op, written)
        is_reduction = len(self._parallel) < self._space.rank
        self._loosen: list[Behaviour] = [
            scf.in_any_order(op, op.operand_kind(number)) if is_reduction else (lambda value: value)
            for number in self._outputs
        ]

    def __call__(self, *operands: Value) -> list[Value]:
        op, space = self._op, self._space
        shapes = [
            () if type_.form == "scalar" else each.shape for each, type_ in zip(operands, op.operands, strict=True)
        ]
        extents = space.extents(shapes)
        if 0 in extents:
            return [
                loosen(operands[number])
                for number, loosen in zip(self._outputs, self._loosen, strict=True)
                if op.results
            ]
        if any(extents[loop] > 1 for loop in self._racing):
            op.unspecified("writes one element in several iterations of a parallel loop")
        at_once = math.prod(extents[loop] for loop in self._parallel)
        is_tangled = self._is_tangled(operands)
        is_whole = self._takes_lanes and at_once >= _FEWEST_AT_ONCE and not (is_tangled or op.machine.is_symbolic)
        op.machine.expect(math.prod(extents) // (100 if is_whole else 1))
        space.check_ranges(shapes, extents)
        data = self._working_copies(operands, shapes, is_whole)
        outer = op.machine.iteration
        (self._whole_tensors if is_whole else self._point_by_point)(data, extents)
        op.machine.iteration = outer
        for number in self._outputs:
            if isinstance(operands[number], MemRef) and is_whole:
                operands[number].write(data[number])
        return [data[number] for number in self._outputs if op.results]

    def _working_copies(self, operands: Sequence[Value], shapes: Sequence[Shape], reads_buffers: bool) -> list[Value]:
        """The operands, with outputs that may be written in place."""
        op = self._op
        data = [
            contents_of(op, each) if reads_buffers and type_.form != "scalar" else each
            for each, type_ in zip(operands, op.operands, strict=True)
        ]
        for number in self._outputs:
            if isinstance(data[number], Lanes):
                op.machine.spend_on(shapes[number])
                data[number] = data[number].copy()
        return data

    def _is_tangled(self, operands: Sequence[Value]) -> bool:
        """Whether one iteration writes what another reads, so that the order of the iterations would show."""
        for written in (number for number in self._outputs if isinstance(operands[number], MemRef)):
            for number, other in enumerate(operands):
                if number != written and isinstance(other, MemRef) and other.overlaps(operands[written]):
                    is_in_place = (
                        self._space.loops[number] == self._space.loops[written]
                        and None not in self._space.loops[number]
                    )
                    if not (
                        is_in_place
                        and len(self._parallel) == self._space.rank
                        and other.is_same_view(operands[written])
                    ):
                        self._op.unspecified("reads what another of its iterations writes")
                        return True
        return False

    def _whole_tensors(self, data: list[Value], extents: list[int]) -> None:
        """All parallel loops at once, for one point of the others after another."""
        space, machine = self._space, self._op.machine
        grid = dict(
            zip(self._parallel, np.indices([extents[loop] for loop in self._parallel], sparse=True), strict=True)
        )
        counters = {loop: Lanes(array.astype(object)) for loop, array in grid.items()}
        others = [loop for loop in range(space.rank) if loop not in grid]
        carried = {n: self._aligned(data[n], n) for n in self._outputs if set(space.loops[n]) == set(grid)}
        for rest in itertools.product(*(range(extents[loop]) for loop in others)):
            fixed = dict(zip(others, rest, strict=True))
            point = [(grid | fixed)[loop] for loop in range(space.rank)]
            machine.iteration = [(counters | fixed)[loop] for loop in range(space.rank)]
            machine.spend(4 * len(data))
            arguments = [carried[n] if n in carried else self._gathered(each, n, point) for n, each in enumerate(data)]
            for number, loosen, value in zip(self._outputs, self._loosen, self._body(*arguments), strict=True):
                if number in carried:
                    carried[number] = loosen(value)
                else:
                    data[number].put(space.index(number, point), loosen(value))
        for number, value in carried.items():
            order = [self._parallel.index(loop) for loop in space.loops[number] if loop is not None]
            data[number].put(..., value.transpose(order) if isinstance(value, Lanes) and value.shape else value)

    def _aligned(self, lanes: Lanes, number: int) -> Lanes:
        return lanes.transpose([self._space.loops[number].index(loop) for loop in self._parallel])

    def _gathered(self, operand: Value, number: int, point: list[Value]) -> Value:
        if self._op.operands[number].form == "scalar":
            return operand
        index = self._space.index(number, point)
        return operand.part(*index) if any(isinstance(each, np.ndarray) for each in index) else operand.scalar(index)

    def _point_by_point(self, data: list[Value], extents: list[int]) -> None:
        op, space = self._op, self._space
        is_scalar = [type_.form == "scalar" for type_ in op.operands]
        points = itertools.product(*map(range, extents))
        may_order_show = not self._takes_lanes and len(self._parallel) == space.rank
        for point in op.machine.in_any_order(points) if may_order_show else points:
            op.machine.iteration = point
            op.machine.spend(3 * len(data))
            indices = [space.index(number, point) for number in range(len(data))]
            arguments = [
                each if scalar else each.load(index) if isinstance(each, MemRef) else each.scalar(index)
                for each, scalar, index in zip(data, is_scalar, indices, strict=True)
            ]
            try:
                results = self._body(*arguments)
            except Stop as stop:
                stop.passes(f"in the iteration for {', '.join(map(str, point))} of this op", op.site)
                raise
            for number, loosen, value in zip(self._outputs, self._loosen, results, strict=True):
                target = data[number]
                (target.store if isinstance(target, MemRef) else target.put)(indices[number], loosen(value))


@meaning("linalg.*")
def _structured(op: Op) -> Behaviour:
    return _Structured(op)


@meaning("linalg.index", takes_lanes=True)
def _index(op: Op) -> Behaviour:
    loop = op.value("dim")
    return lambda: op.machine.iteration[loop]


def _delivered(result: Lanes, target: Lanes | MemRef) -> Lanes:
    check_extents(target.shape, result.shape, "is given a destination of the shape {} for a result of {}")
    if isinstance(target, MemRef):
        target.write(result)
    return result


@meaning("linalg.softmax")
def _softmax(op: Op) -> Behaviour:
    kind, axis = op.operand_kind(), op.value("dimension")
    largest, plus, minus, over = (arith.combining(op, how, kind) for how in ("maxnumf", "addf", "subf", "divf"))
    exp = lifted(op, functions.function(op, "exp", kind), kind)

    def along_axis(combine: Behaviour, lanes: Lanes) -> Value:
        total, *rest = (lanes.moved(lambda array, n=n: array.take([n], axis)) for n in range(lanes.shape[axis]))  # type: ignore[misc]
        for each in rest:
            total = combine(total, each)
        return total

    def run(source: Lanes | MemRef, target: Lanes | MemRef) -> Lanes:
        x = contents_of(op, source)
        if 0 in x.shape:
            return _delivered(x, target)
        powers = exp(minus(x, along_axis(largest, x)))
        return _delivered(over(powers, along_axis(plus, powers)), target)

    return run


class _Packing:
    """The two steps between a plain tensor and its tiles: splitting dimensions, and reordering them."""

    def __init__(self, op: Op, plain: Shape, dynamic_tiles: Sequence[Value]) -> None:
        tiled = op.integers("inner_dims_pos")
        tiles = dict(zip(tiled, mixed_integers(op.integers("static_inner_tiles"), dynamic_tiles), strict=True))
        if min(tiles.values(), default=1) < 1:
            raise Undefined("is given a tile that is not positive")
        sizes = [tiles.get(dimension, 1) for dimension in range(len(plain))]
        counts = [-(-extent // size) for extent, size in zip(plain, sizes, strict=True)]
        self.padded = tuple(count * size for count, size in zip(counts, sizes, strict=True))
        self.split = [extent for pair in zip(counts, sizes, strict=True) for extent in pair]
        outer = op.integers("outer_dims_perm") or range(len(plain))
        whole = [dimension for dimension in range(len(plain)) if dimension not in tiles]
        self.order = [*(2 * d for d in outer), *(2 * d + 1 for d in (*tiled, *whole))]
        self.packed = tuple(self.split[each] for each in self.order[: len(plain) + len(tiled)])
        self.inside = tuple(map(slice, plain))
        op.machine.spend_on(self.padded)


@meaning("linalg.pack")
def _pack(op: Op) -> Behaviour:
    group = op.grouping()

    def run(*operands: Value) -> Lanes:
        (source,), (target,), padding, tiles = group(operands)
        packing = _Packing(op, source.shape, tiles)
        if not padding:
            check_extents(
                source.shape, packing.padded, "has no padding value, and the shape {} where its tiles need {}"
            )
        check_extents(target.shape, packing.packed, "is given a destination of the shape {} for a result of {}")
        padded = op.filled(packing.padded, padding[0] if padding else 0, op.operand_kind())
        padded.put(packing.inside, contents_of(op, source))
        return _delivered(padded.reshape(packing.split).transpose(packing.order).reshape(packing.packed), target)

    return run


@meaning("linalg.unpack")
def _unpack(op: Op) -> Behaviour:
    def run(source: Lanes | MemRef, target: Lanes | MemRef, *tiles: Value) -> Lanes:
        packing = _Packing(op, target.shape, tiles)
        if source.shape != packing.packed:
            _check_spare_tiles(op, source.shape, packing.packed, len(target.shape))
        tiled = contents_of(op, source).part(*map(slice, packing.packed))
        split = tiled.reshape([packing.split[each] for each in packing.order]).transpose(
            np.argsort(packing.order).tolist()
        )
        return _delivered(split.reshape(packing.padded).part(*packing.inside), target)

    return run


def _check_spare_tiles(op: Op, given: Shape, needed: Shape, rank: int) -> None:
    """Tiling leaves an op more tiles than it needs."""
    try:
        check_extents(given, needed, "is given the shape {} where its result needs {}")
    except Undefined as fault:
        if given[rank:] != needed[rank:] or any(have < need for have, need in zip(given, needed, strict=True)):
            raise
        op.breaks_rule(fault)
