"""Gathers the symbols of nested modules into the top one, the only one that translation to LLVM IR looks at."""

from collections import defaultdict

from hclopt.ir import ops
from hclopt.ir.context import position
from hclopt.ir.inventory import CONTAINERS, find
from hclopt.native.bindings import ir
from hclopt.support.diagnostics import Diagnostic, HcloptError, note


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
    others = tuple(note("the other one", position(op.location)) for op in symbols[1:2])
    return HcloptError([Diagnostic(message, position(symbols[0].location), notes=others, help=help)])
