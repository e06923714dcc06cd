"""Changes a buffer's type under every name that it has: in callers, in callees and as a global."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator

from hclopt.hcl import dialect
from hclopt.ir import accesses, ops
from hclopt.ir.context import position
from hclopt.ir.inventory import CONTAINERS
from hclopt.native.bindings import ir
from hclopt.passes.schedule.step import SCHEDULE_OPS, Step
from hclopt.support.diagnostics import note

_LINKS = ("func.call", "func.return", "arith.select", "memref.dealloc")
_MAKERS = {"memref.alloc", "memref.alloca", "memref.get_global", *dialect.named("get_global_fixed"), *_LINKS}


class Aliases:
    """The values that must have one type with a given one."""

    def __init__(self, step: Step, buffer: ir.Value) -> None:
        self._step = step
        container = ops.enclosing(step.op, CONTAINERS)
        self._symbols = {ops.symbol_name(op): op for op in ops.children(container)}
        references = ops.walk(container, ("func.call", "func.constant", "memref.get_global"))
        self._references = [op for op in references if ops.enclosing(op, CONTAINERS) == container]
        self.values: list[ir.Value] = []
        self.ports: dict[tuple[str, bool, int], ir.Operation] = {}
        """The function of each name that takes it (False) or returns it (True) at a position."""
        self.globals: dict[str, ir.Operation] = {}
        pending = [buffer]
        while pending:
            if (value := pending.pop()) not in self.values:
                self.values.append(value)
                pending += self._neighbours(value)

    def _neighbours(self, value: ir.Value) -> Iterator[ir.Value]:
        maker = ops.defining_op(value)
        if maker is None:
            owner = value.owner.owner.operation
            if owner.name != "func.func" or value.owner != ops.body(owner):
                raise self.obstacle(owner)
            yield from self._port(owner, False, ir.BlockArgument(value).arg_number)
        elif maker.name not in _MAKERS:
            raise self.obstacle(maker)
        elif maker.name == "func.call":
            yield from self._port(self._target(maker), True, ir.OpResult(value).result_number)
        elif maker.name == "arith.select":
            yield from list(maker.operands)[1:]
        elif maker.name == "memref.get_global":
            self.globals[ops.string_attribute(maker, "name")] = self._target(maker)
            yield from (op.result for op in self.referring_to(self._target(maker)))
        for user, number in ops.uses(value):
            if user.name == "func.call":
                yield from self._port(self._target(user), False, number)
            elif user.name == "func.return":
                yield from self._port(user.parent.operation, True, number)
            elif user.name == "arith.select":
                yield user.result

    def _target(self, reference: ir.Operation) -> ir.Operation:
        attribute = {"func.call": "callee", "func.constant": "value"}.get(reference.name, "name")
        return self._symbols[ops.string_attribute(reference, attribute)]

    def referring_to(self, symbol: ir.Operation) -> list[ir.Operation]:
        return [op for op in self._references if self._target(op) == symbol]

    def _port(self, function: ir.Operation, is_result: bool, number: int) -> Iterator[ir.Value]:
        self.ports[ops.symbol_name(function), is_result, number] = function
        for call in self.referring_to(function):
            if call.name != "func.call":
                raise self.obstacle(call)
            yield (call.results if is_result else call.operands)[number]
        if is_result:
            yield from (op.operands[number] for op in ops.children(function) if op.name == "func.return")
        elif not ops.is_declaration(function):
            yield ops.body(function).arguments[number]

    def obstacle(self, op: ir.Operation, why: str = "") -> Exception:
        reason = why or f"'{op.name}' depends on the buffer's type as it is"
        return self._step.refusal(reason, notes=[note("the buffer reaches this op", position(op.location))])

    def require_users(self, allowed: Collection[str], also: Callable[[ir.Operation], bool] = lambda _: False) -> None:
        for user, number in (use for value in self.values for use in ops.uses(value)):
            is_item = accesses.is_stored_by(user, number)
            if is_item or not (user.name in allowed or user.name in _LINKS or user.name in SCHEDULE_OPS or also(user)):
                raise self.obstacle(user)

    def require_bodies(self) -> None:
        for function in self.ports.values():
            if ops.is_declaration(function):
                raise self.obstacle(function, f"@{ops.symbol_name(function)} has no body that could be changed to suit")

    def set_type(self, type_: ir.Type) -> None:
        for value in self.values:
            value.set_type(type_)
        for symbol in self.globals.values():
            symbol.attributes["type"] = ir.TypeAttr.get(type_)
        for (_, is_result, number), function in self.ports.items():
            sides = [list(ops.function_type(function).inputs), list(ops.function_type(function).results)]
            sides[is_result][number] = type_
            ops.set_function_type(function, *sides)
