"""The buffers that a nest is given, and the elements that its subscripts name."""

import itertools
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from hclopt.analysis import aliases
from hclopt.analysis.linear import ZERO, Linear, number, variable
from hclopt.ir import effects, layouts, ops
from hclopt.ir.accesses import access_of
from hclopt.kernels.tree import Buffer, Cell, Value, bounds
from hclopt.kernels.tree.dependences import Context
from hclopt.native.bindings import ir
from hclopt.passes.optimize import flat_layouts
from hclopt.passes.optimize.assumptions import ROOM, Assumptions, Needs, joined
from hclopt.passes.optimize.carrying import IN_TURN
from hclopt.passes.optimize.flat_layouts import Layout
from hclopt.passes.optimize.forms import Condition, Form, Forms, Polynomial
from hclopt.passes.optimize.obstacles import Unsupported, is_scalar
from hclopt.passes.optimize.parameters import Parameters


class Element(NamedTuple):
    cell: Cell
    computed: dict[int, Value]
    """Data to be added to the indices of these numbers."""


class Buffers:
    def __init__(
        self,
        parameters: Parameters,
        assumptions: Assumptions,
        forms: Forms,
        written: Collection[ir.Value],
        flat: Mapping[ir.Value, Layout] | None,
    ) -> None:
        """Without the `flat` layouts, the cells of those buffers mean nothing: such a reading only finds them."""
        self._parameters, self._assumptions, self._forms = parameters, assumptions, forms
        self._written, self._flat = written, flat
        self.by_memref: dict[ir.Value, Buffer] = {}
        self._uses: dict[ir.Value, list[tuple[Polynomial, Context]]] = {}

    def flat_layouts(self) -> dict[ir.Value, Layout]:
        flat = {memref: uses for memref, uses in self._uses.items() if any(len(each) > 1 for each, _ in uses)}
        return {memref: flat_layouts.layout(uses, self._parameters) for memref, uses in flat.items()}

    def of(self, op: ir.Operation) -> Buffer:
        memref = access_of(op).buffer
        if memref not in self.by_memref:
            buffer = _described(f"m{len(self.by_memref)}", memref.type, (self._flat or {}).get(memref))
            if buffer is None:
                raise Unsupported(op, f"it accesses a buffer of type {memref.type}")
            self.by_memref[memref] = buffer
        if access_of(op).stores and not aliases.has_distinct_elements(memref):
            raise Unsupported(op, f"two indices of {memref.type} may be one element")
        return self.by_memref[memref]

    def doubt(self, op: ir.Operation, subscripts: Sequence[Value], context: Context) -> Condition | None:
        """Of a clamp or the like. One that picks a row matters only to dependences, and costs vectors nothing."""
        forms = [self._forms.of(each, context) for each in subscripts]
        indices = [index for form in forms for index in reversed(form.polynomial.values())]
        wanted = indices if access_of(op).buffer in self._written else indices[-1:]
        return next(filter(None, map(self._forms.doubt, wanted)), None)

    def element(self, op: ir.Operation, subscripts: Sequence[Value], context: Context) -> Element:
        buffer, forms = self.of(op), [self._forms.of(each, context) for each in subscripts]
        if len(forms) == 1:
            self._uses.setdefault(access_of(op).buffer, []).append((forms[0].polynomial, context))
            if buffer.products:
                return self._in_rows(op, forms[0], context)
            if self._flat is None and forms[0].linear is None:
                return self._parted(buffer, [sum(forms[0].polynomial.values(), ZERO)])
        indices, computed = [], {}
        for place, (subscript, form) in enumerate(zip(subscripts, forms, strict=True)):
            known = [] if form.linear is None else [self._known_part(form.linear)]
            room = self._assumptions.for_exactness(known, context)
            if form.linear is None or room is None:
                computed[place] = subscript
                indices.append(ZERO)
            else:
                self._assumptions.accept(form.needs + room)
                indices.append(form.linear)
        element = self._parted(buffer, indices)
        return Element(element.cell, dict(sorted((element.computed | computed).items())))

    def _known_part(self, index: Linear) -> Linear:
        return Linear({term: n for term, n in index.terms.items() if term not in self._forms.data}, index.constant)

    def _parted(self, buffer: Buffer, indices: Sequence[Linear]) -> Element:
        known = tuple(map(self._known_part, indices))
        computed = {n: self._forms.computed(index) for n, index in enumerate(indices) if index != known[n]}
        return Element(Cell(buffer, known), computed)

    def _in_rows(self, op: ir.Operation, form: Form, context: Context) -> Element:
        memref, assumptions = access_of(op).buffer, self._assumptions
        layout = (self._flat or {})[memref]
        indices = flat_layouts.indices(layout, form.polynomial, context, self._parameters)
        needs = assumptions.for_exactness(map(self._known_part, indices or ()), context)
        if indices and memref in self._written:
            pairs = zip(indices[1:], layout.lengths or (), strict=False)
            in_rows = [condition for index, length in pairs for condition in (index, length - index - 1)]
            apart = [assumptions.for_all(in_rows, context), assumptions.for_room(form.polynomial, context, ROOM)]
            needs = joined([needs, *apart]) if layout.lengths else None
        if indices is None or needs is None:
            raise Unsupported(op, "its flattened subscripts may run from one row into the next")
        assumptions.accept(form.needs + needs)
        return self._parted(self.by_memref[memref], indices)

    def assume_in_range(self, cell: Cell, context: Context) -> bool:
        """False if it cannot be assumed."""
        if cell.buffer.products:
            needs = self._for_flat_range(cell, context)
        else:
            needs = self._assumptions.for_all(cell.existence, context)
        self._assumptions.accept(needs or ())
        return needs is not None

    def _for_flat_range(self, cell: Cell, context: Context) -> Needs | None:
        buffer, last = cell.buffer, cell.buffer.offset
        for index, factors in zip(cell.indices, buffer.products, strict=True):
            if (most := bounds.highest(index, context.loops, context.facts)) is None:
                return None
            last += self._parameters.product([most, *factors])
        naturals = [buffer.offset, *cell.indices, *(factor for factors in buffer.products for factor in factors)]
        return self._assumptions.for_all([*naturals, variable(buffer.extent_name(0)) - last - 1], context)


