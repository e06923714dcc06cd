"""The top function and all that it reaches: types, globals, and each callee once for each form of its buffers."""

import math
import textwrap
from collections.abc import Hashable, Mapping, Sequence

from hclopt.analysis.touches import Touches
from hclopt.hcl import signedness, streams, types
from hclopt.ir import constants, ops, weights
from hclopt.ir.context import error_at, warning_at
from hclopt.ir.symbols import Symbols
from hclopt.native.bindings import ir
from hclopt.runtime.libraries import is_in_c_library
from hclopt.support.diagnostics import Report
from hclopt.targets.hls import expressions as cpp
from hclopt.targets.hls import ordering, pragmas, scalars
from hclopt.targets.hls.buffers import Array, Buffer, Step
from hclopt.targets.hls.cpp_types import BOOL, Block, FixedPoint, Int, Real, Stream, Struct, Type, Unsupported
from hclopt.targets.hls.functions import Function
from hclopt.targets.hls.names import Names, identifier

_MOST_BITS = 2048


class Program:
    def __init__(self, top: ir.Operation, returned_arguments: Mapping[int, int], report: Report) -> None:
        self.returned_arguments, self.report = returned_arguments, report
        self.touches, self.names, self._symbols = Touches(), Names(), Symbols()
        self._signedness = signedness.Signedness(self._symbols)
        self._structs: dict[tuple[Type, ...], Struct] = {}
        self._globals: dict[ir.Operation, Buffer] = {}
        self._callees: dict[Hashable, Function] = {}
        self._calling, self._ordered, self._warned = [top], set[ir.Operation](), set[str]()
        self.declarations: list[str] = []
        self.global_pragmas: list[str] = []
        name = self.names.fresh(ops.symbol_name(top))
        if name != ops.symbol_name(top):
            report(warning_at(top, f"in C++ the top function cannot have this name, so it is '{name}'"))
        try:
            self.top = self._function(top, name, None)
        except Unsupported as why:
            raise error_at(top, f"cannot write @{ops.symbol_name(top)} for HLS: {why}") from None

    @property
    def struct_definitions(self) -> list[str]:
        return [
            f"struct {each} {{ {' '.join(f'{field} f{n};' for n, field in enumerate(each.fields))} }};\n"
            for each in self._structs.values()
        ]

    def _function(self, op: ir.Operation, name: str, given: Sequence[Buffer | None] | None) -> Function:
        if op not in self._ordered:
            self._ordered.add(op)
            ordering.order_kernels(op, self.touches, self.report)
        return Function(self, op, name, given)

    def callee(self, call: ir.Operation, given: Sequence[Buffer | None]) -> Function:
        op = self.symbol(call, ops.string_attribute(call, "callee"))
        if ops.is_declaration(op):
            raise Unsupported(f"@{ops.symbol_name(op)} has no body")
        if op in self._calling:
            raise Unsupported("recursion cannot be synthesised")
        blank = cpp.any_of("", BOOL)
        forms = (b and b.with_variables(lambda _: blank)._replace(array=b.array._replace(name="")) for b in given)
        if (key := (op, *forms)) not in self._callees:
            self._calling.append(op)
            self._callees[key] = function = self._function(op, self._fresh(ops.symbol_name(op)), given)
            self.declarations.append(function.text())
            self._calling.pop()
        return self._callees[key]

    def _fresh(self, wanted: str) -> str:
        return self.names.fresh(f"{wanted}_" if is_in_c_library(identifier(wanted)) else wanted)

    def symbol(self, user: ir.Operation, name: str) -> ir.Operation:
        return self._symbols.lookup(user, name)

    def warn_once(self, op: ir.Operation, message: str) -> None:
        if message not in self._warned:
            self._warned.add(message)
            self.report(warning_at(op, message, "--run gives the behaviour of the hardware"))

    def is_stored(self, value: ir.Value) -> bool:
        return ops.is_buffer(value.type) or self.touches.is_stream(value)

    def type_of(self, value: ir.Value, letter: str = "") -> Type:
        """Of a scalar, or of a buffer's elements. Signedness only chooses how it is declared."""
        element = streams.item_type(value.type) if self.touches.is_stream(value) else types.element_of(value.type)
        if isinstance(value.type, ir.VectorType):
            raise Unsupported(f"there is no type for {value.type}")
        is_unsigned = (
            letter == "u" if letter in ("s", "u") else self._signedness.of(value) == signedness.Evidence.MARKED
        )
        return self._type(element, is_unsigned)

    def _type(self, type_: ir.Type, is_unsigned: bool = False) -> Type:
        described = types.described(type_)
        if getattr(described or type_, "width", 0) > _MOST_BITS:
            raise Unsupported(f"the vendor's types cannot compute with more than {_MOST_BITS} bits")
        if isinstance(type_, ir.IntegerType | ir.IndexType):
            return Int.of(scalars.width_of(type_), not (is_unsigned or getattr(type_, "is_unsigned", False)))
        if isinstance(type_, ir.F16Type | ir.BF16Type | ir.F32Type | ir.F64Type):
            return Real(str(type_))
        if isinstance(described, types.Fixed):
            return FixedPoint(described.width, described.fraction, described.signed)
        if isinstance(described, types.Struct) and not any(map(ops.is_buffer, described.fields)):
            if (fields := tuple(map(self._type, described.fields))) not in self._structs:
                self._structs[fields] = Struct(f"struct{len(self._structs)}_t", fields)
            return self._structs[fields]
        if isinstance(type_, ir.MemRefType) and type_.has_static_shape:
            return Block(self._type(type_.element_type, is_unsigned), tuple(type_.shape))
        raise Unsupported(f"there is no type for {type_}")

    def storage(self, value: ir.Value, name: str, letter: str = "", sizes: Sequence[int | None] = ()) -> Buffer:
        """An array that could hold the value. `sizes` are those of its dynamic dimensions."""
        type_, known = value.type, iter(sizes)
        shape = [n if n >= 0 else next(known, None) for n in getattr(type_, "shape", ())]
        if None in shape or isinstance(type_, ir.UnrankedMemRefType):
            raise Unsupported(f"the size of {type_} is not known when compiling, and hardware has no heap")
        if 0 in shape:
            raise Unsupported("C++ has no empty arrays")
        whole = Buffer.whole(Array(name, self.type_of(value, letter), tuple(filter(None, shape))))
        if not self.touches.is_stream(value):
            return whole
        chosen = tuple(streams.selecting_dimensions(type_))
        array = Array(name, Stream(whole.array.element), tuple(whole.array.shape[d] for d in chosen))
        return Buffer(array, whole.shape, (Step("pick", chosen),))

    def global_array(self, user: ir.Operation, name: str) -> Buffer:
        if (op := self.symbol(user, name)) not in self._globals:
            name = self._fresh(name)
            if op.name == "allo.stream_global":
                item = self._type(streams.item_type(streams.created_type(op)))
                array = Array(name, Stream(item), tuple(streams.created_shape(op)))
                self.declarations.append(f"static {array.declaration()};\n")
            else:
                array = self.storage(user.result, name).array
                array = array._replace(is_constant="constant" in op.attributes)
                self.declarations.append(f"static {array.declaration()} = {self.initializer(op, array)};\n")
            held = streams.created_type(op) if op.name == "allo.stream_global" else user.result.type
            self.global_pragmas += pragmas.of_variable(name, held)
            self._globals[op] = Buffer.whole(array)
        return self._globals[op]

    def initializer(self, op: ir.Operation, array: Array) -> str:
        if (value := ops.attribute(op, "initial_value")) is None:
            raise Unsupported(f"@{ops.symbol_name(op)} is defined elsewhere")
        if isinstance(value, ir.UnitAttr):
            return "{}"
        return braces([literal(number, array.element) for number in _numbers(value)], array)


