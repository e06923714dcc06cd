from collections.abc import Iterator
from dataclasses import dataclass

from hclopt.ir import ops
from hclopt.ir.context import error_at
from hclopt.ir.inventory import CONTAINERS, Inventory, find
from hclopt.ir.retype import element_of
from hclopt.ir.symbols import Symbols
from hclopt.native.bindings import ir
from hclopt.passes import Pass
from hclopt.support.diagnostics import Report

_PRINTERS = ("I64", "U64", "F16", "BF16", "F32", "F64", "String", "Open", "Close", "Comma", "Newline", "ApFloat")
_LIBRARY_CALLS = {
    "memref.alloc": ("malloc",),
    "memref.dealloc": ("free",),
    "memref.copy": ("memrefCopy",),
    "cf.assert": ("puts", "abort"),
    "vector.print": tuple(f"print{what}" for what in _PRINTERS),
    "async.coro.begin": ("aligned_alloc", "free"),
}


@dataclass(frozen=True)
class RenameShadowingSymbols(Pass):
    """Rename each private function or global that has the name of a library function which lowering is about to call.

    Upstream's conversions would call the program's own @erf or @free instead. A public one is refused, since its name
    is not ours to change. An llvm.func is left alone: at that level, defining malloc is a way to replace it.
    """

    def run(self, root: ir.Operation, report: Report) -> None:
        for symbol, user in shadowing_symbols(Inventory(root)):
            name, container = ops.symbol_name(symbol), symbol.parent.operation
            if ops.is_public(symbol):
                message = f"@{name} has the name of the library function that '{user.name}' is lowered to"
                raise error_at(symbol, message, help="rename it, or make it private")
            fresh = Symbols().fresh_name(symbol, name)
            for sibling in ops.children(container):
                if sibling.name not in CONTAINERS:
                    ir.SymbolTable.replace_all_symbol_uses(name, fresh, sibling)
            ir.SymbolTable.set_symbol_name(symbol, fresh)


def shadowing_symbols(inventory: Inventory) -> Iterator[tuple[ir.Operation, ir.Operation]]:
    """Each with an op in the same module that needs the library's function."""
    callers: dict[str, list[str]] = {}
    for op_name in inventory.counts:
        stem = op_name.removeprefix("math.")
        called = _LIBRARY_CALLS.get(op_name, ()) if stem == op_name else (stem, f"{stem}f")
        for name in called:
            callers.setdefault(name, []).append(op_name)
    if not callers:
        return
    for container in _containers(inventory):
        for symbol in ops.children(container):
            name = ops.symbol_name(symbol)
            if name in callers and symbol.name != "llvm.func" and not ops.is_external(symbol):
                users = (op for op in ops.walk(container, callers[name]) if ops.enclosing(op, CONTAINERS) == container)
                if (user := next((op for op in users if _calls(op, name)), None)) is not None:
                    yield symbol, user


def _containers(inventory: Inventory) -> list[ir.Operation]:
    return (
        find(inventory.root, CONTAINERS) if sum(inventory.counts[name] for name in CONTAINERS) > 1 else [inventory.root]
    )


def _calls(op: ir.Operation, name: str) -> bool:
    if not op.name.startswith("math."):
        return True
    is_double = isinstance(element_of(op.result.type), ir.F64Type)
    return name == str(op.name).removeprefix("math.") + ("" if is_double else "f")
