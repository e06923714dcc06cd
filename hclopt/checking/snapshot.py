"""The IR as it stood between two passes, and which of its functions differ from another such copy's."""

import functools

from hclopt.hcl import dialect
from hclopt.interpreter.body import Interpreter
from hclopt.interpreter.machine import Machine
from hclopt.ir import ops, printing
from hclopt.native.bindings import ir
from hclopt.native.print_flags import PrintFlags
from hclopt.reader.unit import Unit

_FUNCTIONS = ("func.func", "llvm.func", "ml_program.func", "async.func")
_REFERRING = {
    **dict.fromkeys(("func.call", "llvm.call", "async.call"), "callee"),
    **dict.fromkeys(("memref.get_global", *dialect.named("get_global_fixed")), "name"),
    **dict.fromkeys(("ml_program.global_load", "ml_program.global_store", "ml_program.global_load_const"), "global"),
    "func.constant": "value",
    "llvm.mlir.addressof": "global_name",
    "gpu.launch_func": "kernel",
}
_ALONE = PrintFlags(local_scope=True)


class Snapshot:
    def __init__(self, unit: Unit) -> None:
        self.unit = unit.clone()
        self.symbols: dict[str, ir.Operation] = {}
        """Functions, globals and GPU modules, by their paths. Those in modules without a name are numbered."""
        self._collect(self.unit.root, "")
        self._texts = {path: printing.text(symbol, _ALONE) for path, symbol in self.symbols.items()}

    def _collect(self, container: ir.Operation, prefix: str) -> None:
        unnamed = 0
        for op in ops.children(container):
            name = ops.symbol_name(op)
            is_container = op.name == "builtin.module" or (op.name not in _FUNCTIONS and _holds_functions(op))
            if is_container:
                unnamed += not name
                self._collect(op, f"{prefix}{f'@{name}' if name else unnamed}::")
            if name and (op.name == "gpu.module" or not (is_container or op.name.startswith("transform."))):
                self.symbols[f"{prefix}@{name}"] = op

    @functools.cached_property
    def functions(self) -> dict[str, ir.Operation]:
        """Those that have a body."""
        return {path: op for path, op in self.symbols.items() if op.name in _FUNCTIONS and ops.blocks(op)}

    @functools.cached_property
    def declared(self) -> set[str]:
        return {ops.symbol_path(op) for op in self.symbols.values() if ops.is_declaration(op)}

    @functools.cached_property
    def references(self) -> dict[str, set[str]]:
        """For each function, the symbols that it names."""
        return {path: self._named_by(path, function) for path, function in self.functions.items()}

    def _named_by(self, path: str, function: ir.Operation) -> set[str]:
        prefix = path.removesuffix(f"@{ops.symbol_name(function)}")
        names = (ops.attribute(op, _REFERRING[op.name]) for op in ops.walk(function, _REFERRING))
        firsts = (name.value if isinstance(name, ir.FlatSymbolRefAttr) else name.value[0] for name in names if name)
        return {f"{prefix}@{name}" for name in firsts} - {path}

    @functools.cached_property
    def callers(self) -> dict[str, set[str]]:
        callers: dict[str, set[str]] = {}
        for path, named in self.references.items():
            for each in named:
                callers.setdefault(each, set()).add(path)
        return callers

    def reachable(self, path: str) -> set[str]:
        return _closure({path}, self.references)

    def functions_reached_from(self, path: str) -> list[ir.Operation]:
        return [self.functions[each] for each in sorted(self.reachable(path)) if each in self.functions]

    def is_root(self, path: str) -> bool:
        """A pass may fit a private function to its callers, so that is judged through them."""
        return ops.is_public(self.functions[path]) or path not in self.callers

    def changed_since(self, earlier: "Snapshot") -> set[str]:
        """Of the earlier symbols."""
        return {path for path, text in earlier._texts.items() if self._texts.get(path) != text}

    def affected_by(self, changed: set[str]) -> list[str]:
        """The functions that are among these, or lead to one."""
        affected = _closure(changed, self.callers)
        return [path for path in self.functions if path in affected]

    def machine(self, is_symbolic: bool = False, assumes_fast_math: bool = False) -> Machine:
        return Interpreter(self.unit.root, is_symbolic, assumes_fast_math)


def _holds_functions(op: ir.Operation) -> bool:
    return not op.name.startswith("transform.") and bool(ops.blocks(op)) and len(ops.walk(op, _FUNCTIONS)) > 0


def _closure(start: set[str], edges: dict[str, set[str]]) -> set[str]:
    reached, waiting = set(start), list(start)
    while waiting:
        new = edges.get(waiting.pop(), set()) - reached
        reached |= new
        waiting += new
    return reached
