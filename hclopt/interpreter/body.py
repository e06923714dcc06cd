"""Turns a function's ops into Python closures, once, and runs them."""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from typing import NoReturn

from hclopt.interpreter import stand_ins
from hclopt.interpreter.faults import Stop, Unsupported
from hclopt.interpreter.machine import Machine
from hclopt.interpreter.memory import MemRef
from hclopt.interpreter.op import Behaviour, Op, Region, meaning_of
from hclopt.interpreter.types import Type
from hclopt.interpreter.values import Lanes, Value
from hclopt.ir import ops
from hclopt.native.bindings import ir

# These only hand their operands to the op around them.
_YIELDS = {
    *("func.return", "scf.yield", "scf.condition", "scf.reduce", "scf.reduce.return", "scf.forall.in_parallel"),
    *("affine.yield", "linalg.yield", "tensor.yield", "vector.yield", "memref.atomic_yield"),
    *("memref.alloca_scope.return", "hcl.yield", "allo.yield"),
}
# Valid IR can still bring an op values that its meaning has no case for, such as those of an unknown type.
_NOT_FORESEEN = (TypeError, ValueError, AttributeError, LookupError, ArithmeticError, NotImplementedError)
# What an op on a vector, a tensor or a whole buffer costs in steps, apart from its elements.
_SHAPED_COST = 12

_Step = Callable[[], Value]


@dataclass(slots=True)
class _Block:
    arguments: list[int]
    steps: list[_Step]
    ops: list[Op]
    cost: int
    yielded: list[int]
    successors: list[int]


class Interpreter(Machine):
    def _read(self, function: ir.Operation) -> Callable[..., list[Value]]:
        return Body(function, self, self.own_behaviour).call

    def own_behaviour(self, op: Op) -> Behaviour | None:
        """A subclass may give an op another meaning."""
        return None


class Body:
    """Each value has a register. All calls of the function use the same ones, so a recursive call saves them."""

    def __init__(
        self, function: ir.Operation, machine: Machine, own_behaviour: Callable[[Op], Behaviour | None]
    ) -> None:
        self.machine, self.function, self._own_behaviour = machine, function, own_behaviour
        self._numbers: dict[ir.Value, int] = {}
        self._registers: list[Value] = []
        self._is_running = False
        self._entry = self.region(function.regions[0])

    def call(self, *arguments: Value) -> list[Value]:
        saved = self._registers[:] if self._is_running else None
        self._is_running = True
        try:
            return self._entry(*arguments)
        finally:
            if saved is None:
                self._is_running = False
            else:
                self._registers[:] = saved

    def _register(self, value: ir.Value) -> int:
        if (number := self._numbers.setdefault(value, len(self._registers))) == len(self._registers):
            self._registers.append(None)
        return number

    def region(self, region: ir.Region) -> Region:
        given = list(region.blocks)
        if not given:
            return lambda *_: []
        blocks = [self._block(block, given) for block in given]
        registers, spend = self._registers, self.machine.spend

        def run(*arguments: Value) -> list[Value]:
            block, passed = blocks[0], arguments
            while True:
                if len(block.arguments) == 1 and passed:  # As for most loops. `zip` takes as long as an op.
                    registers[block.arguments[0]] = passed[0]
                elif passed:
                    for number, argument in zip(block.arguments, passed, strict=False):
                        registers[number] = argument
                spend(block.cost)
                try:
                    for step in block.steps:
                        jump = step()
                except Stop as stop:
                    stop.site = stop.site or block.ops[block.steps.index(step)].site
                    raise
                except _NOT_FORESEEN as error:
                    gap = _gap(error)
                    gap.site = block.ops[block.steps.index(step)].site
                    raise gap from error
                if not block.successors:
                    return [registers[number] for number in block.yielded] if block.yielded else []
                block, passed = blocks[block.successors[jump.successor]], jump.arguments

        return run

    def _block(self, block: ir.Block, siblings: list[ir.Block]) -> _Block:
        arguments = [self._register(argument) for argument in block.arguments]
        inside = [Op(operation, self) for operation in ops.ops_in(block)]
        last = inside[-1].operation if inside else None
        yielded = [] if last is None else [self._register(value) for value in last.operands]
        successors = [] if last is None else [siblings.index(each) for each in last.successors]
        active = [op for op in inside if op.name not in _YIELDS]
        steps, costs = zip(*map(self._step, active), strict=True) if active else ((), ())
        return _Block(arguments, list(steps), active, 1 + sum(costs), yielded, successors)

    def _step(self, op: Op) -> tuple[_Step, int]:
        """With its cost. An op that has no meaning here only matters if it is reached."""
        try:
            own, known = self._own_behaviour(op), meaning_of(op.name)
            behaviour = own or (known.read(op) if known else stand_ins.for_op(op))
            is_shaped = own is None and any(type_.form != "scalar" for type_ in op.results)
            behaviour = _conforming(op, behaviour) if is_shaped else behaviour
        except (Stop, *_NOT_FORESEEN) as error:
            behaviour, is_shaped = _failing(error), False
        sources = [self._register(value) for value in op.operation.operands]
        targets = [self._register(value) for value in op.operation.results]
        return _wired(behaviour, sources, targets, self._registers), _SHAPED_COST if is_shaped else 1


