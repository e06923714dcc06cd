"""What all functions of one C++ file share: names, types, and the arrays of globals."""

import math
from collections.abc import Sequence

from hclopt.analysis.hardware import arrays
from hclopt.analysis.hardware.arrays import Storage
from hclopt.analysis.touches import Touches
from hclopt.hcl import signedness, streams, types
from hclopt.ir import ops, sizes
from hclopt.ir.context import warning_at
from hclopt.ir.symbols import Symbols
from hclopt.native.bindings import ir
from hclopt.runtime.libraries import is_in_c_library
from hclopt.support.diagnostics import Report
from hclopt.targets.hls import pragmas, scalars
from hclopt.targets.hls.buffers import Array, ArrayView, Step
from hclopt.targets.hls.cpp_types import Block, FixedPoint, Int, Real, Stream, Struct, Type, Unsupported
from hclopt.targets.hls.literals import initializer
from hclopt.targets.hls.names import Names, identifier

_MOST_BITS = 2048
_STACK_BYTES, _SMALL_BYTES = 2 << 20, 1024


class Declarations:
    def __init__(self, report: Report, takes_turns: bool) -> None:
        self.report, self.takes_turns = report, takes_turns
        self.most_bits, self._stack_bytes = 0, 0
        """The width of the widest integer that the vendor's types will compute."""
        self.touches, self.names, self._symbols = Touches(), Names(), Symbols()
        self._signedness = signedness.Signedness(self._symbols)
        self._structs: dict[tuple[Type, ...], Struct] = {}
        self._globals: dict[ir.Operation, ArrayView] = {}
        self.definitions: list[str] = []
        """The text of each global and callee, before that of its users."""
        self.global_pragmas: list[str] = []

    @property
    def struct_definitions(self) -> list[str]:
        return [
            f"struct {each} {{ {' '.join(f'{field} f{n};' for n, field in enumerate(each.fields))} }};\n"
            for each in self._structs.values()
        ]

    def fresh_name(self, wanted: str) -> str:
        return self.names.fresh(f"{wanted}_" if is_in_c_library(identifier(wanted)) else wanted)

    def symbol(self, user: ir.Operation, name: str) -> ir.Operation:
        return self._symbols.lookup(user, name)

    def fits_on_stack(self, array: Array) -> bool:
        """All the arrays of the file count, since any function may call another."""
        size = math.prod(array.shape) * max(scalars.bit_count(array.element) // 4, 2)
        if fits := size <= _SMALL_BYTES or self._stack_bytes + size <= _STACK_BYTES:
            self._stack_bytes += size
        return fits

    def is_stored(self, value: ir.Value) -> bool:
        return ops.is_buffer(value.type) or self.touches.is_stream(value)

    def type_of(self, value: ir.Value, letter: str = "") -> Type:
        """The type of a scalar, or of a buffer's elements. Signedness only chooses how it is declared."""
        element = streams.item_type(value.type) if self.touches.is_stream(value) else types.element_of(value.type)
        if isinstance(value.type, ir.VectorType):
            raise Unsupported(f"there is no type for {value.type}")
        is_unsigned = (
            letter == "u" if letter in ("s", "u") else self._signedness.of(value) == signedness.Evidence.MARKED
        )
        return self._type(element, is_unsigned)

    def _type(self, type_: ir.Type, is_unsigned: bool = False) -> Type:
        described = types.described(type_)
        width = getattr(described or type_, "width", 0)
        self.most_bits = max(self.most_bits, width + 64)
        if width > _MOST_BITS:
            raise Unsupported(f"the vendor's types cannot compute with more than {_MOST_BITS} bits")
        if isinstance(type_, ir.IntegerType | ir.IndexType):
            return Int.of(sizes.bits(type_), not (is_unsigned or getattr(type_, "is_unsigned", False)))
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

    def storage(self, value: ir.Value, name: str, letter: str = "", extents: Sequence[int | None] = ()) -> ArrayView:
        """An array that could hold the value. `extents` are those of its dynamic dimensions."""
        type_, known = value.type, iter(extents)
        shape = [n if n >= 0 else next(known, None) for n in getattr(type_, "shape", ())]
        if None in shape or isinstance(type_, ir.UnrankedMemRefType):
            raise Unsupported(f"the size of {type_} is not known when compiling, and hardware has no heap")
        if 0 in shape:
            raise Unsupported("C++ has no empty arrays")
        whole = ArrayView.whole(Array(name, self.type_of(value, letter), tuple(filter(None, shape))))
        if not self.touches.is_stream(value):
            return whole._replace(array=self._placed(whole.array, value, value))
        chosen = tuple(streams.selecting_dimensions(type_))
        array = Array(name, Stream(whole.array.element), tuple(whole.array.shape[d] for d in chosen))
        return ArrayView(array, whole.shape, (Step("pick", chosen),))

    def _placed(self, array: Array, value: ir.Value, home: ir.Value | ir.Operation) -> Array:
        """With its banks, and the kind of memory that it asks for."""
        cuts = arrays.added_cuts(home) or arrays.cuts_of_type(value.type, array.shape)
        asked = Storage() if all(cut.is_complete for cut in cuts) else Storage.asked_by(value.type)
        return array._replace(cuts=cuts, storage=asked)

    def fit_storage(self, array: Array, op: ir.Operation, is_written: bool) -> Array:
        """Vitis has only some pairs of ports and resource."""
        asked, nearest = array.storage, array.storage.nearest(is_written)
        if any(old not in (None, new) for old, new in zip(asked, nearest, strict=True)):
            old, new = (" in ".join(filter(None, each)) for each in (asked, nearest))
            what = "an array that is written" if is_written and old.startswith("rom") else "an array"
            self.report(warning_at(op, f"Vitis has no {old} for {what}, so '{array.name}' is {new}"))
        return array._replace(storage=nearest)

    def global_array(self, user: ir.Operation, name: str) -> ArrayView:
        if (op := self.symbol(user, name)) not in self._globals:
            name = self.fresh_name(name)
            if op.name == "allo.stream_global":
                item = self._type(streams.item_type(streams.created_type(op)))
                array = Array(name, Stream(item), tuple(streams.created_shape(op)))
                self.definitions.append(f"static {array.declaration()};\n")
            else:
                array = self._placed(self.storage(user.result, name).array, user.result, op)
                array = array._replace(is_constant="constant" in op.attributes)
                array = self.fit_storage(array, op, not array.is_constant)
                self.definitions.append(f"static {array.declaration()} = {initializer(op, array)};\n")
            held = streams.created_type(op) if op.name == "allo.stream_global" else user.result.type
            self.global_pragmas += pragmas.of_variable(array, held)
            self._globals[op] = ArrayView.whole(array)
        return self._globals[op]
