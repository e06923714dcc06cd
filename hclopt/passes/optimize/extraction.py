"""Reads a run of MLIR ops into the tree, or says what stands in the way."""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from hclopt.analysis.linear import ZERO, Linear, tightest
from hclopt.ir import affine, arithmetic, ops
from hclopt.ir.accesses import ELEMENTWISE, access_of
from hclopt.kernels import tree
from hclopt.kernels.transforms import forwarding
from hclopt.kernels.tree import WIDTHS, Apply, Body, Branch, Buffer, Cell, Index, Loop, Node, Store, Value
from hclopt.kernels.tree.dependences import Context
from hclopt.native.bindings import ir
from hclopt.passes.optimize import buffers, counters, expressions
from hclopt.passes.optimize.assumptions import Assumptions, joined
from hclopt.passes.optimize.buffers import Buffers
from hclopt.passes.optimize.carrying import ALL_LOOPS, LOOPS
from hclopt.passes.optimize.flat_layouts import Layout
from hclopt.passes.optimize.forms import Condition, Forms
from hclopt.passes.optimize.hoist_invariants import is_speculatable
from hclopt.passes.optimize.obstacles import Unsupported, is_scalar, is_scalar_op
from hclopt.passes.optimize.parameters import Parameters, applied

_STORES = ("affine.store", "memref.store")
_MOST_SPLITS = 4


@dataclass
class _Lessons:
    """What one reading hands on to the next."""

    parameters: Parameters = field(default_factory=Parameters)
    flat: dict[ir.Value, Layout] | None = None
    branches: list[ir.Operation] = field(default_factory=list)
    """On data, and with a side that must not run unless it is taken."""


class _MustBranch(Exception):
    pass


def read(run: Sequence[ir.Operation]) -> Extraction:
    """Raises `Unsupported`."""
    lessons = _Lessons()
    while True:
        with contextlib.suppress(_MustBranch):
            extraction = Extraction(run, lessons)
            if lessons.flat is not None or not (flat := extraction.buffers.flat_layouts()):
                return extraction
            lessons.flat, lessons.branches = flat, []