def _gap(error: Exception) -> Stop:
    return Unsupported(f"is beyond the interpreter in this form ({type(error).__name__}: {error})")


def _failing(error: Exception) -> Behaviour:
    def fail(*_: Value) -> NoReturn:
        raise type(error)(error.why) if isinstance(error, Stop) else _gap(error) from error

    return fail


def _conforming(op: Op, behaviour: Behaviour) -> Behaviour:
    """Holds each result to what its type says."""

    def conform(value: Value, type_: Type) -> Value:
        if isinstance(value, MemRef) and type_.form == "memref":
            return value.as_type(type_)
        if isinstance(value, Lanes) and type_.form != "scalar" and value.shape != type_.extents:
            type_.check_shape(value.shape)
        return value

    def run(*operands: Value) -> Value:
        result = behaviour(*operands)
        return list(map(conform, result, op.results)) if isinstance(result, list) else conform(result, op.result)

    return run


def _wired(behaviour: Behaviour, sources: list[int], targets: list[int], registers: list[Value]) -> _Step:
    """The commonest forms have closures of their own, which halves the time of a loop."""

    def any_form() -> Value:
        result = behaviour(*[registers[number] for number in sources])
        if type(result) is list:
            for number, value in zip(targets, result, strict=False):
                registers[number] = value
        elif targets:
            registers[targets[0]] = result
        return result

    if len(targets) < 2 and len(sources) > 2:
        return _wired_to_many(behaviour, operator.itemgetter(*sources), targets, registers)
    if not targets and len(sources) == 2:
        first, second = sources
        return lambda: behaviour(registers[first], registers[second])
    if len(targets) != 1:
        return any_form
    (target,) = targets

    def nullary() -> None:
        result = behaviour()
        registers[target] = result[0] if type(result) is list else result

    if not sources:
        return nullary
    first, second = sources[0], sources[-1]

    def unary() -> None:
        result = behaviour(registers[first])
        registers[target] = result[0] if type(result) is list else result

    def binary() -> None:
        result = behaviour(registers[first], registers[second])
        registers[target] = result[0] if type(result) is list else result

    return unary if len(sources) == 1 else binary


def _wired_to_many(
    behaviour: Behaviour, operands: Callable[[list[Value]], Value], targets: list[int], registers: list[Value]
) -> _Step:
    if not targets:
        return lambda: behaviour(*operands(registers))
    (target,) = targets

    def with_result() -> None:
        result = behaviour(*operands(registers))
        registers[target] = result[0] if type(result) is list else result

    return with_result
