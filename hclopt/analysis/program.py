"""Everything that some ops read and write, followed into the functions that they call."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from hclopt.analysis.accesses import Access, Memory
from hclopt.analysis.aliases import Storage, has_distinct_elements, storage_of
from hclopt.analysis.effects import QUEUES, effects_of
from hclopt.analysis.linear import ZERO, Linear, number, variable
from hclopt.analysis.places import Place, Places
from hclopt.hcl import streams
from hclopt.ir import effects, ops
from hclopt.ir.accesses import ELEMENTWISE, access_of
from hclopt.ir.symbols import Symbols
from hclopt.native.bindings import ir

_OUTPUT = Memory("the program's output", Storage("distinct", "output"), "output")
_UNKNOWN = Memory("a buffer", Storage("unknown"))


class Site(NamedTuple):
    op: ir.Operation
    loops: tuple[ir.Operation, ...]
    """The loops around the op and around the calls that lead to it, outermost first."""


OpAccess = Access[Site]


@dataclass(frozen=True)
class _Frame:
    """The calls that lead to an op."""

    function: ir.Operation
    callees: tuple[str, ...] = ()
    call: int = -1
    """Tells the local buffers of one call from those of another."""
    depth: int = 0
    """The number of loops around the calls."""
    buffers: Mapping[ir.Value, Memory] = field(default_factory=dict)


class AccessModel(Places):
    """The accesses of one function. Valid until ops are erased."""

    def __init__(self, function: ir.Operation, distinct_arguments: bool = False) -> None:
        super().__init__(function)
        self._distinct_arguments = distinct_arguments
        self._symbols = Symbols()
        self._clock = itertools.count()

    def accesses(self, siblings: Iterable[ir.Operation]) -> list[OpAccess]:
        """The accesses of these ops, in the order of the text."""
        accesses: list[OpAccess] = []
        for op in siblings:
            place = self.of(op)
            time = tuple(part for name in place.domain.loops for part in (ZERO, variable(name)))
            accesses += self._visit(op, place, time, _Frame(self.function))
        return accesses

    def _visit(self, op: ir.Operation, place: Place, time: tuple[Linear, ...], frame: _Frame) -> Iterator[OpAccess]:
        tick = next(self._clock)
        now = (*time, number(tick))
        if (callee := self._callee(op)) is not None and ops.symbol_name(callee) not in frame.callees:
            pairs = list(zip(ops.body(callee).arguments, op.operands, strict=True))
            known = {**place.known, **{inner: self.form(place, outer) for inner, outer in pairs}}
            buffers = {inner: self._buffer(outer, frame) for inner, outer in pairs}
            frame = _Frame(callee, (*frame.callees, ops.symbol_name(callee)), tick, len(place.loops), buffers)
            for child in ops.children(callee):
                yield from self._visit(child, replace(place, known=known), time, frame)
            return
        site = Site(op, place.loops)
        if (own := effects_of(op)) is None:
            anything = Memory(f"whatever '{op.name}' touches", Storage("unknown"))
            yield Access(anything, True, None, place.domain, now, site)
        for value, writes in own or ():
            buffer = _OUTPUT if value is None else self._buffer(value, frame)
            yield Access(
                buffer, writes, () if value is None else self._indices(op, value, place), place.domain, now, site
            )
        for position, region in enumerate(op.regions):
            if len(region.blocks):
                inner = self.enter(place, op, position)
                later = (*now, variable(inner.domain.loops[-1])) if len(inner.loops) > len(place.loops) else time
                for child in (child for block in region.blocks for child in ops.ops_in(block)):
                    yield from self._visit(child, inner, later, frame)

    def _callee(self, op: ir.Operation) -> ir.Operation | None:
        callee = self._symbols.lookup(op, ops.string_attribute(op, "callee")) if op.name == "func.call" else None
        return callee if callee is not None and len(ops.blocks(callee)) == 1 else None

    def _indices(self, op: ir.Operation, buffer: ir.Value, place: Place) -> tuple[Linear | None, ...] | None:
        if op.name in ELEMENTWISE and (access := access_of(op)).buffer == buffer:
            if (map_ := access.map) is not None:
                return tuple(self.forms(place, map_, access.subscripts))
            return tuple(self.form(place, value) for value in access.subscripts)
        if op.name in QUEUES and op.operands[QUEUES[op.name]] == buffer:
            is_array = "S" in (streams.axes(buffer.type) or "") or ops.is_tensor(buffer.type)
            return None if is_array else ()
        return None

    def buffer(self, value: ir.Value) -> Memory:
        """The buffer that a value of the function itself stands for."""
        return self._buffer(value, _Frame(self.function))

    def _buffer(self, value: ir.Value, frame: _Frame) -> Memory:
        if value in frame.buffers:
            return frame.buffers[value]
        maker, identity = ops.defining_op(value), (frame.call, value)
        view = identity if has_distinct_elements(value) else None
        if maker is not None and maker.name in effects.VIEWS:
            source = self._buffer(maker.operands[0], frame)
            # A view that is made in a loop may be another one each time.
            is_fixed = maker.parent == self.function
            return source if maker.name == "memref.cast" else source._replace(view=view if is_fixed else None)
        storage = storage_of(value, self._distinct_arguments)
        if storage.kind == "global":
            return Memory(f"@{storage.identity}", storage, view and storage)
        if maker is None:
            is_argument = storage.kind != "unknown"
            return Memory(f"%arg{ir.BlockArgument(value).arg_number}", storage, view) if is_argument else _UNKNOWN
        if storage.kind == "unknown" and not self._returns_fresh_buffer(maker):
            return _UNKNOWN
        depth = frame.depth + len(Places(frame.function).of(maker).loops)
        name = ops.string_attribute(maker, "name") or "a local buffer"
        return Memory(name, Storage("distinct", identity), view, depth)

    def _returns_fresh_buffer(self, op: ir.Operation) -> bool:
        if (callee := self._callee(op)) is None or len(op.results) != 1:
            return False
        maker = ops.defining_op(ops.terminator(ops.body(callee)).operands[0])
        return maker is not None and maker.name == "memref.alloc"
