"""Chooses the function to run and describes its signature."""

from dataclasses import replace

from hclopt.hcl import dialect, partitions, streams, types
from hclopt.ir import affine, effects, layouts, marks, ops
from hclopt.ir.context import error_at, position
from hclopt.ir.inventory import Inventory, find
from hclopt.native.bindings import ir
from hclopt.runtime.elements import Complex, Element, FixedPoint, Integer, Real
from hclopt.runtime.slots import Entry, Mapped, Slot
from hclopt.support.diagnostics import HcloptError

_MOST_LISTED = 12
_ALIGNED_ACCESSES = (
    *("memref.load", "memref.store", "vector.load", "vector.store", "vector.maskedload", "vector.maskedstore"),
    *("vector.gather", "vector.scatter", "vector.expandload", "vector.compressstore"),
)
_WRITABLE, _LAYOUT = "bufferization.writable", "bufferization.buffer_layout"
_RUNNABLE = ("func.func", "llvm.func", "ml_program.func", "ml_program.subgraph")


def select(root: ir.Operation, wanted: str | None, for_python: bool = False, is_interpreted: bool = False) -> Entry:
    """Describes the function to run, and pins it so that no pass removes it."""
    function = find_function(root, wanted)
    if "sym_visibility" in function.attributes:
        del function.attributes["sym_visibility"]
    described = describe(function, is_interpreted)._replace(manages_memory=manages_memory(root))
    return (
        Lending(root).described(function, described)
        if for_python
        else _aligned(described, function, _assumptions(root))
    )


class Lending:
    """What a caller has to know to lend a program its own arrays, and to clean up after it."""

    def __init__(self, root: ir.Operation) -> None:
        from hclopt.runtime import heap_tracking

        inventory, self._assumptions = Inventory(root), _assumptions(root)
        self._frees_arguments, self._keeps = heap_tracking.frees_arguments(inventory), heap_tracking.kept(inventory)

    def described(self, function: ir.Operation, entry: Entry) -> Entry:
        entry = _aligned(with_tensors_protected(function, entry), function, self._assumptions)
        return entry._replace(frees_arguments=self._frees_arguments, keeps=self._keeps)


def _assumptions(root: ir.Operation) -> list[tuple[ir.Value, int]]:
    """Each buffer that the program takes to be aligned, unless it has made that buffer itself."""
    inventory = Inventory(root)
    may_name_alignment = inventory.has(*_ALIGNED_ACCESSES) and inventory.mentions(b"alignment")
    if not (inventory.has("memref.assume_alignment") or may_name_alignment):
        return []
    return [
        (buffer, int(op.attributes["alignment"].value))
        for op in inventory.all("memref.assume_alignment", *_ALIGNED_ACCESSES)
        for buffer in (effects.root(value) for value in op.operands if ops.is_buffer(value.type))
        if isinstance(ops.attribute(op, "alignment"), ir.IntegerAttr) and not _is_made_by_program(buffer)
    ]


def _is_made_by_program(buffer: ir.Value) -> bool:
    maker = ops.defining_op(buffer)
    return maker is not None and maker.name in (*effects.ALLOCATIONS, "memref.get_global")


def _aligned(entry: Entry, function: ir.Operation, assumptions: list[tuple[ir.Value, int]]) -> Entry:
    """A buffer that is not plainly one argument may be any."""
    parameters = list(ops.body(function).arguments)
    argument_marks = marks.of(function, "arg_attrs", len(parameters))
    slots = []
    for slot, parameter, mark in zip(entry.arguments, parameters, argument_marks, strict=True):
        assumed = [size for buffer, size in assumptions if buffer == parameter or buffer not in parameters]
        if "llvm.align" in mark:
            assumed.append(int(mark["llvm.align"].value))
        slots.append(replace(slot, alignment=max(assumed, default=1)))
    return entry._replace(arguments=tuple(slots))


def describe(function: ir.Operation, is_interpreted: bool = False) -> Entry:
    """Describes and marks the function, so that no pass changes shapes or widths behind an equal LLVM signature."""
    function.attributes[dialect.KEEP_SIGNATURE] = ir.UnitAttr.get()
    return signature_of(function, is_interpreted)


def signature_of(function: ir.Operation, is_interpreted: bool = False) -> Entry:
    """The interpreter takes more types of reals than compiled code does."""
    is_lowered = function.name == "llvm.func"
    inputs = list(ops.body(function).arguments.types) if is_lowered else ops.function_type(function).inputs
    results = ops.result_types(function)
    return Entry(
        ops.symbol_name(function),
        ops.symbol_path(function),
        position(function.location),
        _with_layouts(
            function,
            inputs,
            _slots(function, inputs, _letters(function, "itypes", "arg_attrs", len(inputs)), is_interpreted),
        ),
        _slots(function, results, _letters(function, "otypes", "res_attrs", len(results)), is_interpreted),
    )


def _letters(function: ir.Operation, listed: str, side: str, count: int) -> str:
    """A u for each unsigned value, whether HeteroCL or a front end's tool says so."""
    encoded = ("u" if marks.was_unsigned(each) else "_" for each in marks.of(function, side, count))
    return ops.string_attribute(function, listed) or "".join(encoded)


