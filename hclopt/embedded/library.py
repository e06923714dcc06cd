"""Calls run-time support from the IR that a pass builds, and links it into the module."""

from typing import TypeAlias

from hclopt.embedded.core import scheduler
from hclopt.embedded.language import translation, words
from hclopt.embedded.language.translation import Function, Symbol, Variable
from hclopt.ir import ops
from hclopt.ir.builder import Builder, integer, quoted
from hclopt.ir.context import error_at, position
from hclopt.native.bindings import ir

Argument: TypeAlias = ir.Value | int | Symbol
"""An integer or index value, a number, or a string or a function whose address is meant."""


class Library:
    """Serves one module. Nothing is defined until `link`."""

    def __init__(self, module: ir.Operation) -> None:
        self.module = module
        self._present = {ops.symbol_name(op): op for op in ops.children(module)}
        self._names: dict[Symbol, str] = {}
        self._pending: list[Symbol] = []
        self._counters: dict[str, int] = {}

    def call(self, build: Builder, function: Function, *arguments: Argument) -> ir.Value:
        """Returns the function's result as an i64, if it has one."""
        operands = [self.word(build, argument) for argument in arguments]
        results = [integer(64)] if translation.returns_word(function) else []
        call = build.llvm_call(self.refer(function), operands, results)
        return call.result if results else None

    def word(self, build: Builder, argument: Argument) -> ir.Value:
        """The argument as an i64. Narrower integers are extended with zeros."""
        if isinstance(argument, int):
            return build.constant(int(argument), integer(64))
        if not isinstance(argument, ir.Value):
            name = ir.FlatSymbolRefAttr.get(self.refer(argument))
            address = build.value("llvm.mlir.addressof", [], pointer_type(), global_name=name)
            return build.value("llvm.ptrtoint", [address], integer(64))
        if argument.type == integer(64):
            return argument
        cast = "arith.index_cast" if isinstance(argument.type, ir.IndexType) else "arith.extui"
        return build.value(cast, [argument], integer(64))

    def fresh_name(self, stem: str) -> str:
        """A name for a symbol that the caller adds to the module."""
        name = stem
        while name in self._present:
            self._counters[stem] = self._counters.get(stem, 0) + 1
            name = f"{stem}.{self._counters[stem]}"
        self._present[name] = self.module
        return name

    def refer(self, symbol: Symbol) -> str:
        """The symbol's name. `link` will define it."""
        if symbol not in self._names:
            if isinstance(symbol, str):
                name = self.fresh_name("hclopt.text")
            else:
                name = words.symbol_name(symbol.record if isinstance(symbol, Variable) else symbol)
            self._names[symbol] = name
            # What an earlier pass linked is shared, so that there is one scheduler.
            if isinstance(symbol, str) or name not in self._present or hasattr(symbol, "c_signature"):
                self._pending.append(symbol)
        return self._names[symbol]

    def link(self) -> None:
        if not self._pending:
            return
        texts = []
        while self._pending:
            texts.append(translation.definition(self._pending.pop(), self.refer))
            if scheduler.open_group in self._names:
                self.refer(scheduler.release)
        # The parser wants to see what the new code uses of the old.
        shared = [
            _stand_in(self._present[name])
            for symbol, name in self._names.items()
            if name in self._present and not isinstance(symbol, str) and not hasattr(symbol, "c_signature")
        ]
        text = "\n".join([*texts, *shared])
        parsed = ir.Operation.parse(f"module {{\n{text}\n}}", source_name="<run-time support>").operation
        for op in ops.children(parsed)[: len(texts)]:
            existing = self._present.get(ops.symbol_name(op), self.module)
            if existing == self.module:
                ops.body(self.module).append(op)
            elif existing.name != op.name or ops.function_type(existing) != ops.function_type(op):
                raise error_at(
                    existing, f"the scheduler needs the C library's @{ops.symbol_name(op)}", "rename this one"
                )


def _stand_in(symbol: ir.Operation) -> str:
    """A variable as it is, but only the declaration of a function, whose body would need further symbols."""
    if symbol.name != "llvm.func":
        return str(symbol.get_asm(use_local_scope=True))
    returns_word = any(len(op.operands) for op in ops.walk(symbol, ("llvm.return",)))
    parameters = ", ".join("i64" for _ in ops.body(symbol).arguments)
    return f"llvm.func @{quoted(ops.symbol_name(symbol))}({parameters}){' -> i64' if returns_word else ''}"


def pointer_type() -> ir.Type:
    return ir.Type.parse("!llvm.ptr")


def site(op: ir.Operation) -> str | int:
    """Where the op stands in the source, as `messages` wants it."""
    where = position(op.location)
    return str(where) if where and where.line else 0
