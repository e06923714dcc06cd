"""The inputs of a test bench: values from the whole range of each type, as far as the program is defined on them."""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence

import numpy as np

from hclopt.analysis.hardware import directives
from hclopt.analysis.touches import Touches
from hclopt.hcl import dialect, streams
from hclopt.interpreter.faults import Stop, Undefined, Unsupported
from hclopt.interpreter.memory import MemRef
from hclopt.interpreter.values import Lanes, Poison
from hclopt.ir import accesses, effects, ops
from hclopt.native.bindings import ir
from hclopt.runtime import interpreted
from hclopt.runtime.elements import Array, Element, FixedPoint, Integer, Real
from hclopt.runtime.execution import Execution
from hclopt.runtime.slots import Entry
from hclopt.support.diagnostics import Diagnostic, Report
from hclopt.targets.hls.queues import QueueingInterpreter

_MOST_STEPS = 400_000
# More would make the bench slow to compile.
_MOST_VALUES = 200_000
_SHIFTS_AND_DIVISIONS = ("div", "rem", "ceildiv", "floordiv", "shl", "shr")
_WITH_DELICATE_OPERANDS = {
    *dialect.named("float_to_fixed"),
    *("arith.fptosi", "arith.fptoui", "math.ipowi", "math.fpowi", "cf.assert"),
}
_BIT_OPS = dialect.named("get_bit", "get_slice", "set_bit", "set_slice")

Draw = Callable[[Element, np.random.Generator, int], Array]


def _integers(element: Element, pick: Callable[[Integer], list[int]]) -> Array:
    raw = element.raw if isinstance(element, FixedPoint) else element
    assert isinstance(raw, Integer)
    numbers = [min(max(number, raw.lowest), raw.highest) for number in pick(raw)]
    return element.decode(raw.encode(raw.accept(np.array(numbers, object))))


def _any_bits(raw: Integer, generator: np.random.Generator) -> int:
    return raw.lowest + int.from_bytes(generator.bytes(raw.size), "little") % (1 << raw.width)


def _reals(element: Real, generator: np.random.Generator, count: int, exponent: int) -> Array:
    exponent = min(exponent, 7) if element.name == "f16" else exponent
    return element.accept(generator.choice([-1, 1], count) * 2 ** generator.uniform(-exponent, exponent, count))


def _spread(element: Element, generator: np.random.Generator, count: int) -> Array:
    if isinstance(element, Real):
        return _reals(element, generator, count, 4)
    return _integers(element, lambda raw: [_any_bits(raw, generator) for _ in range(count)])