def _with_layouts(function: ir.Operation, types: list[ir.Type], slots: tuple[Slot, ...]) -> tuple[Slot, ...]:
    """A tensor argument may name the layout of the buffer that it is to become."""
    laid_out = []
    for slot, type_, mark in zip(slots, types, marks.of(function, "arg_attrs", len(slots)), strict=True):
        if isinstance(type_, ir.RankedTensorType) and _LAYOUT in mark:
            (buffer,) = _slots(function, [ir.MemRefType.get(type_.shape, type_.element_type, mark[_LAYOUT])], "")
            slot = replace(slot, strided=buffer.strided, mapped=buffer.mapped)
        laid_out.append(slot)
    return tuple(laid_out)


def with_tensors_protected(function: ir.Operation, entry: Entry) -> Entry:
    """Has bufferization copy a tensor argument before it writes to it, so that callers need not."""
    slots = entry.arguments
    argument_marks = marks.of(function, "arg_attrs", len(slots))
    chosen = [
        s.form == "tensor" and s.shape is not None and not (_WRITABLE in m and m[_WRITABLE].value)
        for s, m in zip(slots, argument_marks, strict=True)
    ]
    protect_tensors(function, chosen)
    return entry._replace(
        arguments=tuple(replace(slot, is_only_read=is_chosen) for slot, is_chosen in zip(slots, chosen, strict=True))
    )


def protect_tensors(function: ir.Operation, chosen: list[bool]) -> None:
    marks.add(function, "arg_attrs", [{_WRITABLE: ir.BoolAttr.get(False)} if each else {} for each in chosen])


def manages_memory(root: ir.Operation) -> bool:
    inventory = Inventory(root)
    if inventory.has("bufferization", "llvm.call", "memref.realloc", "ml_program", "async"):
        return True
    makers = [ops.defining_op(op.operands[0]) for op in find(root, ("memref.dealloc",))]
    frees_others = any(maker is None or maker.name != "memref.alloc" for maker in makers)
    return frees_others or any(map(ops.is_declaration, find(root, ops.FUNCTIONS)))


def find_function(root: ir.Operation, wanted: str | None) -> ir.Operation:
    """`wanted` is a name or a path such as `outer::inner::name`."""
    defined = [op for op in find(root, _RUNNABLE) if ops.blocks(op)]
    candidates = _outermost_of_namesakes(_likely_entries(defined) if wanted is None else _at_path(defined, wanted))
    if len(candidates) == 1:
        return candidates[0]
    if not defined:
        raise HcloptError("there is no function to run")
    choices = [ops.symbol_path(op).replace("@", "") for op in candidates or defined]
    listed = ", ".join(choices[:_MOST_LISTED]) + (", ..." if len(choices) > _MOST_LISTED else "")
    problem = f"no function named '{wanted}' is defined" if wanted and not candidates else "which function should run?"
    raise HcloptError(problem, help=f"choose one with --entry: {listed}")


def _at_path(functions: list[ir.Operation], wanted: str) -> list[ir.Operation]:
    path = "::" + "::".join(f"@{part.removeprefix('@')}" for part in wanted.split("::"))
    return [op for op in functions if f"::{ops.symbol_path(op)}".endswith(path)]


def _likely_entries(functions: list[ir.Operation]) -> list[ir.Operation]:
    main, top = ([op for op in functions if ops.symbol_name(op) == name] for name in ("main", "top"))
    return main or top or [op for op in functions if _is_written_by_user(op)]


def _outermost_of_namesakes(functions: list[ir.Operation]) -> list[ir.Operation]:
    """All of them, if their names differ."""
    if len({ops.symbol_name(op) for op in functions}) != 1:
        return functions
    depths = [len(list(ops.ancestors(op))) for op in functions]
    return [op for op, depth in zip(functions, depths, strict=True) if depth == min(depths)]


def _is_written_by_user(function: ir.Operation) -> bool:
    return ops.is_public(function) and not ops.symbol_name(function).startswith(("_mlir_ciface_", "__mlir_"))


def _slots(
    function: ir.Operation, given: list[ir.Type], letters: str, is_interpreted: bool = False
) -> tuple[Slot, ...]:
    slots = []
    for number, type_ in enumerate(partitions.settle(function, given)):
        slot = _slot(type_, letters[number : number + 1] == "u", is_interpreted)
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


def _slot(type_: ir.Type, unsigned: bool, is_interpreted: bool) -> Slot | None:
    shaped = isinstance(type_, ir.ShapedType)
    element = _element(scalar := type_.element_type if shaped else type_, unsigned)
    if element is None and is_interpreted:
        from hclopt.runtime.interpreted import InterpretedReal

        element = InterpretedReal.of(scalar)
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
    if not (stored := layouts.stored_shape(type_)):
        return None
    mapped = Mapped(tuple(stored), lambda logical: affine.fold_map(type_.affine_map, affine.NUMBERS, logical))
    return Slot(text, element, "memref", shape, mapped=mapped)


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