def _numbers(value: ir.Attribute) -> list[int | float]:
    if weights.is_resource(value) and not weights.blob(value):
        raise Unsupported("the data of its constant is elided")
    if (array := constants.to_array(value)) is not None:
        return list(array.ravel().tolist())
    if not isinstance(value, ir.DenseElementsAttr):
        raise Unsupported("its constant cannot be read")
    return constants.to_numbers(value)


def literal(number: int | float, type_: Type) -> str:
    """For fixed point, the number is the raw integer."""
    if isinstance(type_, Real):
        return str(cpp.real(float(number), type_))
    return str(scalars.from_bits(cpp.assignable(cpp.integer(int(number)), type_), type_))


def braces(literals: Sequence[str], array: Array) -> str:
    def nested(items: Sequence[str], shape: Sequence[int]) -> str:
        if not shape:
            return items[0]
        size = math.prod(shape[1:])
        return "{" + ", ".join(nested(items[n : n + size], shape[1:]) for n in range(0, len(items), size)) + "}"

    if array.shape and set(literals) <= {"0", "0.0", "0.0f"} and not getattr(array.element, "is_ap", False):
        return "{}"
    text = nested(literals, array.shape)
    lines = textwrap.wrap(text, 116, break_long_words=False, break_on_hyphens=False)
    return text if len(text) < 60 else "\n    ".join(["", *lines])
