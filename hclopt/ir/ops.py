"""Finding one's way around ops and values. Every op handed out is an `Operation`, never an `OpView`."""

from collections.abc import Collection, Iterator, Sequence

from hclopt.native.bindings import ir

FUNCTIONS = ("func.func", "gpu.func", "llvm.func")
UNREADABLE = object()
"""Stands for a dense constant of complex numbers or strings, which the bindings cannot represent."""


def walk(root: ir.Operation, names: Collection[str] | None = None) -> list[ir.Operation]:
    """`root` and the ops in it, in source order; a list, so that the caller may change the IR."""
    visited: list[ir.Operation] = []
    advance = ir.WalkResult.ADVANCE

    def visit(op: ir.Operation) -> ir.WalkResult:
        if names is None or op.name in names:
            visited.append(op)
        return advance

    root.walk(visit, ir.WalkOrder.PRE_ORDER)
    return visited


def blocks(op: ir.Operation) -> list[ir.Block]:
    # By number where that is cheap, since the bindings end an iteration with a C++ exception.
    held, regions = list[ir.Block](), op.regions
    for number in range(len(regions)):
        inside = regions[number].blocks
        if (count := len(inside)) == 1:
            held.append(inside[0])
        elif count:
            held += inside
    return held


def body(op: ir.Operation, region: int = 0) -> ir.Block:
    return op.regions[region].blocks[0]


def ops_in(block: ir.Block) -> list[ir.Operation]:
    return [op.operation for op in block.operations]


def children(op: ir.Operation) -> list[ir.Operation]:
    return [child for block in blocks(op) for child in ops_in(block)]


def terminator(block: ir.Block) -> ir.Operation:
    return block.operations[-1].operation


def ancestors(op: ir.Operation) -> Iterator[ir.Operation]:
    """The ops around `op`, innermost first."""
    while (parent := op.parent) is not None:
        op = parent.operation
        yield op


def enclosing(op: ir.Operation, names: Collection[str]) -> ir.Operation | None:
    return next((each for each in ancestors(op) if each.name in names), None)


def defining_op(value: ir.Value) -> ir.Operation | None:
    """None for a block argument."""
    owner = value.owner
    return None if isinstance(owner, ir.Block) else owner.operation


def uses(value: ir.Value) -> list[tuple[ir.Operation, int]]:
    """Each user, with the number of the operand."""
    return [(use.owner.operation, use.operand_number) for use in value.uses]


def is_used(value: ir.Value) -> bool:
    return next(iter(value.uses), None) is not None


def replace(op: ir.Operation, values: Sequence[ir.Value]) -> None:
    for result, value in zip(op.results, values, strict=True):
        result.replace_all_uses_with(value)
    op.erase()


def with_operands(op: ir.Operation, operands: Sequence[ir.Value]) -> ir.Operation:
    """Replaces `op` by its like, since the bindings cannot change the number of an op's operands."""
    point, types = ir.InsertionPoint(op), list(op.results.types)
    new = ir.Operation.create(op.name, types, [*operands], attributes(op), None, len(op.regions), op.location, point)
    for old_region, region in zip(op.regions, new.regions, strict=True):
        for block in list(old_region.blocks):
            block.append_to(region)
    replace(op, list(new.results))
    return new.operation


def empty_like(module: ir.Operation) -> ir.Module:
    """An empty module with the same location and attributes."""
    empty = ir.Module.create(module.location)
    for name, value in attributes(module).items():
        empty.operation.attributes[name] = value
    return empty


def clone_module(module: ir.Module) -> ir.Module:
    copy = empty_like(module.operation)
    # Cloning the whole keeps values that pass from one top-level op to another.
    whole = module.operation.clone(ir.InsertionPoint(copy.body)).operation
    for op in children(whole):
        op.move_before(whole)
    whole.erase()
    return copy


def captured_values(op: ir.Operation) -> list[ir.Value]:
    """What the op and its regions use from outside, in order of first use."""
    inside = walk(op)
    own = {value for each in inside for value in each.results}
    own.update(argument for each in inside for block in blocks(each) for argument in block.arguments)
    return list(dict.fromkeys(value for each in inside for value in each.operands if value not in own))


def attribute(op: ir.Operation, name: str) -> ir.Attribute | None:
    try:
        return op.attributes.get(name)
    except TypeError:
        return UNREADABLE


def attributes(op: ir.Operation) -> dict[str, ir.Attribute]:
    return {name: op.attributes[name] for name in op.attributes}


def string_attribute(op: ir.Operation, name: str) -> str:
    """The text of a string or flat symbol reference; empty if it is absent or something else."""
    held = attribute(op, name)
    return str(held.value) if isinstance(held, ir.StringAttr | ir.FlatSymbolRefAttr) else ""


def constant_integer(value: ir.Value) -> int | None:
    """The value of an index that is a constant."""
    op = defining_op(value)
    return int(op.attributes["value"].value) if op is not None and op.name == "arith.constant" else None


def symbol_name(op: ir.Operation) -> str:
    return string_attribute(op, "sym_name")


def symbol_path(op: ir.Operation) -> str:
    """The symbol's full name, such as `@device::@kernels::@clear`. Containers without a name are left out."""
    names = [symbol_name(each) for each in (op, *ancestors(op)) if each.parent is not None]
    return "::".join(f"@{name}" for name in reversed(names) if name)


def is_declaration(op: ir.Operation) -> bool:
    return op.name in FUNCTIONS and len(op.regions[0].blocks) == 0


def is_external(symbol: ir.Operation) -> bool:
    """Whether a function or an LLVM global is defined elsewhere."""
    if symbol.name == "llvm.mlir.global":
        external = str(symbol.attributes["linkage"]) == "#llvm.linkage<external>"
        return external and "value" not in symbol.attributes and not blocks(symbol)
    return is_declaration(symbol)


def is_public(symbol: ir.Operation) -> bool:
    hidden_linkage = str(attribute(symbol, "linkage")) in ("#llvm.linkage<internal>", "#llvm.linkage<private>")
    return string_attribute(symbol, "sym_visibility") in ("", "public") and not hidden_linkage


def function_type(function: ir.Operation) -> ir.Type:
    return function.attributes["function_type"].value


def result_types(function: ir.Operation) -> list[ir.Type]:
    if function.name != "llvm.func":
        return list(function_type(function).results)
    # The bindings cannot look into LLVM's function type.
    returns = walk(function, ("llvm.return",))
    return [value.type for value in returns[0].operands] if returns else []


def set_function_type(function: ir.Operation, inputs: Sequence[ir.Type], results: Sequence[ir.Type]) -> None:
    function.attributes["function_type"] = ir.TypeAttr.get(ir.FunctionType.get(list(inputs), list(results)))


def is_buffer(type_: ir.Type) -> bool:
    return isinstance(type_, ir.MemRefType | ir.UnrankedMemRefType)


def is_tensor(type_: ir.Type) -> bool:
    return isinstance(type_, ir.RankedTensorType | ir.UnrankedTensorType)


def fresh_name(wanted: str, taken: Collection[str]) -> str:
    name, number = wanted, 0
    while name in taken:
        number += 1
        name = f"{wanted}_{number}"
    return name
