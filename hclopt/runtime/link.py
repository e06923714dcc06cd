"""Links a lowered module: gathers nested modules into the top one, and decides which symbols it exports."""

from collections import defaultdict

from hclopt.ir import ops
from hclopt.ir.builder import integer
from hclopt.ir.context import position
from hclopt.ir.inventory import CONTAINERS, find
from hclopt.native.bindings import ir
from hclopt.runtime import libraries
from hclopt.support.diagnostics import Diagnostic, HcloptError, note

_NEVER_CALLS = ("abs", "fabs", "sqrt", "copysign")
"""Intrinsics that every CPU has instructions for."""


def flatten(root: ir.Operation, entry: ir.Operation | None = None) -> None:
    """Links as a linker would. Public names must be unique, unless only `entry` will be called from outside."""
    containers = find(root, CONTAINERS)
    if len(containers) == 1:
        return
    members = [op for container in containers for op in ops.children(container) if op.name not in CONTAINERS]
    namesakes: dict[str, list[ir.Operation]] = defaultdict(list)
    for op in members:
        if name := ops.symbol_name(op):
            namesakes[name].append(op)
    taken = set(namesakes)
    redundant: set[ir.Operation] = set()
    for name, symbols in namesakes.items():
        declarations = [op for op in symbols if ops.is_external(op)]
        definitions = [op for op in symbols if op not in declarations]
        keeper = _keeper(name, definitions, declarations, entry)
        redundant.update(op for op in declarations if op != keeper)
        for op in definitions:
            if op != keeper:
                fresh = ops.fresh_name(name, taken)
                taken.add(fresh)
                ir.SymbolTable.replace_all_symbol_uses(name, fresh, op.parent)
                ir.SymbolTable.set_symbol_name(op, fresh)
    for op in members:
        if op in redundant:
            op.erase()
        else:
            ops.body(root).append(op)
    for op in ops.children(root):
        if op.name in CONTAINERS:
            op.erase()


def _keeper(
    name: str, definitions: list[ir.Operation], declarations: list[ir.Operation], entry: ir.Operation | None
) -> ir.Operation:
    """The symbol that keeps the name, and that the declarations stand for."""
    # Helpers that upstream passes generate are the same in every module.
    public = [op for op in definitions if ops.is_public(op) and "linkonce" not in str(ops.attribute(op, "linkage"))]
    if len(public) > 1 and (entry is None or declarations):
        raise _clash(f"@{name} is defined in more than one module", public, "rename one, or make it private")
    keeper = ([op for op in definitions if entry is not None and op == entry] or public or declarations or definitions)[
        0
    ]
    for op in declarations:
        if op.name != keeper.name or ops.attribute(op, "function_type") != ops.attribute(keeper, "function_type"):
            raise _clash(f"@{name} has different types in two modules", [keeper, op], "make them agree, or rename one")
    return keeper


def _clash(message: str, symbols: list[ir.Operation], help: str) -> HcloptError:
    others = tuple(note("the other use of that name", position(op.location)) for op in symbols[1:2])
    return HcloptError([Diagnostic(message, position(symbols[0].location), notes=others, help=help)])


def localize(root: ir.Operation) -> None:
    """Keeps private definitions out of an object's exports, and out of the way of the calls that LLVM makes itself."""
    symbols = [op for op in ops.children(root) if op.name in ("llvm.func", "llvm.mlir.global")]
    taken = set(map(ops.symbol_name, symbols))
    for op in symbols:
        name = ops.symbol_name(op)
        if ops.is_external(op) or "comdat" in op.attributes or name.startswith("llvm."):
            continue
        # A C wrapper exists to be called from outside, even if what it wraps is private.
        if not ops.is_public(op) and not name.startswith("_mlir_ciface_"):
            if str(op.attributes["linkage"]) == "#llvm.linkage<external>" or op.name == "llvm.func":
                make_internal(op)
            if libraries.is_in_c_library(name):
                taken.add(fresh := ops.fresh_name(name, taken))
                ir.SymbolTable.replace_all_symbol_uses(name, fresh, root)
                ir.SymbolTable.set_symbol_name(op, fresh)
        elif op.name == "llvm.func" and libraries.is_in_c_library(name):
            _protect_namesake(root, op)


def make_internal(symbol: ir.Operation) -> None:
    symbol.attributes["linkage"] = ir.Attribute.parse("#llvm.linkage<internal>")
    # LLVM allows a local symbol only the default visibility.
    symbol.attributes["visibility_"] = ir.IntegerAttr.get(integer(64), 0)


def _protect_namesake(root: ir.Operation, function: ir.Operation) -> None:
    """A public function keeps its name, though the C library has it too."""
    name = ops.symbol_name(function)
    stems = {"fmod": "llvm.frem", "fmodf": "llvm.frem"}
    for user in find(root, {stems.get(name, f"llvm.intr.{name}"), f"llvm.intr.{name.removesuffix('f')}"}):
        if user.name.removeprefix("llvm.intr.") not in _NEVER_CALLS and _may_call(user, name):
            raise _clash(
                f"@{name} is public, so it would take the place of the C library's {name}, which this program needs",
                [function, user],
                "rename it, or make it private",
            )
    # Otherwise LLVM folds calls to it as if it were the library's.
    earlier = ops.attribute(function, "passthrough") or []
    function.attributes["passthrough"] = ir.ArrayAttr.get([*earlier, ir.StringAttr.get("nobuiltin")])


def _may_call(intrinsic: ir.Operation, name: str) -> bool:
    """The library has one function for f64, and one with the suffix f for the narrower floats."""
    type_ = intrinsic.operands[0].type
    element = type_.element_type if isinstance(type_, ir.VectorType) else type_
    return not isinstance(element, ir.FloatType) or (element.width < 64) == name.endswith("f")