def _extreme(element: Element, generator: np.random.Generator, count: int) -> Array:
    if isinstance(element, Real):
        return element.accept(_reals(element, generator, count, 30) * (generator.random(count) > 0.1))

    def pick(raw: Integer) -> list[int]:
        ends = (raw.lowest, raw.highest, -1, 0, 1, raw.lowest + 1, raw.highest // 2 + 1)
        return [ends[n] if n < len(ends) else _any_bits(raw, generator) for n in generator.integers(9, size=count)]

    return _integers(element, pick)


def _between(low: int, high: int) -> Draw:
    def draw(element: Element, generator: np.random.Generator, count: int) -> Array:
        if isinstance(element, Real):
            return element.accept(generator.uniform(low, high, count))
        return _integers(element, lambda _: generator.integers(low, high, count, endpoint=True).tolist())

    return draw


def _as_for_run(element: Element, generator: np.random.Generator, count: int) -> Array:
    return element.random(generator, (count,))


_ROUNDS = (_spread, _extreme, _between(-9, 9))
_TAMER = (_between(-100, 100), _as_for_run, _between(0, 3), _between(1, 2), _between(0, 0))


class Stimuli:
    """`function` is the entry of a module that may be used up. `free` has the numbers of the arguments to choose."""

    def __init__(self, function: ir.Operation, execution: Execution, free: set[int], delicate: set[int]) -> None:
        self._function, self._execution, self._free, self._delicate = function, execution, free, delicate & free
        self._machine = QueueingInterpreter(list(ops.ancestors(function))[-1])

    def choose(self, report: Report) -> list[list[Array]]:
        if not self._free:
            return [self._execution.values]
        size = sum(values.size for values in self._execution.values)
        rounds = list(enumerate(_ROUNDS[: max(1, _MOST_VALUES // max(size, 1))]))
        inputs, fault = [], None
        for seed, draw in rounds:
            for tamer in (draw, *_TAMER) if self._delicate else (draw,):
                if (fault := self._fault(values := self._drawn(seed, draw, tamer))) is None:
                    inputs.append(values)
                    break
                if not isinstance(fault, Undefined) and tamer is _as_for_run:
                    break
            if not inputs:
                break
        if isinstance(fault, Undefined) and not inputs:
            where = fault.site.position if fault.site else self._execution.entry.position
            problem = f"the program is undefined on every input that was tried for the test bench: {fault.summary}"
            report(Diagnostic(problem, where, "warning", help="give it an input with --arg"))
        guess = _between(1, 2) if isinstance(fault, Unsupported) else _as_for_run
        return inputs or [self._drawn(seed, draw, guess) for seed, draw in rounds]

    def _drawn(self, seed: int, draw: Draw, for_delicate: Draw) -> list[Array]:
        values = list(self._execution.values)
        for number in self._free:
            chosen, element = for_delicate if number in self._delicate else draw, self._entry.arguments[number].element
            shape = values[number].shape
            values[number] = chosen(element, np.random.default_rng([seed, number]), math.prod(shape)).reshape(shape)
        return values

    @property
    def _entry(self) -> Entry:
        return self._execution.entry

    def _fault(self, values: Sequence[Array]) -> Stop | None:
        machine = self._machine
        if directives.takes_turns(machine.root):
            return Unsupported("its kernels wait for each other")
        try:
            machine.start(_MOST_STEPS)
            types = map(machine.type, ops.function_type(self._function).inputs)
            arguments = [
                machine.buffer_holding(value, type_) if type_.form == "memref" else value
                for given, slot, type_ in zip(values, self._entry.arguments, types, strict=True)
                for value in [interpreted.from_array(given, slot, type_)]
            ]
            for value in (*machine.call(self._function, arguments), *arguments):
                held = value.read() if isinstance(value, MemRef) else value
                if isinstance(poison := held.first_poison() if isinstance(held, Lanes) else held, Poison):
                    undefined = Undefined(poison.origin)
                    undefined.site = poison.site
                    return undefined
        except Stop as stop:
            return stop
        return None


def delicate_arguments(top: ir.Operation) -> set[int]:
    """Those that may become an index, a bound, a divisor or the like, and so cannot take just any value."""
    sources, pending, touches = defaultdict[Hashable, list[Hashable]](list), list[Hashable](), Touches()
    for op in ops.walk(top.parent):
        pending += _delicate_operands(op, touches)
        for target, source in _flows(op, touches):
            sources[target].append(source)
    reached = set(pending)
    while pending:
        new = set(sources[pending.pop()]) - reached
        reached |= new
        pending += new
    return {number for number, argument in enumerate(ops.body(top).arguments) if argument in reached}


def _delicate_operands(op: ir.Operation, touches: Touches) -> list[ir.Value]:
    operands, name = list(op.operands), op.name.partition(".")[2]
    if op.name in accesses.BUFFER_OPERAND:
        return accesses.access_of(op).subscripts
    if op.name in (*effects.VIEWS, *_BIT_OPS) or (name.startswith(_SHIFTS_AND_DIVISIONS) and not name.endswith("f")):
        return operands[1:]
    if op.name in ("affine.for", "scf.for", "scf.parallel"):
        return operands[: len(operands) - len(op.results)]
    if op.name == "scf.condition":
        return operands[:1]
    flags = ops.attribute(op, "overflowFlags") or ops.attribute(op, "fastmath")
    has_promise = flags is not None and not str(flags).endswith("<none>")
    steers_streams = len(op.regions) > 0 and len(operands) > 0 and touches.uses_streams(op)
    return operands if op.name in _WITH_DELICATE_OPERANDS or has_promise or steers_streams else []


def _flows(op: ir.Operation, touches: Touches) -> Iterator[tuple[Hashable, Hashable]]:
    """Each value, or name of a global, with one that it may depend on."""
    operands, results = list(op.operands), list(op.results)
    if (callee := touches.callee(op)) is not None and ops.blocks(callee):
        returned = ops.terminator(ops.body(callee)).operands
        pairs = [*zip(ops.body(callee).arguments, operands, strict=True), *zip(results, returned, strict=False)]
    else:
        handed = [value for block in ops.blocks(op) for value in block.arguments if op.name != "func.func"]
        yielded = [value for block in ops.blocks(op) if results for value in ops.terminator(block).operands]
        pairs = [(target, source) for target in (*results, *handed) for source in (*operands, *yielded)]
    if op.name == "memref.get_global":
        pairs.append((results[0], ops.string_attribute(op, "name")))
    for target, source in pairs:
        yield target, source
        if ops.is_buffer(target.type) or touches.is_stream(target):
            yield source, target
    if op.name in streams.GLOBAL_ACCESSES:
        name = ops.string_attribute(op, "global")
        yield (results[0], name) if results else (name, operands[-1])
    elif op.name in effects.STORES or streams.DIRECTIONS.get(op.name) == "put":
        yield (operands[1], operands[0]) if op.name in accesses.BUFFER_OPERAND else (operands[0], operands[-1])
    elif op.name == "memref.copy":
        yield operands[1], operands[0]
