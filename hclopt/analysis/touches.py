"""Which buffers and streams an op or a function uses as a whole, followed into the functions that it calls."""

import enum
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import TypeAlias

from hclopt.analysis.effects import effects_of
from hclopt.hcl import dialect, streams
from hclopt.ir import effects, ops
from hclopt.ir.accesses import access_of
from hclopt.ir.builder import Builder
from hclopt.ir.symbols import Symbols
from hclopt.native.bindings import ir

Root: TypeAlias = ir.Value | str
"""A value that is no view of another, or the name of a global."""

_GLOBALS = {"memref.get_global", *dialect.named("get_global_fixed")}
_FRESH = {*effects.ALLOCATIONS, *dialect.named("transform_layout", "stream_construct", "stream_get", "stream_try_get")}


class Use(enum.Flag):
    NONE = 0
    READ = enum.auto()
    WRITE = enum.auto()
    GET = enum.auto()
    PUT = enum.auto()
    TEST = enum.auto()


STREAM_USE = Use.GET | Use.PUT | Use.TEST
_DIRECTIONS = {"get": Use.GET, "put": Use.PUT, "test": Use.TEST}
Uses = dict[Root, Use]


class Touches:
    """Different arguments of a function are different roots, though they may overlap. Valid until the IR changes."""

    def __init__(self) -> None:
        self._symbols = Symbols()
        self._functions: dict[ir.Operation, Uses] = {}
        self._is_stream: dict[ir.Type, bool] = {}
        self._roots: dict[ir.Value, list[Root]] = {}

    def is_stream(self, value: ir.Value) -> bool:
        if (type_ := value.type) not in self._is_stream:
            self._is_stream[type_] = streams.is_stream(type_)
        return self._is_stream[type_]

    def callee(self, op: ir.Operation) -> ir.Operation | None:
        return self._symbols.lookup(op, ops.string_attribute(op, "callee")) if op.name == "func.call" else None

    def of(self, op: ir.Operation) -> Uses:
        """What the op uses, with all that its regions hold. For a function, this includes its own buffers."""
        if op in self._functions:
            return self._functions[op]
        if is_function := op.name in ops.FUNCTIONS:
            # What a recursive call sees.
            self._functions[op] = {value: self._anything(value) for value in ops.body(op).arguments}
        uses: Uses = defaultdict(lambda: Use.NONE)
        for each in ops.walk(op):
            for subject, use in self._own(each):
                roots = [subject] if isinstance(subject, str) else self.roots(subject)
                for root in roots:
                    uses[root] |= use
        if is_function:
            self._functions[op] = dict(uses)
        return dict(uses)

    def uses_streams(self, op: ir.Operation) -> bool:
        return any(use & STREAM_USE for use in self.of(op).values())

    def operands_of(self, call: ir.Operation) -> list[Use]:
        """What a call does with each of its operands."""
        if (callee := self.callee(call)) is None or ops.is_declaration(callee):
            return list(map(self._anything, call.operands))
        return [self.of(callee).get(argument, Use.NONE) for argument in ops.body(callee).arguments]

    def roots(self, value: ir.Value) -> list[Root]:
        """What a buffer or a stream may be a view of."""
        if (value := effects.root(value)) not in self._roots:
            self._roots[value] = [value]
            self._roots[value] = list(dict.fromkeys(self._sources(value)))
        return self._roots[value]

    def buffer_of(self, build: Builder, user: ir.Operation, root: Root) -> ir.Value:
        if not isinstance(root, str):
            return root
        variable = self._symbols.lookup(user, root)
        assert variable is not None
        return build.value(
            "memref.get_global", [], variable.attributes["type"].value, name=ir.FlatSymbolRefAttr.get(root)
        )

    def _sources(self, value: ir.Value) -> Iterator[Root]:
        maker = ops.defining_op(value)
        if maker is not None and maker.name in _GLOBALS:
            yield ops.string_attribute(maker, "name")
            return
        yield value
        owner = value.owner.owner.operation if maker is None else maker
        if owner.name in _FRESH or (owner.name in ops.FUNCTIONS and value.owner == ops.body(owner)):
            return
        if (passed_on := _passed_on(owner, value)) is not None:
            yield from (root for each in passed_on for root in self.roots(each))
            return
        given = ops.body(owner).arguments if owner.name in ops.FUNCTIONS else ops.captured_values(owner)
        if (callee := self.callee(owner)) is not None and not ops.is_declaration(callee):
            returned = self._returned_roots(callee, ir.OpResult(value).result_number)
            yield from (root for root in returned if isinstance(root, str))
            passed = zip(ops.body(callee).arguments, owner.operands, strict=True)
            given = [outer for inner, outer in passed if inner in set(returned)]
        yield from (ops.string_attribute(op, "name") for op in ops.walk(owner, _GLOBALS))
        yield from (root for each in given if self._anything(each) for root in self.roots(each))

    def _returned_roots(self, function: ir.Operation, number: int) -> list[Root]:
        ends = [end for end in map(ops.terminator, ops.blocks(function)) if end.name == "func.return"]
        return [root for end in ends for root in self.roots(end.operands[number])]

    def _anything(self, value: ir.Value) -> Use:
        return STREAM_USE if self.is_stream(value) else Use.READ | Use.WRITE if ops.is_buffer(value.type) else Use.NONE

    def _own(self, op: ir.Operation) -> Iterator[tuple[Root, Use]]:
        if direction := streams.DIRECTIONS.get(op.name):
            is_global = op.name in streams.GLOBAL_ACCESSES
            yield ops.string_attribute(op, "global") if is_global else streams.operand_of(op), _DIRECTIONS[direction]
            if direction == "put" and ops.is_buffer(streams.moved_value(op).type):
                yield streams.moved_value(op), Use.READ
        elif op.name == "func.call":
            yield from self._of_call(op)
        elif op.name == "memref.copy":
            yield from zip(op.operands, (Use.READ, Use.WRITE), strict=True)
        elif op.name in effects.STORES:
            access = access_of(op)
            yield access.buffer, Use.WRITE
            yield from self._escaping([access.value])
        elif (known := effects_of(op)) is None:
            yield from self._escaping(op.operands)
        elif op.name != "memref.dealloc" or not self.is_stream(op.operands[0]):
            buffers = [each for each in known if each.buffer is not None]
            yield from ((each.buffer, Use.READ | Use.WRITE if each.writes else Use.READ) for each in buffers)

    def _of_call(self, call: ir.Operation) -> Iterator[tuple[Root, Use]]:
        """The operands that the callee uses, and its globals."""
        yield from ((value, use) for value, use in zip(call.operands, self.operands_of(call), strict=True) if use)
        if (callee := self.callee(call)) is not None and not ops.is_declaration(callee):
            yield from ((root, use) for root, use in self.of(callee).items() if isinstance(root, str))

    def _escaping(self, values: Iterable[ir.Value]) -> Iterator[tuple[Root, Use]]:
        return ((value, use) for value in values if (use := self._anything(value)))


def _passed_on(owner: ir.Operation, value: ir.Value) -> list[ir.Value] | None:
    """What a branch yields for its result, or the buffer that a loop keeps throughout. None for any other value."""
    if owner.name in ("scf.if", "affine.if"):
        number = ir.OpResult(value).result_number
        return [ops.terminator(block).operands[number] for block in ops.blocks(owner)]
    if owner.name in ("scf.for", "affine.for"):
        carried, results = list(ops.body(owner).arguments)[1:], list(owner.results)
        for number, yielded in enumerate(ops.terminator(ops.body(owner)).operands):
            if yielded == carried[number] and value in (yielded, results[number]):
                return [owner.operands[number - len(results)]]
    return None