class Extraction:
    """A value is folded into the stores that use it, unless something that it reads changes first."""

    def __init__(self, run: Sequence[ir.Operation], lessons: _Lessons) -> None:
        self._lessons, self.parameters = lessons, lessons.parameters
        self.assumptions = Assumptions(self.parameters)
        self._forms = Forms(self.parameters, self.assumptions)
        written = {access_of(op).buffer for each in run for op in ops.walk(each, _STORES)}
        self.buffers = Buffers(self.parameters, self.assumptions, self._forms, written, lessons.flat)
        self.loops: dict[str, ir.Operation] = {}
        """By label."""
        self._values: dict[ir.Value, Value] = {}
        self._context = Context()
        self._mask: Value | None = None
        """Inside a branch on data of which both sides are computed, whether this one is taken. It masks the stores."""
        self._masking: list[ir.Operation] = []
        self._stored: set[Cell] = set()
        """The elements that are sure to be written here."""
        self._touched: list[Cell] = []
        """The elements that are sure to exist here."""
        self._uses_left: dict[ir.Value, int] = {}
        self._names = (f"i{count}" for count in itertools.count())
        self._pending: list[ir.Value] = []
        self._nodes: list[Node] = []
        self._read_all(run)
        self.results = {value: self._values[value] for value in self._pending if self._uses_left[value]}
        """What is used after the run."""
        self.body = forwarding.coalesced(self._nodes, self.results.values())

    def _read_all(self, run: Iterable[ir.Operation]) -> None:
        for op in run:
            if op.name in ELEMENTWISE:
                self._access(op)
            elif op.name in LOOPS:
                self._counted(op)
            elif op.name == "scf.while":
                self._while(op)
            elif op.name == "affine.if":
                self._condition(op, self._constraints(op))
            elif op.name == "scf.if":
                self._branch(op)
            elif op.name in ("affine.apply", "affine.min", "affine.max"):
                results = self._map(op, op.attributes["map"].value, op.operands)
                self._define(op.result, expressions.extreme(op.name[-3:], results))
            elif is_scalar_op(op):
                self._define(op.result, expressions.normalised(applied(op, self._uses(op, op.operands))))
            elif op.name == "func.call":
                raise Unsupported(op, "it calls a function that is large, recursive or has no body", "-inline may help")
            else:
                raise Unsupported(op, f"it contains '{op.name}'")

    # Values

    def _define(self, result: ir.Value, value: Value) -> None:
        self._values[result], self._uses_left[result] = value, len(list(result.uses))
        self._pending.append(result)

    def _define_all(self, results: Iterable[ir.Value], values: Iterable[Value]) -> None:
        for result, value in zip(results, values, strict=True):
            self._define(result, value)

    def _use(self, op: ir.Operation, value: ir.Value) -> Value:
        if value in self._values:
            self._uses_left[value] -= 1
            return self._values[value]
        if not is_scalar(value.type):
            raise Unsupported(op, f"it works on values of type {value.type}")
        return self.parameters.value_of(value)

    def _peek(self, value: ir.Value) -> Value:
        """As `_use`, of a value that is yet to be used."""
        return self._values[value] if value in self._values else self.parameters.value_of(value)

    def _uses(self, op: ir.Operation, values: Iterable[ir.Value]) -> list[Value]:
        return [self._use(op, value) for value in values]

    def _map(self, op: ir.Operation, map_: ir.AffineMap, operands: Iterable[ir.Value]) -> list[Value]:
        return affine.fold_map(map_, expressions.VALUES, self._uses(op, operands))

    def _held(self, value: Value) -> Cell:
        register = tree.register(value.type, self._context.indices)
        self._nodes.append(Store(register, value))
        return register

    def _steady(self, value: Value) -> Value:
        return self._held(value) if tree.reads_of(value) else value

    def _save_readers(self, changing: set[Buffer], but: ir.Value | None = None, costly_too: bool = False) -> None:
        """Puts into registers the values that are still needed, and that would come out differently later."""
        self._pending = [each for each in self._pending if self._uses_left[each]]
        for result in self._pending:
            value = self._values[result]
            is_stale = any(cell.buffer in changing for cell in tree.reads_of(value))
            if (is_stale or (costly_too and _is_costly(value))) and (but is None or result != but):
                self._values[result] = self._held(value)

    # Memory

    def _access(self, op: ir.Operation) -> None:
        access = access_of(op)
        buffer, map_ = self.buffers.of(op), access.map
        subscripts = self._uses(op, access.subscripts) if map_ is None else self._map(op, map_, access.subscripts)
        is_split = self.buffers.doubt(op, subscripts, self._context) is not None
        if access.stores and is_split:
            value = self._steady(self._use(op, access.value))
            self._save_readers({buffer})
            self._in_cases(op, subscripts, lambda: self._store(op, subscripts, value))
        elif access.stores:
            self._store_plainly(op, subscripts)
        elif is_split:
            register = tree.register(buffer.element, self._context.indices)
            self._in_cases(op, subscripts, lambda: Store(register, self._load(op, subscripts)))
            self._define(op.result, register)
        else:
            self._define(op.result, self._load(op, subscripts))

    def _in_cases(
        self, op: ir.Operation, subscripts: Sequence[Value], access: Callable[[], Store], splits: int = _MOST_SPLITS
    ) -> None:
        """A clamped subscript is affine on each side of its edge."""
        if not splits or (doubt := self.buffers.doubt(op, subscripts, self._context)) is None:
            self._nodes.append(access())
            return
        self.assumptions.accept(doubt.needs)
        sides = []
        for fact in (doubt.sides[0], -doubt.sides[0] - 1):
            with self._inside(self._context.given([fact])) as nodes:
                self._in_cases(op, subscripts, access, splits - 1)
            sides.append(nodes)
        self._nodes += tree.guarded(doubt.sides, *sides)

    def _element(self, op: ir.Operation, subscripts: Sequence[Value]) -> buffers.Element:
        element = cell, computed = self.buffers.element(op, subscripts, self._context)
        if self._mask is None:
            self._touched += [] if computed else [cell]
        elif computed or not (cell in self._touched or self.buffers.assume_in_range(cell, self._context)):
            self._lessons.branches += self._masking
            raise _MustBranch
        return element

    def _load(self, op: ir.Operation, subscripts: Sequence[Value]) -> Value:
        cell, computed = self._element(op, subscripts)
        return tree.gather(cell, computed) if computed else cell

    def _store(self, op: ir.Operation, subscripts: Sequence[Value], value: Value) -> Store:
        cell, computed = self._element(op, subscripts)
        if computed:
            return tree.scatter(cell, computed, value)
        self._stored.add(cell)
        if self._mask is None:
            return Store(cell, value)
        choose = tree.select if buffers.is_unshared(op) else tree.masked
        return Store(cell, choose(self._mask, value, cell))

    def _store_plainly(self, op: ir.Operation, subscripts: Sequence[Value]) -> None:
        stored = access_of(op).value
        store = self._store(op, subscripts, value := self._use(op, stored))
        buffer, reads = store.target.buffer, {read.buffer for read in tree.reads_of(value)}
        # Reading it back is cheaper than computing it again, and spares a register if it read this buffer.
        is_worth_reading = buffer in reads or bool(reads and isinstance(value, Apply) and value.type not in WIDTHS)
        reads_back = store.value is value and stored in self._pending and is_worth_reading
        self._save_readers({buffer}, but=stored if reads_back else None)
        self._nodes.append(store)
        if reads_back:
            self._values[stored] = store.target

    # Blocks

    def _before_entering(self, op: ir.Operation) -> None:
        written = {access_of(store).buffer for store in ops.walk(op, _STORES)}
        changing = {buffer for memref, buffer in self.buffers.by_memref.items() if memref in written}
        self._save_readers(changing, costly_too=True)

    @contextlib.contextmanager
    def _inside(self, context: Context) -> Iterator[list[Node]]:
        outside = self._pending, self._nodes, self._context, self._touched, self._stored
        self._pending, self._nodes, self._context = [], [], context
        self._touched, self._stored = list(self._touched), set(self._stored)
        yield self._nodes
        self._pending, self._nodes, self._context, self._touched, self._stored = outside

    def _block(self, block: ir.Block, registers: Sequence[Value]) -> None:
        """What the block yields goes into those that are cells."""
        *inside, ending = ops.ops_in(block)
        self._read_all(inside)
        for yielded, register in zip(ending.operands, registers, strict=True):
            value = self._use(ending, yielded)
            if isinstance(register, Cell) and value != register:
                self._save_readers({register.buffer})
                self._nodes.append(Store(register, value))

    def _sides(self, op: ir.Operation, facts: Sequence[Sequence[Linear]]) -> list[Body]:
        if not all(map(is_scalar, op.results.types)):
            raise Unsupported(op, "a branch in it gives something other than numbers")
        self._before_entering(op)
        registers = [tree.register(str(type_), self._context.indices) for type_ in op.results.types]
        sides: list[Body] = [(), ()]
        for side, block in enumerate(ops.blocks(op)):
            with self._inside(self._context.given(facts[side])) as nodes:
                self._block(block, registers)
            sides[side] = tuple(nodes)
        self._define_all(op.results, registers)
        return sides

    # Conditions

    def _constraints(self, op: ir.Operation) -> Condition:
        map_, equalities = affine.constraints_of(op)
        exact = [self._forms.exact(each, self._context) for each in self._map(op, map_, op.operands)]
        if len(sides := [each for each in exact if each is not None]) < len(exact):
            raise Unsupported(op, "a condition in it is not affine, or could wrap around")
        opposites = (-side for (side, _), is_equal in zip(sides, equalities, strict=True) if is_equal)
        return Condition([*(side for side, _ in sides), *opposites], True, joined(needs for _, needs in sides) or ())

    def _condition(self, op: ir.Operation, condition: Condition) -> None:
        self.assumptions.accept(condition.needs)
        sides = self._sides(op, [condition.giving(True) or [], condition.giving(False) or []])
        self._nodes += tree.guarded(condition.sides, *(sides if condition.holds else reversed(sides)))

    def _branch(self, op: ir.Operation) -> None:
        test = self._use(op, op.operands[0])
        if (condition := self._forms.condition(test, self._context)) is not None:
            self._condition(op, condition)
        elif self._mask is not None or (all(each != op for each in self._lessons.branches) and _may_run_anyway(op)):
            self._both_sides(op, test)
        else:
            sides = self._sides(op, [[], []])
            self._nodes += [Branch(tree.test(test, self._context.indices), *sides)] if any(sides) else []

    def _both_sides(self, op: ir.Operation, test: Value) -> None:
        outer, taken, sides = self._mask, self._held(test) if ops.walk(op, _STORES) else test, []
        first, before, stored = len(self._nodes), self._stored, []
        self._masking += [op] * (outer is None)
        for block, own in zip(ops.blocks(op), (taken, tree.negated(taken)), strict=False):
            self._stored, self._mask = set(before), own if outer is None else tree.both(outer, own)
            *inside, ending = ops.ops_in(block)
            self._read_all(inside)
            sides.append(self._uses(ending, ending.operands))
            stored.append(self._stored)
        self._mask, self._stored = outer, stored[0] & stored[1] if len(stored) == 2 else before
        if outer is None:
            self._masking = []
            for place, node in enumerate(self._nodes[first:], first):
                if isinstance(node, Store) and node.is_masked and node.target in self._stored:
                    self._nodes[place] = Store(node.target, tree.select(*node.ops[-1].operands))
        for result, *choices in zip(op.results, *sides, strict=False):
            self._define(result, expressions.normalised(tree.select(taken, *choices)))

    # Loops

    def _header(self, op: ir.Operation) -> Loop:
        """Without an end."""
        label = next((label for label, each in self.loops.items() if each == op), str(len(self.loops)))
        self.loops[label] = op
        return Loop(next(self._names), (ZERO,), (), (), label=label)

    def _counted(self, op: ir.Operation) -> None:
        ranges = affine.ranges_of(op, expressions.VALUES, lambda value: self._use(op, value))
        arguments = list(ops.body(op).arguments)
        if len(arguments) - len(ranges) != len(op.results):
            raise Unsupported(op, f"it has a reduction in '{op.name}'")
        headers, indices, tests = [], [], []
        for each in ranges:
            if (bounded := self._bounded(op, each)) is not None:
                loop, index = bounded
            elif len(ranges) == 1 and str(arguments[0].type) in WIDTHS:
                loop, index, test = self._up_to_data(op, each)
                tests.append(tree.test(test, self._context.inside(loop).indices))
            else:
                raise Unsupported(op, "a bound in it is not affine")
            headers.append(loop)
            indices.append(index)
        initial = self._uses(op, list(op.operands)[len(op.operands) - len(op.results) :])
        steps = {} if tests else counters.steps(op, self._peek)
        carried: list[Value] = []
        results: list[Value] = []
        for place, value in enumerate(initial):
            if place in steps and len(headers[0].lower) == 1:
                start, so_far = self._steady(value), Index(headers[0].index - headers[0].lower[0])
                carried.append(self._counter(so_far, start, steps[place]))
                results.append(self._counter(counters.trips(ranges[0]), start, steps[place]))
            else:
                carried.append(self._held(value))
                results.append(carried[-1])
        self._before_entering(op)
        with self._inside(self._context.inside(*headers)) as nodes:
            self._define_all(arguments, [*indices, *carried])
            self._block(ops.body(op), carried)
        self._nodes += tree.nest(headers, [*tests, *nodes]) if nodes else ()
        self._define_all(op.results, results)

    def _bounded(self, op: ir.Operation, range_: affine.Range[Value]) -> tuple[Loop, Value] | None:
        """The loop, and its index as the source has it."""
        context = self._context
        lower = self._forms.extremes(expressions.extreme("max", range_.lower), "max", context)
        upper = self._forms.extremes(expressions.extreme("min", range_.upper), "min", context)
        stride = self._forms.exact(range_.step, context)
        if lower is None or upper is None or stride is None or (step := stride[0].number or 0) < 1:
            return None
        starts, ends = tightest(lower[0], max), tightest(upper[0], min)
        naturals = self.assumptions.for_all([*starts, *ends] if "unsignedCmp" in op.attributes else [], context)
        if naturals is None or (step > 1 and len(starts) > 1):
            return None
        self.assumptions.accept(lower[1] + upper[1] + stride[1] + naturals)
        loop = replace(self._header(op), lower=starts, upper=ends)
        index = loop.index
        if step > 1:
            index = starts[0] + index * step
            loop = replace(loop, lower=(ZERO,), upper=tuple((end - starts[0]).ceil_div(step) for end in ends))
        counter = tree.resized(Index(index), range_.lower[0].type)
        self._forms.definitions[counter] = Index(index)
        return loop, counter

    def _up_to_data(self, op: ir.Operation, range_: affine.Range[Value]) -> tuple[Loop, Value, Value]:
        """The loop, its index as the source has it, and whether it goes on."""
        start, end = expressions.extreme("max", range_.lower), expressions.extreme("min", range_.upper)
        start, end, step = map(self._steady, (start, end, range_.step))
        loop, is_signed = self._header(op), "unsignedCmp" not in op.attributes
        counter = self._counter(Index(loop.index), start, counters.Step(tree.resized(step, "index"), is_signed))
        return loop, counter, tree.compare("slt" if is_signed else "ult", counter, end)

    def _counter(self, trips: Value, start: Value, step: counters.Step) -> Value:
        """As data, it wraps around as it did."""
        moved = tree.arith("muli", trips, self._steady(step.amount))
        counter = tree.arith("addi", start, tree.resized(moved, start.type))
        if step.is_exact and WIDTHS[start.type] < 64:
            self._forms.definitions[counter] = tree.arith("addi", tree.resized(start, "index"), moved)
        return counter

    def _while(self, op: ir.Operation) -> None:
        before, after = ops.blocks(op)
        *computing, ending = ops.ops_in(before)
        arguments, (test, *forwarded) = list(before.arguments), ending.operands
        if not all(is_scalar(each.type) for each in (*arguments, *forwarded)):
            raise Unsupported(op, "a loop in it carries something other than numbers")
        loop, steps = self._header(op), counters.steps(op, self._peek)
        carried = [
            self._counter(Index(loop.index), self._steady(each), steps[n]) if n in steps else self._held(each)
            for n, each in enumerate(self._uses(op, op.operands))
        ]
        kept = {each: register for each, register in zip(arguments, carried, strict=True) if isinstance(register, Cell)}
        results = [kept.get(each) or self._held(tree.zero(str(each.type))) for each in forwarded]
        self._before_entering(op)
        with self._inside(self._context.inside(loop)) as nodes:
            self._define_all(arguments, carried)
            self._read_all(computing)
            holds, values = self._use(ending, test), self._uses(ending, forwarded)
            nodes += [Store(result, value) for result, value in zip(results, values, strict=True) if result != value]
            nodes.append(tree.test(holds, self._context.indices))
            self._define_all(after.arguments, values)
            self._block(after, carried)
        self._nodes.append(loop.holding(nodes))
        self._define_all(op.results, results)


def _may_run_anyway(branch: ir.Operation) -> bool:
    """Whether both sides can be computed at little cost, if their accesses are in range."""
    for op in ops.walk(branch):
        is_call = op.name.startswith(("arith.", "math.")) and arithmetic.traits(op.name).is_call
        if op.name in ALL_LOOPS or (is_call and not (is_scalar_op(op) and not applied(op, []).is_call)):
            return False
        if (is_scalar_op(op) or op.name in ("affine.apply", "affine.min", "affine.max")) and not is_speculatable(op):
            return False
    return True


def _is_costly(value: Value) -> bool:
    """Arithmetic on indices is not, since in a register it would lose its form."""
    ops_in_it = [part for part in tree.parts(value) if isinstance(part, Apply)]
    if not tree.reads_of(value) and all(op.type in (*WIDTHS, "i1") for op in ops_in_it):
        return False
    costly = ("arith.divf", "arith.remf", tree.GATHER)
    return any(op.name.startswith("math.") or op.traits.may_trap or op.name in costly for op in ops_in_it)
