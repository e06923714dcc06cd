"""One function of the IR as C++. Results come last among the parameters; a helper returns its one scalar."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from hclopt.analysis.effects import effects_of
from hclopt.analysis.hardware import directives, memories
from hclopt.analysis.touches import Use
from hclopt.hcl import dialect, signedness, streams
from hclopt.ir import accesses, effects, ops, sizes
from hclopt.ir.accesses import access_of
from hclopt.ir.context import error_at, warning_at
from hclopt.native.bindings import ir
from hclopt.targets.hls import buffers, control_flow, literals, pragmas, scalars
from hclopt.targets.hls import expressions as cpp
from hclopt.targets.hls.buffers import Array, ArrayView
from hclopt.targets.hls.cpp_types import BOOL, LONG, Block, Int, Stream, Type, Unsupported
from hclopt.targets.hls.declarations import Declarations
from hclopt.targets.hls.expressions import Expression, integer
from hclopt.targets.hls.scope import Scope

_LONGEST_EXPRESSION, _LONGEST_SIGNATURE = 100, 117
_BUFFER_MAKERS = {
    *effects.ALLOCATIONS,
    *effects.VIEWS,
    *dialect.named("get_global_fixed"),
    *("memref.get_global", "allo.stream_construct"),
}
_KEEP_LOW_BITS = {f"arith.{name}" for name in (*scalars.WRAPPING, "trunci", "extsi", "extui", "index_cast")}
_DOUBLE_WIDTH = ("mul", "div", "fixed_to", "int_to_fixed")
_PRINTS = {"vector.print", *dialect.named("print", "print_memref")}


class Port(NamedTuple):
    array: Array
    """A scalar that is passed by value is one of no dimensions."""
    is_by_value: bool
    source: str
    """What it stands for, such as `arg0` or `result1`."""
    type: ir.Type

    def __str__(self) -> str:
        return self.array.declaration(as_parameter=not self.is_by_value)


class Function:
    """`given` has each buffer as the caller sees it, and None for a scalar. The top function has no caller.

    `callee` gives the function that a call is to name, written for the buffers that it is given.
    """

    def __init__(
        self,
        declarations: Declarations,
        callee: Callable[[ir.Operation, Sequence[ArrayView | None]], Function],
        op: ir.Operation,
        name: str,
        given: Sequence[ArrayView | None] | None,
        returned_arguments: Mapping[int, int],
    ) -> None:
        self.op, self.name, self.scope = op, name, Scope(declarations.names, declarations.fits_on_stack)
        self._declarations, self._callee, self._returned_arguments = declarations, callee, returned_arguments
        self._is_top, self._bits = given is None, dict[ir.Value, int]()
        if len(ops.blocks(op)) > 1:
            raise Unsupported("its branches cannot be made into loops and conditionals")
        self._body = ops.body(op)
        self.ports: list[Port] = []
        self.results: list[Port | int | Type] = []
        """Each result's port, the argument that it is, or the type that is returned."""
        for number, argument in enumerate(self._body.arguments):
            self._add_parameter(argument, number, given[number] if given else None)
        for number, value in enumerate(ops.terminator(self._body).operands):
            self.results.append(self._add_result(value, number))

    @property
    def signature(self) -> str:
        returned = next((each for each in self.results if not isinstance(each, Port | int)), "void")
        head = f"{returned} {self.name}(" if self._is_top else f"static {returned} {self.name}("
        ports = ", ".join(map(str, self.ports))
        if len(head + ports) >= _LONGEST_SIGNATURE:
            ports = ",".join(f"\n    {port}" for port in self.ports)
        return f"{head}{ports})"

    def _add_parameter(self, value: ir.Value, number: int, given: ArrayView | None) -> None:
        scope, source = self.scope, f"arg{number}"
        name = scope.names.fresh(self._name_of(value) or source)
        if not self._declarations.is_stored(value):
            scope.values[value] = cpp.any_of(name, type_ := self._declarations.type_of(value), is_stable=True)
            self.ports.append(Port(Array(name, type_, ()), True, source, value.type))
            return
        given = given or self._declarations.storage(value, name)
        is_pointer = self._is_top and not given.array.shape and not isinstance(given.array.element, Stream)
        array = given.array._replace(name=f"*{name}" if is_pointer else name)
        self.ports.append(Port(array, False, source, value.type))

        def as_parameter(_: Expression) -> Expression:
            place = Array(scope.names.fresh(f"{name}_at"), LONG, ())
            self.ports.append(Port(place, True, "", ir.IndexType.get()))
            return cpp.any_of(place.name, LONG, is_stable=True)

        scope.buffers[value] = given.with_variables(as_parameter)._replace(array=array)

    def _add_result(self, value: ir.Value, number: int) -> Port | int | Type:
        arguments, is_buffer = list(self._body.arguments), self._declarations.is_stored(value)
        if self._is_top and number in self._returned_arguments:
            return self._returned_arguments[number]
        if not self._is_top and is_buffer and (origin := control_flow.origin(value)) in arguments:
            return arguments.index(origin)
        letter = signedness.letter(self.op, "otypes", number)
        if not is_buffer and not self._is_top and len(ops.function_type(self.op).results) == 1:
            return self._declarations.type_of(value, letter)
        name = self.scope.names.fresh(self._name_of(value) or "result")
        array = self._declarations.storage(value, name, letter).array
        array = array._replace(name=f"*{name}" if self._is_top and not array.shape else name)
        self.ports.append(port := Port(array, False, f"result{number}", value.type))
        maker, touches = ops.defining_op(value), self._declarations.touches
        is_made = maker is not None and maker.name == "memref.alloc"
        if not is_made and is_buffer and not self._is_top and any(map(self._may_change_later, touches.roots(value))):
            raise Unsupported("it returns a view of an argument or of a variable global, and a copy would differ")
        if is_buffer and maker is not None and maker.name in ("memref.alloc", "func.call"):
            self.scope.buffers.setdefault(value, ArrayView.whole(array))
        return port

    def _may_change_later(self, root: ir.Value | str) -> bool:
        if isinstance(root, str):
            return "constant" not in self._declarations.symbol(self.op, root).attributes
        return root in list(self._body.arguments)

    def text(self, has_interface: bool = False) -> str:
        scope = self.scope
        if self._is_top:
            scope.pragmas(self._interface(has_interface))
        scope.pragmas(pragmas.of_op(self.op))
        scope.pragmas(each for port in self.ports for each in pragmas.of_partition(port.array))
        self._count_bits()
        for value, result in zip(self._write_block(self._body).operands, self.results, strict=True):
            if isinstance(result, Port) and value in scope.buffers:
                scope.copy(scope.buffers[value], ArrayView.whole(result.array))
            elif isinstance(result, Port):
                scope.assign(ArrayView.whole(result.array).at([]), scope.take(value))
            elif not isinstance(result, int):
                scope.statement(f"return {cpp.assignable(scope.take(value), result)};")
        return "\n".join([f"{self.signature} {{", *scope.lines, "}\n"])

    def _interface(self, is_whole: bool) -> Iterator[str]:
        used, arguments = self._declarations.touches.of(self.op), list(self._body.arguments)
        for number, port in enumerate(self.ports):
            is_written = number >= len(arguments) or Use.WRITE in used.get(arguments[number], Use.NONE)
            array = self._declarations.fit_storage(port.array, self.op, is_written)
            yield from pragmas.of_port(array, number if is_whole else None)
        if is_whole:
            yield "interface s_axilite port=return"

    def _count_bits(self) -> None:
        """How many low bits of each integer matter. Ops whose results do not matter at all go."""
        for op in reversed(ops.walk(self.op)[1:]):
            if len(op.results) != 1 or len(op.regions):
                continue
            users, width = [user for user, _ in ops.uses(op.result)], sizes.bits(op.result.type)
            if not users and effects_of(op) is not None and not any(each.writes for each in effects_of(op) or ()):
                op.erase()
            else:
                wanted = (self._bits[user.result] if user.name in _KEEP_LOW_BITS else width for user in users)
                self._bits[op.result] = min(width, max(wanted, default=width))

    def _write_block(self, block: ir.Block) -> ir.Operation:
        """Returns the terminator, which is left to the caller."""
        *body, end = ops.ops_in(block)
        kernels = [op for op in body if self._declarations.takes_turns and directives.FOLLOWS in op.attributes]
        if kernels:
            self.scope.line("HCLOPT_REGION();")
        for op in body:
            try:
                self._write(op)
            except Unsupported as why:
                reason = f": {why}" if str(why) else ""
                raise error_at(op, f"cannot write '{op.name}' for HLS{reason}") from None
        if kernels:
            self.scope.line("HCLOPT_JOIN();")
        return end

    def _write(self, op: ir.Operation) -> None:
        scope, name = self.scope, op.name
        if name in control_flow.WRITERS:
            host = control_flow.Host(self.op, scope, self._declarations, self._write_block, self._declare)
            control_flow.ControlFlow(host, op).write()
        elif name in streams.DIRECTIONS:
            self._use_stream(op)
        elif name in _BUFFER_MAKERS:
            scope.buffers[op.result] = self._buffer_made_by(op)
        elif name in accesses.ELEMENTWISE:
            self._load_or_store(op)
        elif name == "memref.copy":
            scope.copy(*(scope.buffers[value] for value in op.operands))
        elif name == "memref.dim" and (dimension := scope.take(op.operands[1]).constant) is not None:
            scope.values[op.result] = scope.buffers[op.operands[0]].shape[dimension]
        elif name in ("affine.apply", "affine.min", "affine.max"):
            results = scope.affine(op.attributes["map"].value, list(op.operands))
            self._define(op.result, scope.extreme(name[-3:], results))
        elif name == "func.call":
            self._call(op)
        elif name == "cf.assert":
            scope.statement(f"assert({scope.condition(op.operands[0])});")
        elif name in _PRINTS:
            self._declarations.report(warning_at(op, f"'{name}' is left out of the C++, since hardware cannot print"))
            scope.settle()
        else:
            self._compute(op)

    def _buffer_made_by(self, op: ir.Operation) -> ArrayView:
        scope, name = self.scope, ops.string_attribute(op, "name")
        if op.name in effects.VIEWS:
            given = (scope.named(scope.take(value)) for value in list(op.operands)[1:])
            return buffers.view(op, scope.buffers[op.operands[0]], given)
        if op.name == "memref.get_global":
            return self._declarations.global_array(op, name)
        if op.name.endswith(".get_global_fixed"):
            is_written = Use.WRITE in self._declarations.touches.of(self.op).get(name, Use.NONE)
            like = self._declarations.storage(op.result, name).array._replace(is_constant=not is_written)
            initial = literals.initializer(self._declarations.symbol(op, name), like)
            table = scope.array(name, self._declarations.fit_storage(like, op, is_written), initial)
            scope.pragmas(pragmas.of_variable(table.array, op.result.type))
            return table
        if op.result in scope.buffers:  # It is returned, so its port stands for it.
            return scope.buffers[op.result]
        return self._declare(op.result, "stream" if streams.is_creator(op) else "buffer")

    def _load_or_store(self, op: ir.Operation) -> None:
        access = access_of(op)
        if access.stores:
            self.scope.assign(self._element(op), self.scope.take(access.value))
        else:
            self._define(op.result, self._element(op))

    def _compute(self, op: ir.Operation) -> None:
        if len(op.results) != 1 or len(op.regions) or any(map(self._declarations.is_stored, (*op.operands, op.result))):
            raise Unsupported("")
        given, type_ = list(map(self.scope.take, op.operands)), self._declarations.type_of(op.result)
        if op.name.partition(".")[2].startswith(_DOUBLE_WIDTH):
            width = getattr(type_, "width", 0)
            self._declarations.most_bits = max(self._declarations.most_bits, 2 * width + 64)
        self._define(op.result, scalars.Computation(op, given, type_, self._bits[op.result], self.scope.named).result())

    def _declare(self, value: ir.Value, hint: str) -> ArrayView:
        like = self._declarations.storage(value, self._name_of(value) or hint, extents=self._extents(value))
        return like._replace(array=self._declare_array(like.array, value))

    def _declare_array(self, like: Array, value: ir.Value) -> Array:
        fitted = self._declarations.fit_storage(like, ops.defining_op(value) or self.op, is_written=True)
        array = self.scope.array(like.name, fitted).array
        self.scope.pragmas(pragmas.of_variable(array, value.type))
        return array

    def _extents(self, value: ir.Value) -> list[int | None]:
        maker = ops.defining_op(value)
        is_allocated = maker is not None and maker.name in effects.ALLOCATIONS
        return [self.scope.take(size).constant for size in value.owner.operands] if is_allocated else []

    def _define(self, value: ir.Value, computed: Expression) -> None:
        scope, users = self.scope, [user for user, _ in ops.uses(value)]
        if computed.constant is not None and not computed.is_stable:
            computed = integer(computed.constant)
        is_inlined = len(users) == 1 and users[0].block == value.owner.operation.block
        if is_inlined and len(computed.text) < _LONGEST_EXPRESSION and not computed.is_stable:
            scope.pending[value] = computed
            return
        type_ = self._declarations.type_of(value)
        if isinstance(type_, Int) and not computed.is_stable:
            computed = cpp.exactly(computed, type_.width, type_.signed)
        scope.values[value] = scope.named(computed)

    def _element(self, op: ir.Operation) -> Expression:
        scope, access = self.scope, access_of(op)
        if (map_ := access.map) is not None:
            return scope.buffers[access.buffer].at(scope.affine(map_, access.subscripts))
        return scope.buffers[access.buffer].at(list(map(scope.take, access.subscripts)))

    def _call(self, op: ir.Operation) -> None:
        scope, given = self.scope, [self.scope.buffers.get(value) for value in op.operands]
        callee, words = self._callee(op, given), list[str]()
        for value, buffer, parameter in zip(op.operands, given, ops.body(callee.op).arguments, strict=True):
            if buffer is None:
                words.append(str(cpp.assignable(scope.take(value), self._declarations.type_of(parameter))))
            else:
                words += [buffer.array.name, *map(str, buffer.variables)]
        for value, result in zip(op.results, callee.results, strict=True):
            if isinstance(result, int):
                scope.buffers[value] = scope.buffers[op.operands[result]]
            elif isinstance(result, Port):
                made = self._place_for_result(value, result.array)
                words.append(made.array.name)
                if self._declarations.is_stored(value):
                    scope.buffers[value] = made
                else:
                    scope.values[value] = replace(made.at([]), is_stable=True)
            else:
                scope.settle()
                scope.values[value] = scope.named(cpp.call(callee.name, result, *words))
                return
        call = f"{callee.name}({', '.join(words)})"
        if (follows := ops.attribute(op, directives.FOLLOWS)) is not None:
            call = f"HCLOPT_KERNEL({', '.join([call, *map(str, follows)])})"
        scope.statement(f"{call};")

    def _place_for_result(self, value: ir.Value, wanted: Array) -> ArrayView:
        """The function's own port, if it returns the value in turn."""
        if (port := self.scope.buffers.get(value)) and port.array.element == wanted.element:
            return port
        name = self._name_of(value) or wanted.name
        like = self._declarations.storage(value, name).array if wanted.shape else wanted
        return ArrayView.whole(self._declare_array(like._replace(name=name, element=wanted.element), value))

    def _use_stream(self, op: ir.Operation) -> None:
        scope, direction = self.scope, streams.DIRECTIONS[op.name]
        if op.name in streams.GLOBAL_ACCESSES:
            array = self._declarations.global_array(op, ops.string_attribute(op, "global"))
            map_ = op.attributes["map"].value
            stream = array.at(scope.affine(map_, list(op.operands)[: map_.n_inputs]))
        elif op.name in streams.SHIELDED:
            stream = self._element(op)
        else:
            stream = scope.buffers[op.operands[0]].at(list(map(integer, streams.constant_indices(op))))
        assert isinstance(stream.type, Stream)
        item, is_try = stream.type.item, op.name in streams.NON_BLOCKING
        depth = streams.depth_of(op.operands[0].type) if is_try else None
        is_full = cpp.call("hclopt::full", BOOL, stream, depth) if depth else cpp.call(f"{stream}.full", BOOL)
        if self._declarations.takes_turns and (is_try or direction == "get"):
            is_ready = f"!{is_full}" if direction == "put" or op.name.endswith("full") else f"!{stream}.empty()"
            scope.statement(f"HCLOPT_{'POLL' if is_try else 'AWAIT'}({is_ready});")
        if direction == "test":
            self._run(op.result, is_full if op.name.endswith("full") else cpp.call(f"{stream}.empty", BOOL))
        elif direction == "put":
            sent = self._sent(streams.moved_value(op), item)
            if is_try:
                self._run(op.result, cpp.any_of(f"!{is_full} && {stream}.write_nb({sent})", BOOL))
            else:
                scope.statement(f"{stream}.write({sent});")
        else:
            self._receive(op, stream, item)

    def _run(self, value: ir.Value, effect: Expression) -> None:
        self.scope.settle()
        self.scope.values[value] = self.scope.named(effect, self._name_of(value) or "t")

    def _sent(self, value: ir.Value, item: Type) -> Expression:
        if not isinstance(item, Block):
            return cpp.assignable(self.scope.take(value), item)
        block = self.scope.variable(item, "block")
        self.scope.copy(self.scope.buffers[value], ArrayView.whole(Array(f"{block}.at", item.element, item.shape)))
        return block

    def _receive(self, op: ir.Operation, stream: Expression, item: Type) -> None:
        scope, value = self.scope, op.results[0]
        scope.settle()
        if op.name in streams.NON_BLOCKING:
            got = scope.variable(
                item, "item", cpp.any_of("{}", item) if isinstance(item, Block) else scalars.zero(item)
            )
            self._run(op.results[1], cpp.call(f"{stream}.read_nb", BOOL, got))
        else:
            got = scope.variable(item, self._name_of(value) or "item", cpp.call(f"{stream}.read", item))
        if isinstance(item, Block):
            scope.buffers[value] = ArrayView.whole(Array(f"{got}.at", item.element, item.shape))
        else:
            scope.values[value] = replace(got, is_stable=True)

    def _name_of(self, value: ir.Value) -> str:
        return memories.name_of(value, self._declarations.touches)
