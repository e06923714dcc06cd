"""Reads a run of MLIR ops into the tree, or says what stands in the way."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import replace

from hclopt.analysis import affine_forms, aliases
from hclopt.analysis.linear import ZERO, Linear, number, tightest, variable
from hclopt.ir import affine, arithmetic, ops
from hclopt.kernels import tree
from hclopt.kernels.tree import Apply, Body, Buffer, Cell, Given, Index, Loop, Node, Store, Value
from hclopt.kernels.tree.dependences import Context
from hclopt.native.bindings import ir
from hclopt.passes.optimize import buffers, ranges
from hclopt.passes.optimize.forms import WIDTHS, Forms
from hclopt.passes.optimize.private_cells import PrivateCells

LOOPS = ("affine.for", "scf.for", "affine.parallel", "scf.parallel")
ACCESSES = {"affine.load": 0, "memref.load": 0, "affine.store": 1, "memref.store": 1}
"""The operand that is the buffer."""
_STORES = ("affine.store", "memref.store")


class Unsupported(Exception):
    def __init__(self, op: ir.Operation, reason: str, remedy: str = "") -> None:
        self.op, self.reason, self.remedy = op, reason, remedy


def is_scalar(type_: ir.Type) -> bool:
    return isinstance(type_, ir.FloatType | ir.IndexType) or (isinstance(type_, ir.IntegerType) and type_.is_signless)


def is_scalar_op(op: ir.Operation) -> bool:
    return (
        op.name.startswith(("arith.", "math.", "index."))
        and len(op.results) == 1
        and all(is_scalar(value.type) for value in (*op.operands, op.result))
    )


class Extraction:
    """A value is folded into the stores that use it, unless something that it reads changes first."""

    def __init__(self, run: Sequence[ir.Operation], private: PrivateCells) -> None:
        self.buffers: dict[ir.Value, Buffer] = {}
        self.scalars: dict[ir.Value, Given] = {}
        self.loops: dict[str, ir.Operation] = {}
        """By label."""
        self._private = private
        self._registers: dict[tuple[ir.Value, ir.Block], Cell] = {}
        self._values: dict[ir.Value, Value] = {}
        self.forms = Forms()
        self._context = Context()
        self._mask: Value | None = None
        """Inside a branch on data, whether it is taken. Both sides are computed, and a store is masked."""
        self._stored: set[Cell] = set()
        """The elements that are sure to be written here."""
        self._touched: list[Cell] = []
        """The elements that are sure to exist here."""
        self._written = {op.operands[1] for each in run for op in ops.walk(each, _STORES)}
        self._uses_left: dict[ir.Value, int] = {}
        self._names = (f"i{count}" for count in itertools.count())
        self._pending: list[ir.Value] = []
        self._nodes: list[Node] = []
        self._read_all(run)
        self.results = {value: self._values[value] for value in self._pending if self._uses_left[value]}
        """What is used after the run."""
        self.body: Body = tuple(self._nodes)

    def _read_all(self, run: Iterable[ir.Operation]) -> None:
        for op in run:
            if op.name in ACCESSES:
                self._access(op)
            elif op.name in LOOPS:
                self._loop(op)
            elif op.name == "affine.if":
                map_, equalities = affine.constraints_of(op)
                sides = self._map(op, map_, list(op.operands))
                self._need_room(op, sides)
                self._condition(
                    op, [*sides, *(-side for side, is_equal in zip(sides, equalities, strict=True) if is_equal)]
                )
            elif op.name == "scf.if":
                self._branch(op)
            elif op.name == "affine.apply":
                (linear,) = self._map(op, op.attributes["map"].value, list(op.operands))
                self._define(op.result, Index(linear))
            elif op.name in ("affine.min", "affine.max"):
                self._define(
                    op.result, _extreme(op.name[-3:], self._map(op, op.attributes["map"].value, list(op.operands)))
                )
            elif is_scalar_op(op):
                self._define(op.result, self._apply(op, [self._use(op, value) for value in op.operands]))
            elif op.name == "func.call":
                raise Unsupported(op, "it calls a function that is large, recursive or has no body", "-inline may help")
            elif not (op.name == "memref.alloca" and self._private.is_local(op)):
                raise Unsupported(op, f"it contains '{op.name}'")

    def _define(self, result: ir.Value, value: Value) -> None:
        self._values[result], self._uses_left[result] = value, len(list(result.uses))
        self._pending.append(result)

    def _use(self, op: ir.Operation, value: ir.Value) -> Value:
        if value in self._values:
            self._uses_left[value] -= 1
            return self._values[value]
        if not is_scalar(value.type):
            raise Unsupported(op, f"it works on values of type {value.type}")
        maker = ops.defining_op(value)
        if maker is not None and maker.name == "arith.constant":
            return self._apply(maker, [])
        given = self.scalars.setdefault(value, Given(f"p{len(self.scalars)}", str(value.type)))
        return Index(variable(given.name)) if given.type == "index" else given

    def _apply(self, op: ir.Operation, operands: Sequence[Value]) -> Value:
        """As data, index arithmetic stays as written, because it may wrap around. Its affine form serves addresses."""
        applied = Apply(op.name, tuple(operands), str(op.result.type), *arithmetic.modifiers(op))
        if op.name in ("arith.constant", "index.constant") and applied.type in WIDTHS:
            self.forms.note_exact(applied, number(int(op.attributes["value"].value)))
        else:
            self.forms.note(applied, self._context)
        if self._mask is not None and (applied.traits.may_trap or applied.is_call):
            remedy = "" if applied.traits.may_trap else "--fast-math allows it"
            raise Unsupported(op, f"'{op.name}' under a condition on data cannot be computed in any case", remedy)
        return applied

    def _linear(self, op: ir.Operation, value: ir.Value) -> Linear:
        (linear,) = self._bounds(op, value, "")
        return linear

    def _map(self, op: ir.Operation, map_: ir.AffineMap, operands: Sequence[ir.Value]) -> list[Linear]:
        inputs = [self._linear(op, value) for value in operands]
        results = affine_forms.read_map(map_, inputs)
        if None in results:
            raise Unsupported(op, "an index or a bound in it is not affine")
        return [each for each in results if each is not None]

    def _need_room(self, op: ir.Operation, linears: Iterable[Linear]) -> None:
        if not self.forms.has_room(linears, self._context.loops):
            raise Unsupported(op, "an index or a bound in it could wrap around")

    def _buffer(self, op: ir.Operation, value: ir.Value, products: Sequence[tuple[str, ...]] = ()) -> Buffer:
        if value not in self.buffers:
            found = buffers.described(f"m{len(self.buffers)}", value.type, products)
            if found is None or not is_scalar(value.type.element_type):
                raise Unsupported(op, f"it accesses a buffer of type {value.type}")
            self.buffers[value] = found
        if ACCESSES[op.name] and not aliases.has_distinct_elements(value):
            raise Unsupported(op, f"two indices of {value.type} may be one element")
        return self.buffers[value]

    def _element(self, op: ir.Operation) -> Cell | Apply:
        memref, *operands = list(op.operands)[ACCESSES[op.name] :]
        if op.name.startswith("affine."):
            subscripts: list[Value] = list(map(Index, self._map(op, op.attributes["map"].value, operands)))
        else:
            subscripts = [self._use(op, value) for value in operands]
        scope = self._private.scope(memref, op)
        if scope is not None and (memref, scope) in self._registers:
            return self._registers[memref, scope]
        # The first access in a scope is a store directly in it, so it tells whether the scope is within the run.
        if scope is not None and self._context.loops and op.block == scope and self._private.begins(memref, op):
            element = str(memref.type.element_type)
            return self._registers.setdefault((memref, scope), tree.register(element, self._context.indices))
        flat = self.forms.polynomial(subscripts[0]) if len(subscripts) == 1 else None
        buffer = self._buffer(op, memref, buffers.products_of(flat or {}))
        indices = [self.forms.linear(each) for each in subscripts]
        self._need_room(op, filter(None, indices))
        if buffer.products:
            cell = Cell(buffer, tuple((flat and buffers.unflattened(buffer, flat)) or ()))
            if not cell.indices or (memref in self._written and not buffers.is_unambiguous(cell, self._context)):
                raise Unsupported(op, "its flattened subscripts may run from one row into the next")
            return cell
        if None not in indices:
            return Cell(buffer, tuple(filter(None, indices)))
        if memref in self._written or self._mask is not None:
            raise Unsupported(op, "an index that depends on data reaches a buffer that it writes, or is guarded")
        return _gather(buffer, subscripts, indices)

    def _access(self, op: ir.Operation) -> None:
        known = len(self._registers)
        cell = self._element(op)
        is_fresh = len(self._registers) > known
        if isinstance(cell, Cell) and cell.in_memory:
            if self._mask is None:
                self._touched.append(cell)
            elif cell not in self._touched and not buffers.is_in_range(cell, self._context):
                raise Unsupported(op, "an access under a condition on data may be out of range without it")
        if not ACCESSES[op.name] or isinstance(cell, Apply):
            self._define(op.result, cell)
            return
        stored = op.operands[0]
        value = self._use(op, stored)
        reads = {read.buffer for read in tree.reads_of(value)}
        # Reading it back is cheaper than computing it again, and spares a register if it read this buffer.
        reads_back = stored in self._pending and bool(cell.buffer in reads or (reads and isinstance(value, Apply)))
        if self._mask is not None and not is_fresh:
            value, reads_back = tree.masked(self._mask, value, cell), False
            if cell.in_memory and buffers.is_unshared(op):
                value = _unmasked(value)
        self._stored.add(cell)
        self._save_readers({cell.buffer}, but=stored if reads_back else None)
        self._nodes.append(Store(cell, value))
        if reads_back:
            self._values[stored] = cell

    def _save_readers(self, changing: set[Buffer], but: ir.Value | None = None, costly_too: bool = False) -> None:
        """Puts into registers the values that are still needed, and that would come out differently later."""
        self._pending = [each for each in self._pending if self._uses_left[each]]
        for result in self._pending:
            value = self._values[result]
            parts = tree.parts(value)
            is_stale = any(isinstance(part, Cell) and part.buffer in changing for part in parts)
            is_costly = costly_too and any(isinstance(part, Apply) and _is_costly(part) for part in parts)
            if (is_stale or is_costly) and self.forms.polynomial(value) is None and (but is None or result != but):
                self._values[result] = self._held(value)

    def _held(self, value: Value) -> Cell:
        register = tree.register(value.type, self._context.indices)
        self._nodes.append(Store(register, value))
        return register

    def _before_entering(self, op: ir.Operation) -> None:
        written = {store.operands[1] for store in ops.walk(op, _STORES)}
        changing = {buffer for value, buffer in self.buffers.items() if value in written}
        changing |= {cell.buffer for (value, _), cell in self._registers.items() if value in written}
        self._save_readers(changing, costly_too=True)

    def _block(
        self, block: ir.Block, context: Context, registers: Sequence[Cell] = (), arguments: Sequence[ir.Value] = ()
    ) -> Body:
        """What the block yields goes into the registers, which its last `arguments` stand for."""
        outside = self._pending, self._nodes, self._context, self._touched, self._stored
        self._stored = set(self._stored)
        self._pending, self._nodes, self._context, self._touched = [], [], context, list(self._touched)
        for argument, register in zip(arguments, registers, strict=False):
            self._define(argument, register)
        *inside, ending = ops.ops_in(block)
        self._read_all(inside)
        for yielded, register in zip(ending.operands, registers, strict=True):
            value = self._use(ending, yielded)
            self._save_readers({register.buffer})
            self._nodes.append(Store(register, value))
        body = tuple(self._nodes)
        self._pending, self._nodes, self._context, self._touched, self._stored = outside
        return body

    def _condition(self, op: ir.Operation, conditions: Sequence[Linear], holds: bool = True) -> None:
        """The first branch is taken where `all are at least zero` is as `holds` says."""
        if not all(map(is_scalar, op.results.types)):
            raise Unsupported(op, "a branch in it gives something other than numbers")
        self._before_entering(op)
        registers = [tree.register(str(type_), self._context.indices) for type_ in op.results.types]
        known = {True: conditions, False: [-conditions[0] - 1] if len(conditions) == 1 else []}
        bodies: dict[bool, Body] = {True: (), False: ()}
        for block, side in zip(ops.blocks(op), (holds, not holds), strict=False):
            bodies[side] = self._block(block, self._context.given(known[side]), registers)
        self._nodes += tree.guarded(conditions, bodies[True], bodies[False])
        for result, register in zip(op.results, registers, strict=True):
            self._define(result, register)

    def _branch(self, op: ir.Operation) -> None:
        test = self._use(op, op.operands[0])
        if (affine_test := self.forms.test(test)) is not None:
            self._condition(op, *affine_test)
            return
        outer, taken, sides = self._mask, self._held(test) if ops.walk(op, _STORES) else test, []
        false, true = (Apply("arith.constant", (), "i1", f"value = {word}") for word in ("false", "true"))
        first, before, stored = len(self._nodes), self._stored, []
        for block, values in zip(ops.blocks(op), ((true, false), (false, true)), strict=False):
            self._stored = set(before)
            # Unlike `and`, a select does not pass on the poison of a test that was never meant to be made.
            own = Apply("arith.select", (taken, *values), "i1")
            self._mask = own if outer is None else Apply("arith.select", (outer, own, false), "i1")
            *inside, ending = ops.ops_in(block)
            self._read_all(inside)
            sides.append([self._use(ending, value) for value in ending.operands])
            stored.append(self._stored)
        self._mask, self._stored = outer, stored[0] & stored[1] if len(stored) == 2 else before
        for place, node in enumerate(self._nodes[first:] if outer is None else (), first):
            if isinstance(node, Store) and node.is_masked and node.target in self._stored:
                self._nodes[place] = Store(node.target, _unmasked(node.value))
        for result, *choices in zip(op.results, *sides, strict=False):
            self._define(result, Apply("arith.select", (taken, *choices), str(result.type)))

    def _loop(self, op: ir.Operation) -> None:
        if self._mask is not None:
            raise Unsupported(op, "a loop in it is under a condition on data")
        if "unsignedCmp" in op.attributes:
            raise Unsupported(op, "its bounds are unsigned")
        if op.name.startswith("affine."):
            found = ranges.of_affine(op, lambda map_, operands: self._map(op, map_, operands))
        else:
            found = ranges.of_scf(op, lambda value, joiner: self._bounds(op, value, joiner))
        self._need_room(op, (bound for lower, upper, _ in found for bound in (*lower, *upper)))
        arguments = list(ops.body(op).arguments)
        if len(arguments) - len(found) != len(op.results):
            raise Unsupported(op, f"it has a reduction in '{op.name}'")
        initial = list(op.operands)[len(op.operands) - len(op.results) :]
        registers = [self._held(self._use(op, value)) for value in initial]
        self._before_entering(op)
        label = str(len(self.loops))
        self.loops[label] = op
        headers = []
        for (lower, upper, step), argument in zip(found, arguments, strict=False):
            loop = Loop(next(self._names), tightest(lower, max), tightest(upper, min), (), label=label)
            index = loop.index
            if step != 1:
                if step < 1 or len(loop.lower) > 1:
                    raise Unsupported(op, "its step is not a positive constant from one lower bound")
                (start,) = loop.lower
                index = start + index * step
                loop = replace(loop, lower=(ZERO,), upper=tuple((end - start).ceil_div(step) for end in loop.upper))
            counter: Value = Index(index)
            if str(argument.type) != "index":
                self.forms.note_exact(counter := Apply("arith.index_cast", (counter,), str(argument.type)), index)
            self._values[argument], self._uses_left[argument] = counter, 0
            headers.append(loop)
        body = self._block(ops.body(op), self._context.inside(*headers), registers, arguments[len(found) :])
        if body:
            self._nodes += tree.nest(headers, body)
        for result, register in zip(op.results, registers, strict=True):
            self._define(result, register)

    def _bounds(self, op: ir.Operation, value: ir.Value, joiner: str) -> list[Linear]:
        def visit(part: Value) -> list[Linear]:
            if isinstance(part, Apply) and part.name == joiner:
                return [bound for operand in part.operands for bound in visit(operand)]
            if (linear := self.forms.linear(part)) is None:
                raise Unsupported(op, "an index or a bound in it is not affine")
            return [linear]

        return visit(self._use(op, value))


def _unmasked(select: Value) -> Value:
    return replace(select, flags=frozenset()) if isinstance(select, Apply) else select


def _is_costly(op: Apply) -> bool:
    return op.name.startswith("math.") or op.traits.may_trap or op.name in ("arith.divf", "arith.remf", tree.GATHER)


def _extreme(which: str, linears: Sequence[Linear]) -> Value:
    found: Value = Index(linears[0])
    for linear in linears[1:]:
        found = Apply(f"arith.{which}si", (found, Index(linear)), "index")
    return found


def _gather(buffer: Buffer, subscripts: Sequence[Value], indices: Sequence[Linear | None]) -> Apply:
    """Each computed index is stood for by one that moves unevenly with the same loops, which the cost model sees."""
    computed = [number for number, index in enumerate(indices) if index is None]
    like = [
        sum(map(variable, sorted(value.variables)), ZERO) // 2 if index is None else index
        for value, index in zip(subscripts, indices, strict=True)
    ]
    operands = (Cell(buffer, tuple(like)), *(subscripts[number] for number in computed))
    return Apply(tree.GATHER, operands, buffer.element, " ".join(map(str, computed)))
