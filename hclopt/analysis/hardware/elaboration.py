"""Reads the IR below a top function into the tree of `model.py`."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from hclopt.analysis import affine_forms
from hclopt.analysis.hardware import arrays, directives, memories, model, signals, views
from hclopt.analysis.hardware.evaluation import Bounds, affine_bounds, evaluated, extreme, form_of, scf_bounds
from hclopt.analysis.hardware.model import Access, Branch, Call, Item, Loop, Memory, Node, Signal, Unrolled
from hclopt.analysis.hardware.signals import Test, Variable
from hclopt.analysis.hardware.statements import Statement, only_counts, width_of
from hclopt.analysis.hardware.views import View
from hclopt.analysis.linear import ZERO, Linear, number, variable
from hclopt.analysis.touches import Touches
from hclopt.hcl import dialect, streams
from hclopt.ir import accesses, affine, effects, ops
from hclopt.ir.context import error_at
from hclopt.ir.symbols import Symbols
from hclopt.native.bindings import ir
from hclopt.support.diagnostics import HcloptError

MOST_OPS = 500_000
_MOST_WORKED_OUT = 64
_CASTS = {"extsi", "extui", "trunci", "index_cast", "index_castui", "casts", "castu", "bitcast"}

Meaning = Any
"""A `Signal` or a `View`."""


def elaborate(top: ir.Operation, unrolls: bool = False) -> Call:
    """With `unrolls`, loops are unrolled and calls are inlined where Vitis would do so."""
    return _Elaboration(top, unrolls).design


class _Elaboration:
    def __init__(self, top: ir.Operation, unrolls: bool) -> None:
        self._top, self._unrolls, self._touches, self._symbols = top, unrolls, Touches(), Symbols()
        self._pipelining = directives.Pipelining(self._touches)
        self._values: dict[ir.Value, Meaning] = {}
        self._globals: dict[str, View] = {}
        self._tables: list[Memory] = []
        """The arrays that have initial values."""
        self._assigned_once: set[Memory] = set()
        self._held: dict[Memory, tuple[Signal, list[Item]]] = {}
        """What was last stored in each variable, and in which body."""
        self._steps: dict[ir.Block, list[Statement]] = {}
        self._widths: dict[ir.Value, int | None] = {}
        """None for an array or a stream."""
        self._locals: dict[tuple[object, ...], View] = {}
        self._maps: dict[ir.AffineMap, list[Linear | None]] = {}
        self._items: list[Item] = []
        self._callers: list[ir.Operation] = []
        self._is_in_pipeline, self._budget, self._unrolled_around = False, MOST_OPS, 0
        arguments = [self._port(value, n) for n, value in enumerate(ops.body(top).arguments)]
        self.design, _ = self._function(top, top, arguments)
        written = {access.memory for access in model.accesses([self.design]) if access.writes} if self._tables else ()
        for memory in (memory for memory in self._tables if memory not in written):
            memory.kind = "constant"
        for memory in self.design.returned:
            memory.kind = "port" if memory.kind == "local" else memory.kind
        self.design.body[:0] = [view.memory for view in (*arguments, *self._globals.values()) if isinstance(view, View)]

    def _port(self, value: ir.Value, position: int) -> Meaning:
        if not self._is_stored(value):
            return self._result(Node(self._top, "input", []), value)
        return memories.declared(value, value.type, memories.name_of(value, self._touches) or f"arg{position}", "port")

    def _is_stored(self, value: ir.Value) -> bool:
        return ops.is_buffer(value.type) or self._touches.is_stream(value)

    def _function(self, op: ir.Operation, function: ir.Operation, given: list[Meaning]) -> tuple[Call, list[Meaning]]:
        is_region, inputs = directives.is_region(function), [each for each in given if isinstance(each, Signal)]
        target = 0 if is_region or self._is_in_pipeline else directives.interval(function) or 0
        buffers = [each.memory if isinstance(each, View) else None for each in given]
        call = Call(op, function, [], is_region, target, inputs, buffers)
        self._callers.append(function)
        with self._inside(call.body, target):
            returned = self._run(ops.body(function), given)
        self._callers.pop()
        call.returned = [each.memory for each in returned if isinstance(each, View)]
        return call, returned

    @contextlib.contextmanager
    def _inside(self, body: list[Item], target: int = 0) -> Iterator[None]:
        outer = self._items, self._is_in_pipeline
        self._items, self._is_in_pipeline = body, self._is_in_pipeline or target > 0
        yield
        self._items, self._is_in_pipeline = outer

    def _run(self, block: ir.Block, arguments: Sequence[Meaning] = ()) -> list[Meaning]:
        """Returns what the block yields."""
        if block not in self._steps:
            self._steps[block] = list(map(Statement, ops.ops_in(block)))
        *body, end = self._steps[block]
        self._budget -= len(body) + 1
        if self._budget < 0:
            raise _too_large(block.owner.operation)
        values = self._values
        if arguments:
            values.update(zip(block.arguments, arguments, strict=True))
        for step in body:
            given = [values[operand] for operand in step.operands]
            values.update(
                zip(step.results, _READERS.get(step.name, _Elaboration._compute)(self, step, given), strict=True)
            )
        return [values[operand] for operand in end.operands]

    def _result(self, node: Node | None, value: ir.Value) -> Meaning:
        """A value of which only the type is known."""
        if value not in self._widths:
            self._widths[value] = None if self._is_stored(value) else width_of(value.type)
        if (width := self._widths[value]) is None:
            return self._local(value)
        if width == 1:
            return Signal(node, test=signals.any_test())
        return Signal(node, signals.any_of_width(width) if width else None)

    def _local(self, value: ir.Value, extents: Sequence[int] = ()) -> View:
        if (key := (value, *extents)) not in self._locals:
            maker = ops.defining_op(value)
            is_stream = maker is not None and streams.is_creator(maker)
            name = streams.name_of(maker) if is_stream else memories.name_of(value, self._touches) or "buffer"
            self._locals[key] = memories.declared(value, value.type, name, "local", extents)
        view = self._locals[key]
        self._items.append(memory := view.memory.another())
        return View(memory, view.shape, view.place)

    def _node(self, op: ir.Operation, name: str, given: Sequence[Meaning]) -> Node:
        self._items.append(node := Node(op, name, [each for each in given if isinstance(each, Signal)]))
        return node

    def _compute(self, step: Statement, given: list[Meaning]) -> list[Meaning]:
        name, known = step.name.partition(".")[2], Signal()
        if step.width and given and all(isinstance(each, Signal) for each in given):
            known = evaluated(step, name, given)
        is_known = known.form is not None or known.test is not None
        if name in _CASTS:
            node = given[0].node
        elif is_known and all(each.node is None for each in given):
            node = None
        else:
            node = self._node(step.op, step.name, given)
        return [known._replace(node=node)] if is_known else [self._result(node, value) for value in step.results]

    def _constant(self, step: Statement, _: list[Meaning]) -> list[Meaning]:
        attribute = step.op.attributes["value"]
        if not step.width:
            return [Signal(literal=attribute)]
        # The bindings read no more than 64 bits.
        value = int(attribute.value if step.width <= 64 else str(attribute).partition(" ")[0])
        return [Signal(test=signals.truth(value != 0)) if step.width == 1 else Signal(form=number(value))]

    def _mapped(self, map_: ir.AffineMap, given: Sequence[Signal]) -> list[Linear]:
        if map_ not in self._maps:
            self._maps[map_] = affine_forms.read_map(map_, [variable(str(n)) for n in range(map_.n_inputs)])
        inputs = {str(n): form_of(each) for n, each in enumerate(given)}
        return [signals.any_of_width(64) if form is None else form.substitute(inputs) for form in self._maps[map_]]

    def _affine(self, step: Statement, given: list[Meaning]) -> list[Meaning]:
        forms = self._mapped(step.map, given)
        node = self._node(step.op, "arith.addi", given) if any(each.node for each in given) else None
        return [extreme(forms, min if step.name == "affine.min" else max)._replace(node=node)]

    def _allocate(self, step: Statement, given: list[Meaning]) -> list[Meaning]:
        view = self._local(step.results[0], [max(form_of(each).constant, 1) for each in given])
        if not (view.memory.shape or view.memory.is_stream) and step.is_assigned_once:
            self._assigned_once.add(view.memory)
        return [view]

    def _table(self, step: Statement, _: list[Meaning]) -> list[Meaning]:
        view = self._local(step.results[0])
        self._tables.append(view.memory)
        return [view]

    def _global(self, user: ir.Operation, name: str) -> View:
        if name not in self._globals:
            op = self._symbols.lookup(user, name)
            assert op is not None
            is_stream = op.name == "allo.stream_global"
            type_ = streams.created_type(op) if is_stream else user.result.type
            self._globals[name] = memories.declared(op, type_, name, "global")
            self._tables += [] if is_stream else [self._globals[name].memory]
        return self._globals[name]

    def _get_global(self, step: Statement, _: list[Meaning]) -> list[Meaning]:
        return [self._global(step.op, ops.string_attribute(step.op, "name"))]

    def _view(self, step: Statement, given: list[Meaning]) -> list[Meaning]:
        return [views.made_by(step.op, given[0], (form_of(each) for each in given[1:] if isinstance(each, Signal)))]

    def _dimension(self, step: Statement, given: list[Meaning]) -> list[Meaning]:
        shape, position = given[0].shape, form_of(given[1]).number
        is_known = position is not None and 0 <= position < len(shape)
        return [Signal(form=shape[position]) if is_known else self._result(None, step.results[0])]

    def _access(self, op: ir.Operation, name: str, view: View, at: Sequence[Linear], inputs: list[Signal]) -> Access:
        access = Access(op, name, inputs, memory=view.memory, indices=tuple(view.place(at)))
        self._items.append(access)
        return access

    def _load_or_store(self, step: Statement, given: list[Meaning]) -> list[Meaning]:
        slot = accesses.BUFFER_OPERAND[step.name]
        view, subscripts = given[slot], given[slot + 1 :]
        is_affine = "affine." in step.name
        at = self._mapped(step.map, subscripts) if is_affine else list(map(form_of, subscripts))
        name = streams.DIRECTIONS.get(step.name, "store" if slot else "load")
        access = self._access(step.op, name, view, at, given[:slot] + subscripts)
        memory = view.memory
        if slot:
            if not (memory.shape or memory.is_stream) and memory.kind == "local":
                self._held[memory] = given[0], self._items
            return []
        held, body = self._held.get(memory, (None, None))
        if held is not None and (body is self._items or memory in self._assigned_once):
            return [held._replace(node=access)]
        return [self._result(access, step.results[0])]

    def _use_stream(self, step: Statement, given: list[Meaning]) -> list[Meaning]:
        op, direction = step.op, streams.DIRECTIONS[step.name]
        if step.name in streams.GLOBAL_ACCESSES:
            view, map_ = self._global(op, ops.string_attribute(op, "global")), step.map
            at = self._mapped(map_, given[: map_.n_inputs])
        else:
            view, at = given[0], step.stream_place
        sent = given[-1:] if direction == "put" else []
        if sent and isinstance(sent[0], View):
            self._copy_elements(op, sent[0], None)
            sent = [Signal()]
        access = self._access(op, direction, view, at, sent)
        access.blocks = step.name not in streams.NON_BLOCKING
        results = [self._result(access, value) for value in step.results]
        if results and isinstance(results[0], View):
            results[0].memory.is_registers = True
        return results

    def _copy(self, step: Statement, given: list[Meaning]) -> list[Meaning]:
        self._copy_elements(step.op, *given)
        return []

    def _copy_elements(self, op: ir.Operation, source: View, target: View | None, at: Sequence[Linear] = ()) -> None:
        if len(at) == len(source.shape):
            loaded = self._access(op, "load", source, at, [])
            if target is not None:
                self._access(op, "store", target, at, [Signal(loaded)])
            return

        def body(index: Linear, _: list[Meaning]) -> list[Meaning]:
            self._copy_elements(op, source, target, (*at, index))
            return []

        is_innermost = len(at) + 1 == len(source.shape)
        self._repeat(op, "copy", Bounds(ZERO, 1, (source.shape[len(at)],)), [], body, int(is_innermost))

    def _call(self, step: Statement, given: list[Meaning]) -> list[Meaning]:
        callee = self._touches.callee(step.op)
        if callee is None or len(ops.blocks(callee)) != 1 or callee in self._callers:
            return self._compute(step, given)
        call, returned = self._function(step.op, callee, given)
        for value, result in zip(step.results, returned, strict=True):
            # The caller declares an array that is made to be returned.
            if isinstance(result, View) and result.memory.kind == "local" and result.memory.serial > call.serial:
                result.memory.home = value
                result.memory.cuts = arrays.added_cuts(value) or result.memory.cuts
        is_inlined = self._unrolls and not call.is_region and not directives.is_region(step.op.parent)
        has_loop = any(isinstance(item, Loop | Call) for item in call.body)
        if is_inlined and (self._is_in_pipeline or "inline" in callee.attributes or not (has_loop or call.target)):
            self._items += call.body
        else:
            self._items.append(call)
        return returned

    def _for(self, step: Statement, given: list[Meaning]) -> list[Meaning]:
        op, block, first = step.op, ops.body(step.op), len(given) - len(step.results)
        if step.name == "scf.for":
            bounds = scf_bounds(given[0], given[1], given[2], is_signed="unsignedCmp" not in op.attributes)
        else:
            lows = op.attributes["operandSegmentSizes"][0]
            lower = self._mapped(op.attributes["lowerBoundMap"].value, given[:lows])
            upper = self._mapped(op.attributes["upperBoundMap"].value, given[lows:first])
            bounds = affine_bounds(lower, upper, int(op.attributes["step"].value))

        def body(index: Linear, carried: list[Meaning]) -> list[Meaning]:
            return self._run(block, [Signal(form=index), *carried])

        initial = list(zip(step.results, given[first:], strict=True))
        return self._repeat(op, directives.loop_name(op), bounds, initial, body, self._pipelining.target(op))

    def _parallel(self, step: Statement, given: list[Meaning], at: Sequence[Signal] = ()) -> list[Meaning]:
        block = ops.body(step.op)
        if len(at) == (rank := len(block.arguments)):
            self._run(block, at)
            return []

        def body(index: Linear, _: list[Meaning]) -> list[Meaning]:
            self._parallel(step, given, (*at, Signal(form=index)))
            return []

        target = self._pipelining.target(step.op) if len(at) + 1 == rank else 0
        self._repeat(step.op, "", scf_bounds(*given[len(at) : 3 * rank : rank]), [], body, target)
        return [self._result(None, value) for value in step.results]

    def _while(self, step: Statement, given: list[Meaning]) -> list[Meaning]:
        before, after = ops.blocks(step.op)

        def body(_: Linear, carried: list[Meaning]) -> list[Meaning]:
            return self._run(after, self._run(before, carried)[1:])

        bounds, target = Bounds(ZERO, 1, (signals.anything_between(0, 2**62),)), self._pipelining.target(step.op)
        initial = list(zip(step.operands, given, strict=True))
        self._repeat(step.op, directives.loop_name(step.op) or "while", bounds, initial, body, target)
        return [self._result(None, value) for value in step.results]

    def _repeat(
        self,
        op: ir.Operation,
        name: str,
        bounds: Bounds,
        initial: list[tuple[ir.Value, Meaning]],
        body: Callable[[Linear, list[Meaning]], list[Meaning]],
        target: int,
    ) -> list[Meaning]:
        most = max(0, min(signals.bounds(count)[1] for count in bounds.counts))
        loop = Loop(op, name, Variable(max(most, 1), True), bounds.counts, is_region=directives.is_region(op))
        carried, trips = [meaning for _, meaning in initial], loop.trips
        asked = directives.unroll_factor(op) if self._unrolls and not loop.is_region else None
        if not self._unrolls and trips is not None and trips <= _MOST_WORKED_OUT and only_counts(op):
            asked = 0
        is_flattened = (self._unrolls and self._is_in_pipeline) or (asked is not None and not 0 < asked < (trips or 0))
        if trips is not None and is_flattened:
            if trips > self._budget:
                raise _too_large(op)
            self._items.append(Unrolled(op, name, trips, self._unrolled_around))
            self._unrolled_around += 1
            for done in range(trips):
                carried = body(bounds.start + bounds.step * done, carried)
            self._unrolled_around -= 1
            return carried
        loop.target = 0 if self._is_in_pipeline else target
        if (factor := asked or 1) > 1:
            loop.factor, loop.counts = factor, tuple(count.ceil_div(factor) for count in bounds.counts)
            loop.counter = Variable(max(-(-most // factor), 1), True)
        handed = [self._handed(op, value, meaning) for value, meaning in initial]
        carried = handed
        with self._inside(loop.body, loop.target):
            for copy in range(factor):
                count = loop.counter.position * factor + copy
                once = functools.partial(body, bounds.start + count * bounds.step, carried)
                parts = tuple(Test("natural", each - count - 1) for each in bounds.counts if copy)
                carried = self._either(op, Signal(test=Test("all", parts=parts)), once, carried.copy, initial)
        pairs = zip(handed, carried, strict=True)
        loop.carried = [(old.node, new) for old, new in pairs if isinstance(old, Signal) and old.node is not None]
        self._items.append(loop)
        return [self._handed(op, value, meaning) for value, meaning in initial]

    def _handed(self, op: ir.Operation, value: ir.Value, initial: Meaning) -> Meaning:
        return initial if isinstance(initial, View) else self._result(Node(op, "input", []), value)

    def _if(self, step: Statement, given: list[Meaning]) -> list[Meaning]:
        op = step.op
        if step.name == "scf.if":
            condition = given[0]
        else:
            map_, equalities = affine.constraints_of(op)
            pairs = zip(self._mapped(map_, given), equalities, strict=True)
            parts = tuple(Test("zero" if is_equality else "natural", form) for form, is_equality in pairs)
            condition = Signal(test=Test("all", parts=parts))
        sides: list[Callable[[], list[Meaning]]] = [functools.partial(self._run, block) for block in ops.blocks(op)]
        return self._either(
            op, condition, sides[0], sides[1] if sides[1:] else list, [(value, None) for value in step.results]
        )

    def _switch(self, step: Statement, given: list[Meaning], case: int = 0) -> list[Meaning]:
        default, *blocks = ops.blocks(step.op)
        if case == len(blocks):
            return self._run(default)
        condition = Signal(given[0].node, test=Test("zero", form_of(given[0]) - step.op.attributes["cases"][case]))
        first, second = functools.partial(self._run, blocks[case]), lambda: self._switch(step, given, case + 1)
        return self._either(step.op, condition, first, second, [(value, None) for value in step.results])

    def _either(
        self,
        op: ir.Operation,
        condition: Signal,
        first: Callable[[], list[Meaning]],
        second: Callable[[], list[Meaning]],
        results: Sequence[tuple[ir.Value, object]],
    ) -> list[Meaning]:
        test = condition.test or signals.any_test()
        if (outcome := test.outcome) is not None:
            return first() if outcome else second()
        branch, yielded = Branch(op, condition, test, ([], [])), []
        for side, run in zip(branch.sides, (first, second), strict=True):
            with self._inside(side):
                yielded.append(run())
        self._items.append(branch)
        return [self._merged(op, condition, value, *both) for (value, _), *both in zip(results, *yielded, strict=True)]

    def _merged(self, op: ir.Operation, condition: Signal, value: ir.Value, first: Meaning, second: Meaning) -> Meaning:
        if first == second:
            return first
        if isinstance(first, Signal):
            return self._result(self._node(op, "arith.select", [condition, first, second]), value)
        copy = self._local(value)
        for source in (first, second):
            self._copy_elements(op, source, copy)
        return copy

    def _scope(self, step: Statement, given: list[Meaning]) -> list[Meaning]:
        return self._run(ops.body(step.op)) if len(ops.blocks(step.op)) == 1 else self._compute(step, given)


def _too_large(op: ir.Operation) -> HcloptError:
    problem = f"the design has more than {MOST_OPS:,} ops once its calls and unrolled loops are written out"
    return error_at(op, problem, help="unroll less, or pipeline a loop further in")


_READERS: dict[str, Callable[[_Elaboration, Statement, list[Meaning]], list[Meaning]]] = {
    **dict.fromkeys(streams.DIRECTIONS, _Elaboration._use_stream),
    **dict.fromkeys((*accesses.ELEMENTWISE, *streams.SHIELDED), _Elaboration._load_or_store),
    **dict.fromkeys((*effects.ALLOCATIONS, "allo.stream_construct"), _Elaboration._allocate),
    **dict.fromkeys(dialect.named("get_global_fixed"), _Elaboration._table),
    **dict.fromkeys(effects.VIEWS, _Elaboration._view),
    **dict.fromkeys(directives.COUNTED_LOOPS, _Elaboration._for),
    **dict.fromkeys(("arith.constant", "index.constant"), _Elaboration._constant),
    **dict.fromkeys(("affine.apply", "affine.min", "affine.max"), _Elaboration._affine),
    **dict.fromkeys(("scf.if", "affine.if"), _Elaboration._if),
    **dict.fromkeys(("scf.execute_region", "memref.alloca_scope"), _Elaboration._scope),
    "memref.get_global": _Elaboration._get_global,
    "memref.dim": _Elaboration._dimension,
    "memref.copy": _Elaboration._copy,
    "func.call": _Elaboration._call,
    "scf.parallel": _Elaboration._parallel,
    "scf.while": _Elaboration._while,
    "scf.index_switch": _Elaboration._switch,
}
