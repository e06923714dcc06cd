"""Loops and branches, whose results and carried values become variables."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from hclopt.analysis.touches import Root, Use
from hclopt.ir import affine, effects, ops, sizes
from hclopt.native.bindings import ir
from hclopt.targets.hls import expressions as cpp
from hclopt.targets.hls import pragmas
from hclopt.targets.hls.buffers import ArrayView
from hclopt.targets.hls.cpp_types import BOOL, Unsupported
from hclopt.targets.hls.declarations import Declarations
from hclopt.targets.hls.expressions import Expression, integer
from hclopt.targets.hls.scope import Scope

Place = Expression | ArrayView


class Host(NamedTuple):
    """The function that holds a loop or a branch."""

    op: ir.Operation
    scope: Scope
    declarations: Declarations
    write_block: Callable[[ir.Block], ir.Operation]
    """Writes all but the terminator, which it returns."""
    declare: Callable[[ir.Value, str], ArrayView]
    """Makes a local array that can hold the value."""


class ControlFlow:
    def __init__(self, host: Host, op: ir.Operation) -> None:
        self._host, self._scope, self._op = host, host.scope, op

    def write(self) -> None:
        WRITERS[self._op.name](self)

    def _for(self) -> None:
        op, scope, body = self._op, self._scope, ops.body(self._op)
        operands = list(op.operands)
        if op.name == "affine.for":
            low, high, _ = op.attributes["operandSegmentSizes"]
            start = scope.extreme("max", scope.affine(op.attributes["lowerBoundMap"].value, operands[:low]))
            end = scope.extreme("min", scope.affine(op.attributes["upperBoundMap"].value, operands[low : low + high]))
            bounds = [start, end, integer(op.attributes["step"].value)]
        else:
            width, is_signed = sizes.bits(operands[0].type), "unsignedCmp" not in op.attributes
            bounds = [cpp.exactly(scope.take(value), width, is_signed) for value in operands[:3]]
            if width + (not is_signed) > 64:
                raise Unsupported("its counter does not fit a signed integer of 64 bits")
        carried, yielded = list(body.arguments)[1:], list(ops.terminator(body).operands)
        places = self._carry(operands[len(operands) - len(carried) :], carried, yielded)
        name, stage = ops.string_attribute(op, "loop_name") or self._index_name(), ops.string_attribute(op, "op_name")
        with scope.loop(name, f"{stage}_{name}".lstrip("_"), *bounds) as index:
            scope.pragmas(pragmas.of_op(op))
            scope.values[body.arguments[0]] = index
            self._run(body, places)
        self._bind(op.results, places)

    def _index_name(self) -> str:
        return next((name for name in "ijklmn" if name not in self._scope.names.taken), "i")

    def _parallel(self) -> None:
        op, scope, body = self._op, self._scope, ops.body(self._op)
        rank, operands = len(body.arguments), list(op.operands)
        bounds = [scope.named(cpp.exactly(scope.take(value), 64, True)) for value in operands[: 3 * rank]]
        totals = [self._variable(value, scope.take(value)) for value in operands[3 * rank :]]
        with contextlib.ExitStack() as loops:
            for dimension, index in enumerate(body.arguments):
                name = self._index_name()
                scope.values[index] = loops.enter_context(scope.loop(name, name, *bounds[dimension::rank]))
            end = self._host.write_block(body)
            for total, value, block in zip(totals, end.operands, ops.blocks(end), strict=True):
                scope.values[block.arguments[1]] = scope.named(scope.take(value))
                self._bind(block.arguments[:1], [total])
                self._run(block, [total])
        self._bind(op.results, totals)

    def _while(self) -> None:
        op, scope = self._op, self._scope
        before, after = ops.blocks(op)
        if any(ops.is_buffer(value.type) for value in (*op.operands, *op.results)):
            raise Unsupported("it carries a buffer")
        carried = self._carry(list(op.operands), list(before.arguments), list(ops.terminator(after).operands))
        results = [self._variable(value) for value in op.results]
        with scope.block(f"{scope.label(ops.string_attribute(op, 'loop_name') or 'while')}: while (true)"):
            head = len(scope.lines)
            scope.pragmas(pragmas.of_op(op))
            first = len(scope.lines)
            end = self._host.write_block(before)
            goes_on = scope.condition(end.operands[0])
            self._hand_over(list(end.operands)[1:], results)
            if len(scope.lines) == first:
                scope.lines[head - 1] = scope.lines[head - 1].replace("(true)", f"({goes_on})")
            else:
                scope.line(f"if ({cpp.negation(goes_on)}) break;")
            self._bind(after.arguments, results)
            self._run(after, carried)
        self._bind(op.results, results)

    def _branch(self) -> None:
        op, scope = self._op, self._scope
        blocks = ops.blocks(op)
        if any(len(region.blocks) > 1 for region in op.regions):
            raise Unsupported("it holds unstructured branches")
        if op.name == "scf.index_switch":
            chosen, blocks = scope.named(cpp.exactly(scope.take(op.operands[0]), 64, True)), [*blocks[1:], blocks[0]]
            tests = [f"if ({chosen} == {integer(case)})" for case in op.attributes["cases"]]
        elif op.name.endswith(".if"):
            tests = [f"if ({scope.condition(op.operands[0]) if op.name == 'scf.if' else self._constraints()})"]
        else:
            tests = []
        sources = zip(*(ops.terminator(block).operands for block in blocks), strict=True)
        places = [self._meeting_place(result, list(each)) for result, each in zip(op.results, sources, strict=True)]
        for number, (block, test) in enumerate(zip(blocks, [*tests, ""], strict=False)):
            if number == 0 or test or places or len(block.operations) > 1:
                with scope.block(f"else {test}".strip() if number else test, continues=number > 0):
                    self._run(block, places)
        self._bind(op.results, places)

    def _constraints(self) -> Expression:
        map_, are_equalities = affine.constraints_of(self._op)
        pairs = zip(self._scope.affine(map_, list(self._op.operands)), are_equalities, strict=True)
        tests = [
            cpp.binary(cpp.exactly(e, 64, True), "==" if is_equal else ">=", integer(0), BOOL) for e, is_equal in pairs
        ]
        return functools.reduce(lambda a, b: cpp.binary(a, "&&", b, BOOL), tests) if tests else cpp.truth(True)

    def _variable(self, like: ir.Value, initial: Expression | None = None) -> Expression:
        return self._scope.variable(self._host.declarations.type_of(like), "v", initial)

    def _carry(self, initial: list[ir.Value], carried: list[ir.Value], yielded: list[ir.Value]) -> list[Place]:
        scope, places = self._scope, list[Place]()
        for first, own, following in zip(initial, carried, yielded, strict=True):
            if first not in scope.buffers:
                places.append(self._variable(own, scope.take(first)))
            elif origin(following) == own:
                places.append(scope.buffers[first])
            else:
                places.append(place := self._own_buffer(own, [first, following], first))
                scope.copy(scope.buffers[first], place)
        self._bind(carried, places)
        return places

    def _meeting_place(self, result: ir.Value, sources: list[ir.Value]) -> Place:
        if not ops.is_buffer(result.type):
            return self._variable(result)
        if len(origins := set(map(origin, sources))) == 1 and (only := origins.pop()) in self._scope.buffers:
            return self._scope.buffers[only]
        return self._own_buffer(result, sources, None)

    def _own_buffer(self, value: ir.Value, sources: list[ir.Value], initial: ir.Value | None) -> ArrayView:
        """Hardware has no pointers, so the sources are copied, which nothing may be able to notice."""
        written = self._host.declarations.touches.of(self._host.op)
        for source in sources:
            roots = self._host.declarations.touches.roots(source)
            is_constant = not any(Use.WRITE in written.get(root, Use.NONE) for root in roots)
            if not (is_constant or self._stays_as_it_is(roots)) and not self._is_given_up(
                origin(source), initial is not None and source == initial
            ):
                raise Unsupported("which buffer it yields is decided at run time, and that buffer is in use elsewhere")
        return self._host.declare(value, "buffer")

    def _stays_as_it_is(self, roots: list[Root]) -> bool:
        """Whether nothing writes these buffers after a branch, for as long as its results can be used."""
        siblings, touches = ops.ops_in(self._op.block), self._host.declarations.touches
        *later, end = siblings[siblings.index(self._op) + 1 :]
        handed_on = [root for value in end.operands if end.name != "func.return" for root in touches.roots(value)]
        is_written = any(Use.WRITE in touches.of(op).get(root, Use.NONE) for op in later for root in roots)
        return self._op.name in _BRANCHES and not is_written and set(handed_on).isdisjoint(roots)

    def _is_given_up(self, buffer: ir.Value, is_initial: bool) -> bool:
        op, maker = self._op, ops.defining_op(buffer)
        if maker is None or maker.name not in (*effects.ALLOCATIONS, *WRITERS):
            return False
        handed = [
            user
            for user, _ in ops.uses(buffer)
            if user == op or (user.parent == op and user == ops.terminator(user.block))
        ]
        if len(handed) != len(set(handed)) or any(user.name in effects.VIEWS for user, _ in ops.uses(buffer)):
            return False
        if op in ops.ancestors(maker):
            return True
        siblings = ops.ops_in(op.block)
        earlier = set(siblings[: siblings.index(op)])
        is_loop = op.name.endswith(".for")
        allowed = earlier if is_loop else {op, *earlier}
        return (
            maker.block == op.block
            and is_initial == is_loop
            and all(user == op or not allowed.isdisjoint((user, *ops.ancestors(user))) for user, _ in ops.uses(buffer))
        )

    def _bind(self, values: list[ir.Value], places: list[Place] | list[Expression]) -> None:
        for value, place in zip(values, places, strict=True):
            if isinstance(place, ArrayView):
                self._scope.buffers[value] = place
            else:
                self._scope.values[value] = replace(place, is_stable=True)

    def _run(self, block: ir.Block, places: list[Place] | list[Expression]) -> None:
        self._hand_over(list(self._host.write_block(block).operands), places)

    def _hand_over(self, values: list[ir.Value], places: list[Place] | list[Expression]) -> None:
        """All at once, so none may be read after another has been assigned."""
        scope, moves = self._scope, []
        for value, place in zip(values, places, strict=True):
            if isinstance(place, ArrayView):
                scope.copy(scope.buffers[value], place)
            elif (given := scope.take(value)).text != place.text:
                moves.append((place, given))
        if len(moves) > 1 and self._op.name.endswith((".for", ".while")):
            moves = [
                (place, scope.named(replace(given, is_stable=given.constant is not None))) for place, given in moves
            ]
        for place, given in moves:
            scope.assign(place, given)


def origin(buffer: ir.Value) -> ir.Value:
    """Looks through the casts, loops and branches that hand a buffer on unchanged."""
    if (maker := ops.defining_op(buffer)) is None:
        return buffer
    number = ir.OpResult(buffer).result_number
    if maker.name == "memref.cast":
        return origin(maker.operands[0])
    if maker.name in ("scf.for", "affine.for"):
        body = ops.body(maker)
        is_kept = origin(ops.terminator(body).operands[number]) == body.arguments[number + 1]
        return origin(maker.operands[number - len(maker.results)]) if is_kept else buffer
    if maker.name in ("scf.if", "affine.if"):
        origins = {origin(ops.terminator(block).operands[number]) for block in ops.blocks(maker)}
        return origins.pop() if len(origins) == 1 else buffer
    return buffer


_BRANCHES = ("scf.if", "affine.if", "scf.index_switch", "scf.execute_region", "memref.alloca_scope")
WRITERS = {
    **dict.fromkeys(("affine.for", "scf.for"), ControlFlow._for),
    **dict.fromkeys(_BRANCHES, ControlFlow._branch),
    "scf.while": ControlFlow._while,
    "scf.parallel": ControlFlow._parallel,
}
