"""Chooses the function to run and describes its signature."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from hclopt.hcl import dialect, partitions, streams, types
from hclopt.ir import layouts, ops
from hclopt.ir.context import error_at, position
from hclopt.ir.inventory import Inventory, find
from hclopt.native.bindings import ir
from hclopt.runtime.elements import Complex, Element, FixedPoint, Integer, Real
from hclopt.support.diagnostics import Diagnostic, HcloptError, Position, note

_MOST_LISTED = 12


@dataclass(frozen=True)
class Slot:
    """An argument or a result."""

    text: str
    element: Element
    form: Literal["scalar", "vector", "memref", "tensor"] = "scalar"
    shape: tuple[int | None, ...] | None = ()
    """None for an unknown rank or extent."""
    strided: tuple[list[int | None], int | None] | None = None
    """The strides and offset, where they are not those of a plain array."""
    mapped: ir.MemRefType | None = None
    """The type, where its layout is not strided."""


class Entry(NamedTuple):
    name: str
    path: str
    position: Position | None
    arguments: tuple[Slot, ...]
    results: tuple[Slot, ...]
    manages_memory: bool = True
    """Whether the program may free an argument, or keep a buffer that it returns as a tensor."""

    def refusal(self, message: str, help: str = "") -> HcloptError:
        arguments, results = (", ".join(slot.text for slot in slots) for slots in (self.arguments, self.results))
        signature = note(f"the signature is @{self.name}({arguments}) -> ({results})", self.position)
        return HcloptError([Diagnostic(message, self.position, notes=(signature,), help=help)])


def select(root: ir.Operation, wanted: str | None) -> Entry:
    """Also pins the function: no pass may remove it."""
    function = find_function(root, wanted)
    if "sym_visibility" in function.attributes:
        del function.attributes["sym_visibility"]
    return describe(function)._replace(manages_memory=_manages_memory(root))


def describe(function: ir.Operation) -> Entry:
    """From here on, no pass may change its shapes and widths behind an equal LLVM signature."""
    function.attributes[dialect.KEEP_SIGNATURE] = ir.UnitAttr.get()
    if function.name == "llvm.func":
        inputs = list(ops.body(function).arguments.types)
        returns = ops.walk(function, ("llvm.return",))
        results = [value.type for value in returns[0].operands] if returns else []
    else:
        inputs, results = ops.function_type(function).inputs, ops.function_type(function).results
    return Entry(
        ops.symbol_name(function),
        ops.symbol_path(function),
        position(function.location),
        _slots(function, inputs, ops.string_attribute(function, "itypes")),
        _slots(function, results, ops.string_attribute(function, "otypes")),
    )


def _manages_memory(root: ir.Operation) -> bool:
    found = Inventory(root)
    if found.has("bufferization", "llvm.call", "memref.realloc", "ml_program", "async"):
        return True
    makers = [ops.defining_op(op.operands[0]) for op in find(root, ("memref.dealloc",))]
    frees_others = any(maker is None or maker.name != "memref.alloc" for maker in makers)
    return frees_others or any(map(ops.is_declaration, find(root, ops.FUNCTIONS)))


def find_function(root: ir.Operation, wanted: str | None) -> ir.Operation:
    """`wanted` is a name or a path such as `outer::inner::name`."""
    defined = [op for op in find(root, ("func.func", "llvm.func")) if not ops.is_declaration(op)]
    if wanted is not None:
        path = "::" + "::".join(f"@{part.removeprefix('@')}" for part in wanted.split("::"))
        candidates = [op for op in defined if f"::{ops.symbol_path(op)}".endswith(path)]
    else:
        main, top = ([op for op in defined if ops.symbol_name(op) == name] for name in ("main", "top"))
        candidates = main or top or [op for op in defined if _is_written_by_user(op)]
    if len({ops.symbol_name(op) for op in candidates}) == 1:
        depths = [len(list(ops.ancestors(op))) for op in candidates]
        candidates = [op for op, depth in zip(candidates, depths, strict=True) if depth == min(depths)]
    if len(candidates) == 1:
        return candidates[0]
    if not defined:
        raise HcloptError("there is no function to run")
    choices = [ops.symbol_path(op).replace("@", "") for op in candidates or defined]
    listed = ", ".join(choices[:_MOST_LISTED]) + (", ..." if len(choices) > _MOST_LISTED else "")
    problem = f"no function named '{wanted}' is defined" if wanted and not candidates else "which function should run?"
    raise HcloptError(problem, help=f"choose one with --entry: {listed}")


def _is_written_by_user(function: ir.Operation) -> bool:
    return ops.is_public(function) and not ops.symbol_name(function).startswith(("_mlir_ciface_", "__mlir_"))


def _slots(function: ir.Operation, given: list[ir.Type], letters: str) -> tuple[Slot, ...]:
    slots = []
    for number, type_ in enumerate(partitions.settle(function, given)):
        slot = _slot(type_, unsigned=letters[number : number + 1] == "u")
        if slot is None:
            lowered = function.name == "llvm.func" and "llvm" in str(type_)
            raise error_at(
                function,
                f"--run cannot pass a value of type {type_} to or from @{ops.symbol_name(function)}",
                help="run the file from before lowering, which still has the shapes"
                if lowered
                else "call it from a function that takes and returns numbers, or dense arrays of them",
            )
        slots.append(slot)
    return tuple(slots)


def _slot(type_: ir.Type, unsigned: bool) -> Slot | None:
    shaped = isinstance(type_, ir.ShapedType)
    element = _element(type_.element_type if shaped else type_, unsigned)
    if element is None or streams.axes(type_) is not None:
        return None
    text = str(type_)
    if not shaped:
        return Slot(text, element)
    shape = None
    if type_.has_rank:
        shape = tuple(None if type_.is_dynamic_dim(d) else extent for d, extent in enumerate(type_.shape))
    if isinstance(type_, ir.VectorType):
        return None if type_.scalable or isinstance(element, Complex) else Slot(text, element, "vector", shape)
    if ops.is_tensor(type_):
        return None if "#sparse_tensor" in text else Slot(text, element, "tensor", shape)
    if not isinstance(type_, ir.MemRefType) or layouts.has_identity_layout(type_):
        return Slot(text, element, "memref", shape)
    if strided := layouts.strides_and_offset(type_):
        return Slot(text, element, "memref", shape, strided=strided)
    return Slot(text, element, "memref", shape, mapped=type_) if layouts.stored_shape(type_) else None


def _element(type_: ir.Type, unsigned: bool) -> Element | None:
    if isinstance(type_, ir.IntegerType) and type_.width:
        return Integer(type_.width, type_.is_signed or not (unsigned or type_.is_unsigned or type_.width == 1))
    if isinstance(fixed := types.described(type_), types.Fixed):
        return FixedPoint(Integer(fixed.width, fixed.signed), fixed.fraction)
    if isinstance(type_, ir.IndexType):
        return Integer(64, not unsigned)
    if str(type_) in ("f16", "bf16", "f32", "f64"):
        return Real(str(type_))
    if isinstance(type_, ir.ComplexType) and isinstance(part := _element(type_.element_type, False), Real):
        return Complex(part)
    return None
