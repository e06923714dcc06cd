"""Reads a run of MLIR ops into the tree, or says what stands in the way."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import replace

from hclopt.analysis import affine_forms
from hclopt.analysis.linear import ZERO, Linear, number, tightest, variable
from hclopt.ir import affine, layouts, ops
from hclopt.native.bindings import ir
from hclopt.passes.optimize import costs, tree
from hclopt.passes.optimize.private_cells import PrivateCells
from hclopt.passes.optimize.tree import Apply, Body, Buffer, Cell, Given, Index, Loop, Node, Store, Value

LOOPS = ("affine.for", "scf.for", "affine.parallel", "scf.parallel")
ACCESSES = {"affine.load": 0, "memref.load": 0, "affine.store": 1, "memref.store": 1}
"""The operand that is the buffer."""


class Unsupported(Exception):
    def __init__(self, op: ir.Operation, reason: str) -> None:
        self.op, self.reason = op, reason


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
        self._affine_forms: dict[Value, Linear] = {}
        self._uses_left: dict[ir.Value, int] = {}
        self._indices: list[Linear] = []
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
            elif op.name == "affine.if" and not len(op.results):
                self._condition(op)
            elif op.name == "affine.apply":
                (linear,) = self._map(op, op.attributes["map"].value, list(op.operands))
                self._define(op.result, Index(linear))
            elif op.name in ("affine.min", "affine.max"):
                self._define(
                    op.result, _extreme(op.name[-3:], self._map(op, op.attributes["map"].value, list(op.operands)))
                )
            elif is_scalar_op(op):
                self._define(op.result, self._apply(op, [self._use(op, value) for value in op.operands]))
            else:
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
        attributes = ", ".join(f'"{name}" = {op.attributes[name]}' for name in op.attributes if name.isidentifier())
        applied = Apply(op.name, tuple(operands), str(op.result.type), attributes)
        linears = [linear for each in operands if (linear := self._affine_form(each)) is not None]
        linear = None
        if applied.type == "index" and op.name in ("arith.constant", "index.constant"):
            linear = number(int(op.attributes["value"].value))
        elif applied.type == "index" and len(linears) == len(operands) == 2:
            linear = affine_forms.combine(op.name.partition(".")[2], *linears)
        if (
            linear is not None
            and max(map(abs, (linear.constant, *linear.terms.values()))) < affine_forms.LARGEST_CONSTANT
        ):
            self._affine_forms[applied] = linear
        return applied

    def _affine_form(self, value: Value) -> Linear | None:
        return value.linear if isinstance(value, Index) else self._affine_forms.get(value)

    def _linear(self, op: ir.Operation, value: ir.Value) -> Linear:
        (linear,) = self._bounds(op, value, "")
        return linear

    def _map(self, op: ir.Operation, map_: ir.AffineMap, operands: Sequence[ir.Value]) -> list[Linear]:
        inputs = [self._linear(op, value) for value in operands]
        found = [affine_forms.evaluate(each, inputs[: map_.n_dims], inputs[map_.n_dims :]) for each in map_.results]
        if None in found:
            raise Unsupported(op, "an index or a bound in it is not affine")
        return [each for each in found if each is not None]

    def _buffer(self, op: ir.Operation, value: ir.Value) -> Buffer:
        type_ = value.type
        if value not in self.buffers:
            strided = layouts.strides_and_offset(type_)
            if strided is None or not is_scalar(type_.element_type) or type_.memory_space is not None:
                raise Unsupported(op, f"it accesses a buffer of type {type_}")
            shape = tuple(None if type_.is_dynamic_dim(d) else number(n) for d, n in enumerate(type_.shape))
            name, element = f"m{len(self.buffers)}", str(type_.element_type)
            self.buffers[value] = Buffer(name, element, "given", shape, str(type_), strided[0][-1:] == [1])
        if ACCESSES[op.name] and not _has_distinct_elements(value):
            raise Unsupported(op, f"two indices of {type_} may be one element")
        return self.buffers[value]

    def _cell(self, op: ir.Operation) -> Cell:
        memref, *operands = list(op.operands)[ACCESSES[op.name] :]
        if op.name.startswith("affine."):
            indices = self._map(op, op.attributes["map"].value, operands)
        else:
            indices = [self._linear(op, value) for value in operands]
        scope = self._private.scope(memref, op)
        if scope is not None and (memref, scope) in self._registers:
            return self._registers[memref, scope]
        # The first access in a scope is a store directly in it, so it tells whether the scope is within the run.
        if scope is not None and self._indices and op.block == scope and self._private.begins(memref, op):
            element = str(memref.type.element_type)
            return self._registers.setdefault((memref, scope), tree.register(element, self._indices))
        return Cell(self._buffer(op, memref), tuple(indices))

    def _access(self, op: ir.Operation) -> None:
        cell = self._cell(op)
        if not ACCESSES[op.name]:
            self._define(op.result, cell)
            return
        stored = op.operands[0]
        value = self._use(op, stored)
        reads = {read.buffer for read in tree.reads_of(value)}
        # Reading it back is cheaper than computing it again, and spares a register if it read this buffer.
        reads_back = stored in self._pending and bool(cell.buffer in reads or (reads and isinstance(value, Apply)))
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
            if (is_stale or is_costly) and value not in self._affine_forms and (but is None or result != but):
                self._values[result] = self._held(value)

    def _held(self, value: Value) -> Cell:
        register = tree.register(value.type, self._indices)
        self._nodes.append(Store(register, value))
        return register

    def _before_entering(self, op: ir.Operation) -> None:
        written = {store.operands[1] for store in ops.walk(op, ("affine.store", "memref.store"))}
        changing = {buffer for value, buffer in self.buffers.items() if value in written}
        changing |= {cell.buffer for (value, _), cell in self._registers.items() if value in written}
        self._save_readers(changing, costly_too=True)

    def _block(self, block: ir.Block, carried: Sequence[tuple[ir.Value, Cell]] = ()) -> Body:
        outside, self._pending, self._nodes = (self._pending, self._nodes), [], []
        for argument, register in carried:
            self._define(argument, register)
        *inside, ending = ops.ops_in(block)
        self._read_all(inside)
        for yielded, (_, register) in zip(ending.operands, carried, strict=True):
            value = self._use(ending, yielded)
            self._save_readers({register.buffer})
            self._nodes.append(Store(register, value))
        body = tuple(self._nodes)
        self._pending, self._nodes = outside
        return body

    def _condition(self, op: ir.Operation) -> None:
        map_, equalities = affine.constraints_of(op)
        sides = self._map(op, map_, list(op.operands))
        conditions = [*sides, *(-side for side, is_equal in zip(sides, equalities, strict=True) if is_equal)]
        self._before_entering(op)
        body, *otherwise = (self._block(block) for block in ops.blocks(op))
        self._nodes += tree.guarded(conditions, body, otherwise[0] if otherwise else ())

    def _loop(self, op: ir.Operation) -> None:
        ranges = self._ranges(op)
        arguments = list(ops.body(op).arguments)
        if len(arguments) - len(ranges) != len(op.results):
            raise Unsupported(op, f"it has a reduction in '{op.name}'")
        initial = list(op.operands)[len(op.operands) - len(op.results) :]
        registers = [self._held(self._use(op, value)) for value in initial]
        self._before_entering(op)
        label = str(len(self.loops))
        self.loops[label] = op
        headers = []
        for (lower, upper, step), argument in zip(ranges, arguments, strict=False):
            loop = Loop(next(self._names), tightest(lower, max), tightest(upper, min), (), label=label)
            index = loop.index
            if step != 1:
                if step < 1 or len(loop.lower) > 1:
                    raise Unsupported(op, "its step is not a positive constant from one lower bound")
                (start,) = loop.lower
                index = start + index * step
                loop = replace(loop, lower=(ZERO,), upper=tuple((end - start).ceil_div(step) for end in loop.upper))
            self._values[argument], self._uses_left[argument] = Index(index), 0
            self._indices.append(loop.index)
            headers.append(loop)
        body = self._block(ops.body(op), list(zip(arguments[len(ranges) :], registers, strict=True)))
        del self._indices[len(self._indices) - len(ranges) :]
        if body:
            self._nodes += tree.nest(headers, body)
        for result, register in zip(op.results, registers, strict=True):
            self._define(result, register)

    def _ranges(self, op: ir.Operation) -> list[tuple[list[Linear], list[Linear], int]]:
        operands, attributes = list(op.operands), op.attributes
        if op.name == "affine.for":
            lows, highs, _ = attributes["operandSegmentSizes"]
            lower = self._map(op, attributes["lowerBoundMap"].value, operands[:lows])
            upper = self._map(op, attributes["upperBoundMap"].value, operands[lows : lows + highs])
            return [(lower, upper, int(attributes["step"].value))]
        if op.name == "affine.parallel":
            lows, sides = attributes["lowerBoundsMap"].value.n_inputs, []
            for side, inputs in (("lower", operands[:lows]), ("upper", operands[lows:])):
                bounds = iter(self._map(op, attributes[f"{side}BoundsMap"].value, inputs))
                sides.append([list(itertools.islice(bounds, size)) for size in attributes[f"{side}BoundsGroups"]])
            return list(zip(*sides, (int(step.value) for step in attributes["steps"]), strict=True))
        if "unsignedCmp" in attributes:
            raise Unsupported(op, "its bounds are unsigned")
        rank = 1 if op.name == "scf.for" else attributes["operandSegmentSizes"][0]
        return [
            (
                self._bounds(op, operands[n], "arith.maxsi"),
                self._bounds(op, operands[rank + n], "arith.minsi"),
                self._linear(op, operands[2 * rank + n]).number or 0,
            )
            for n in range(rank)
        ]

    def _bounds(self, op: ir.Operation, value: ir.Value, joiner: str) -> list[Linear]:
        def visit(part: Value) -> list[Linear]:
            if isinstance(part, Apply) and part.name == joiner:
                return [bound for operand in part.operands for bound in visit(operand)]
            if (linear := self._affine_form(part)) is None:
                raise Unsupported(op, "an index or a bound in it is not affine")
            return [linear]

        return visit(self._use(op, value))


def _is_costly(op: Apply) -> bool:
    return costs.is_call(op) or costs.may_trap(op.name) or op.name in ("arith.divf", "math.sqrt", "math.rsqrt")


def _extreme(which: str, linears: Sequence[Linear]) -> Value:
    found: Value = Index(linears[0])
    for linear in linears[1:]:
        found = Apply(f"arith.{which}si", (found, Index(linear)), "index")
    return found


def _has_distinct_elements(value: ir.Value) -> bool:
    maker = ops.defining_op(value)
    if maker is not None and maker.name == "memref.subview" and all(n > 0 for n in maker.attributes["static_strides"]):
        return _has_distinct_elements(maker.operands[0])
    return layouts.has_distinct_elements(value.type)