def _described(name: str, type_: ir.MemRefType, flat: Layout | None) -> Buffer | None:
    strided = layouts.strides_and_offset(type_)
    if strided is None or type_.memory_space is not None or not is_scalar(type_.element_type):
        return None
    shape = tuple(None if type_.is_dynamic_dim(d) else number(n) for d, n in enumerate(type_.shape))
    plain = Buffer(name, str(type_.element_type), "given", shape, str(type_), strided[0][-1:] == [1], tuple(strided[0]))
    plain = replace(plain, is_dense=layouts.has_identity_layout(type_))
    if flat is None:
        return replace(plain, extents=tuple(each or variable(plain.extent_name(d)) for d, each in enumerate(shape)))
    products = tuple(level.factors for level in flat.levels)
    return replace(plain, shape=(None,) * len(products), strides=(), products=products, offset=flat.offset)


def is_unshared(store: ir.Operation) -> bool:
    """Whether the buffer is surely writable, and no other thread can be using it."""
    buffer = store.operands[1]
    maker = ops.defining_op(effects.root(buffer))
    if maker is None or not aliases.is_private(buffer):
        return False
    between = itertools.takewhile(lambda op: op != maker.parent.operation, ops.ancestors(store))
    return all(op.name in IN_TURN for op in between) and not _reaches_a_task(maker.result)


def _reaches_a_task(buffer: ir.Value) -> bool:
    return any(
        ops.enclosing(user, ("async.execute",)) is not None
        or (user.name in effects.VIEWS and _reaches_a_task(user.result))
        for user, _ in ops.uses(buffer)
    )


def is_temporary(value: ir.Value, run: Sequence[ir.Operation]) -> bool:
    """Whether nothing but these ops, run once, sees what the buffer holds."""
    maker = ops.defining_op(value)
    if maker is None or maker.name not in ("memref.alloc", "memref.alloca") or maker.block != run[0].block:
        return False
    users = [user for user, _ in ops.uses(value) if user.name != "memref.dealloc"]
    is_straight = len(run[0].block.region.blocks) == 1
    return is_straight and all(any(outer == op for outer in ops.ancestors(user) for op in run) for user in users)
