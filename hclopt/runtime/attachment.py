"""Lets the caller of a program listen to its embedded code, and clean up after it."""

from collections.abc import Collection

from hclopt.embedded import linking
from hclopt.embedded.core.messages import Host
from hclopt.embedded.language.words import field_names, symbol_name
from hclopt.ir import ops
from hclopt.ir.builder import Builder
from hclopt.native.bindings import ir
from hclopt.runtime.notices import Request

FAIL = "hclopt_fail"
"""The function of assertions.mlir that calls the hook."""

_EMPTY_FUNCTIONS = """
llvm.func internal @hclopt_attach() { llvm.return }
llvm.func internal @hclopt_detach(%has_failed: i64) { llvm.return }"""


def has_messages(symbols: Collection[str]) -> bool:
    return symbol_name(Host) in symbols


def add(root: ir.Operation) -> None:
    """Defines the two functions that assertions.mlir calls before and after the entry."""
    linking.merge(root, ir.Module.parse(_EMPTY_FUNCTIONS).operation)
    symbols = {ops.symbol_name(op): op for op in ops.children(root)}
    if has_messages(symbols):
        attach, detach = (ops.body(symbols[name]) for name in ("hclopt_attach", "hclopt_detach"))
        _attach(Builder.before(ops.terminator(attach)), symbols)
        _detach(Builder.before(ops.terminator(detach)), root, symbols, has_failed=detach.arguments[0])


def _attach(build: Builder, symbols: Collection[str]) -> None:
    from hclopt.embedded.streams.records import Watch

    build.llvm_call(FAIL, [_address(build, symbol_name(Host)), build.llvm_number(Request.ATTACH_HOST)])
    # Only a program with streams has anything to watch.
    if symbol_name(Watch) in symbols:
        build.llvm_call(FAIL, [_address(build, symbol_name(Watch)), build.llvm_number(Request.ATTACH_WATCH)])
    _set_in_host(build, "leave", _address(build, "hclopt_stop"))


def _detach(build: Builder, root: ir.Operation, symbols: Collection[str], has_failed: ir.Value) -> None:
    from hclopt.embedded.core import scheduler
    from hclopt.embedded.library import Library
    from hclopt.embedded.streams import fifos, kernels

    # Nothing in the program calls a release, so a pass may have dropped it. The library then defines it again.
    library = Library(root)
    if symbol_name(fifos.create) in symbols or symbol_name(kernels.release) in symbols:
        library.call(build, kernels.release, has_failed)
    if symbol_name(scheduler.open_group) in symbols or symbol_name(scheduler.release) in symbols:
        library.call(build, scheduler.release)
    library.link()
    null = build.value("llvm.mlir.zero", [], ir.Type.parse("!llvm.ptr"))
    _set_in_host(build, "leave", null)
    _set_in_host(build, "listen", null)


def _address(build: Builder, symbol: str) -> ir.Value:
    name = ir.FlatSymbolRefAttr.get(symbol)
    return build.value("llvm.mlir.addressof", [], ir.Type.parse("!llvm.ptr"), global_name=name)


def _set_in_host(build: Builder, field: str, pointer: ir.Value) -> None:
    text = f"""%field = llvm.getelementptr %host[{field_names(Host).index(field)}] : (!llvm.ptr) -> !llvm.ptr, i64
        llvm.store %pointer, %field : !llvm.ptr, !llvm.ptr"""
    build.snippet(text, {"host": _address(build, symbol_name(Host)), "pointer": pointer})
