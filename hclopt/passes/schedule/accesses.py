"""Everything that some ops read and write, followed into the functions that they call."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace

from hclopt.hcl import dialect, streams
from hclopt.hcl.partitions import is_partitioned
from hclopt.ir import effects, layouts, ops
from hclopt.ir.symbols import Symbols
from hclopt.native.bindings import ir
from hclopt.passes.schedule import reductions
from hclopt.passes.schedule.indices import ACCESSES, Space
from hclopt.passes.schedule.places import Place, Places

_FRESH = {*effects.ALLOCATIONS, *dialect.named("get_global_fixed", "stream_construct", "transform_layout")}
_PRINTS = {"vector.print", *dialect.named("print", "print_memref")}
_WITHOUT_EFFECT = {
    *dialect.with_role("pure", "handle", "hint", "schedule"),
    *dialect.named("yield", "and", "or", "stream_construct", "get_global_fixed"),
    *effects.ALLOCATIONS,
    *effects.TERMINATORS,
    *effects.STRUCTURED,
    *("scf.index_switch", "scf.execute_region", "scf.reduce.return"),
}
_QUEUES = {**streams.SHIELDED, "allo.stream_put": 0, "allo.stream_get": 0}
_ONLY_READ = {*effects.LOADS, "vector.transfer_read", *dialect.named("transform_layout"), *_PRINTS}
_ONLY_ON_OPERANDS = {*effects.STORES, "vector.transfer_write", "memref.dealloc", "memref.atomic_rmw", "memref.copy"}


@dataclass(frozen=True)
class Buffer:
    name: str
    root: str | None = None
    """Buffers with different roots do not overlap. One without may be anything."""
    view: str | None = None
    """Within one view, two accesses meet only if their indices are equal."""
    depth: int = 0
    """The number of loops around its allocation. Each of their iterations has a buffer of its own."""

    def may_overlap(self, other: Buffer) -> bool:
        return self.root is None or other.root is None or self.root == other.root


_OUTPUT = Buffer("the program's output", "output", "output")


@dataclass(frozen=True, eq=False)
class Access:
    op: ir.Operation
    buffer: Buffer
    writes: bool
    indices: tuple[str | None, ...] | None
    """None for an index that is not affine, or for an op that may touch any element."""
    place: Place
    time: tuple[str, ...]
    """Places in the text and loop indices in turn. Accesses happen in the lexicographic order of these."""
    update: reductions.Update | None = None

    @property
    def is_affine(self) -> bool:
        return self.indices is not None and all(self.indices) and self.buffer.view is not None

    @property
    def is_exact(self) -> bool:
        return self.is_affine and self.place.is_certain


@dataclass(frozen=True)
class _Frame:
    """The calls that lead to an op."""

    callees: tuple[str, ...] = ()
    key: str = ""
    buffers: Mapping[ir.Value, Buffer] = field(default_factory=dict)


_TOP = _Frame()


class Model(Places):
    """Valid until ops are erased."""

    def __init__(self, function: ir.Operation) -> None:
        super().__init__(function)
        self._symbols = Symbols()
        self._numbers: dict[ir.Value, int] = {}
        self._clock = itertools.count()
        self._updates: dict[ir.Value, reductions.Update] = {}

    @staticmethod
    def around(op: ir.Operation) -> Model:
        return Model(ops.enclosing(op, ("func.func",)))

    def accesses(self, siblings: Iterable[ir.Operation]) -> list[Access]:
        found: list[Access] = []
        for op in siblings:
            place = self.of(op)
            time = tuple(part for variable in place.variables("@") for part in ("0", variable))
            found += self._visit(op, place, time, _TOP)
        return found

    def _visit(self, op: ir.Operation, place: Place, time: tuple[str, ...], frame: _Frame) -> Iterator[Access]:
        now = (*time, str(next(self._clock)))
        if (callee := self._callee(op)) is not None and ops.symbol_name(callee) not in frame.callees:
            pairs = list(zip(ops.body(callee).arguments, op.operands, strict=True))
            known = {**place.known, **{inner: self.index(place, outer) for inner, outer in pairs}}
            buffers = {inner: self.buffer(outer, frame, place) for inner, outer in pairs}
            frame = _Frame((*frame.callees, ops.symbol_name(callee)), f"{now[-1]}:", buffers)
            for child in ops.children(callee)[:-1]:
                yield from self._visit(child, replace(place, known=known), time, frame)
            return
        for buffer, writes, indices in self._effects(op, place, frame):
            yield Access(op, buffer, writes, indices, place, now, self._update(op))
        for number, region in enumerate(op.regions):
            if len(region.blocks):
                inner = self.enter(place, op, number)
                later = (*now, inner.variables("@")[-1]) if len(inner.loops) > len(place.loops) else time
                for child in (child for block in region.blocks for child in ops.ops_in(block)):
                    yield from self._visit(child, inner, later, frame)

    def _callee(self, op: ir.Operation) -> ir.Operation | None:
        callee = self._symbols.lookup(op, ops.string_attribute(op, "callee")) if op.name == "func.call" else None
        return callee if callee is not None and len(ops.blocks(callee)) == 1 else None

    def _update(self, op: ir.Operation) -> reductions.Update | None:
        if (update := reductions.update_from(op)) is not None:
            self._updates[update.store.operands[0]] = update
        return self._updates.get(op.operands[0]) if op.name in effects.STORES else update

    def _effects(
        self, op: ir.Operation, place: Place, frame: _Frame
    ) -> Iterator[tuple[Buffer, bool, tuple[str | None, ...] | None]]:
        name, operands = op.name, list(op.operands)
        if name in streams.ACCESSES:
            slot, space = streams.ACCESSES[name], Space()
            if name in ACCESSES:
                indices = [self.expression(place, space, each) for each in space.indices(op)]
            else:
                indices = [self.index(place, value) for value in operands[slot + 1 :]]
            yield self.buffer(operands[slot], frame, place), slot == 1, tuple(indices)
        elif name in _QUEUES:
            # Taking an item changes a queue as much as adding one does.
            queue = operands[_QUEUES[name]]
            is_array = "S" in (streams.axes(queue.type) or "") or ops.is_tensor(queue.type)
            yield self.buffer(queue, frame, place), True, None if is_array else ()
            if name == "allo.stream_put" and ops.is_buffer(operands[1].type):
                yield self.buffer(operands[1], frame, place), False, None
        elif name in _WITHOUT_EFFECT or effects.is_pure(op):
            return
        elif name in _ONLY_READ or name in _ONLY_ON_OPERANDS or name.startswith("linalg."):
            written = effects.outputs(op) if name.startswith("linalg.") else range(name == "memref.copy", len(operands))
            for number, value in enumerate(operands):
                if ops.is_buffer(value.type):
                    yield self.buffer(value, frame, place), number in written and name not in _ONLY_READ, None
            if name in _PRINTS:
                yield _OUTPUT, True, ()
        else:
            yield Buffer(f"whatever '{name}' touches"), True, None

    def buffer(self, value: ir.Value, frame: _Frame = _TOP, place: Place | None = None) -> Buffer:
        """Takes the function's arguments not to overlap each other, or any global."""
        if value in frame.buffers:
            return frame.buffers[value]
        maker, key = ops.defining_op(value), f"{frame.key}{self._numbers.setdefault(value, len(self._numbers))}"
        view = key if _has_distinct_elements(value) else None
        if maker is None:
            is_argument = value.owner == ops.body(self.function)
            number = ir.BlockArgument(value).arg_number
            return Buffer(f"%arg{number}", key, view) if is_argument else Buffer("a buffer")
        name = ops.string_attribute(maker, "name")
        if maker.name == "memref.get_global":
            return Buffer(f"@{name}", f"@{name}", view and f"@{name}")
        if maker.name in _FRESH or self._returns_fresh_buffer(maker):
            # Loops around the call that leads here count too.
            home = ops.enclosing(maker, ("func.func",))
            outside = [loop for loop in (place.loops if place else ()) if not _is_in(loop, home)]
            return Buffer(name or "a local buffer", key, view, len(outside) + len(Places(home).of(maker).loops))
        source = self.buffer(maker.operands[0], frame, place) if maker.name in effects.VIEWS else Buffer("a buffer")
        # A view that is made in a loop may be another one each time.
        is_fixed = maker.parent == self.function
        return source if maker.name == "memref.cast" else replace(source, view=view if is_fixed else None)

    def _returns_fresh_buffer(self, op: ir.Operation) -> bool:
        if (callee := self._callee(op)) is None or len(op.results) != 1:
            return False
        maker = ops.defining_op(ops.terminator(ops.body(callee)).operands[0])
        return maker is not None and maker.name == "memref.alloc"


def _is_in(op: ir.Operation, function: ir.Operation) -> bool:
    return bool(ops.enclosing(op, ("func.func",)) == function)


def _has_distinct_elements(value: ir.Value) -> bool:
    type_ = value.type
    return not isinstance(type_, ir.MemRefType) or is_partitioned(type_) or layouts.has_distinct_elements(type_)
