"""Finds the libraries that define what a program only declares."""

import ctypes
import functools
import os
import sys
from collections.abc import Collection, Iterator, Sequence

from hclopt.ir import ops
from hclopt.ir.context import position
from hclopt.native.bindings import ir
from hclopt.native.installation import library_path
from hclopt.support import libc
from hclopt.support.diagnostics import Diagnostic, HcloptError, Position

# Smallest first: the last two bring in all of libMLIR.
_RUNTIMES = (
    "mlir_float16_utils",
    "mlir_async_runtime",
    "mlir_apfloat_wrappers",
    "mlir_c_runner_utils",
    "mlir_runner_utils",
)
_C_INTERFACE = "_mlir_ciface_"


@functools.cache
def _open(path: str | None) -> ctypes.CDLL:
    try:
        return ctypes.CDLL(path)
    except OSError as error:
        raise HcloptError(f"cannot load this library: {error}", Position(path or "")) from None


def loaded_from(library: str) -> str:
    """The JIT would seek a bare name in the working folder, and not where the system's loader does."""
    return library if os.sep in library else libc.path_of(_open(library)) or library


def load_compiler_support() -> None:
    """LLVM emits calls of its own, for wide division and for f16, which the JIT seeks in the process."""
    if sys.platform == "linux":
        ctypes.CDLL("libgcc_s.so.1", ctypes.RTLD_GLOBAL)


def is_in_c_library(name: str) -> bool:
    names = ("libc.so.6", "libm.so.6") if sys.platform == "linux" else (None,)
    return name.isidentifier() and any(hasattr(_open(library), name) for library in names)


def needed(root: ir.Operation, given: Sequence[str], must_resolve: bool, provided: Collection[str] = ()) -> list[str]:
    """The given libraries, then those of MLIR's that the program uses."""
    libraries = [os.path.abspath(path) if os.path.exists(path) or os.sep in path else path for path in given]
    for path in libraries:
        _open(path)
    runtimes = [path for path in map(library_path, _RUNTIMES) if path]
    missing = []
    for name, symbol in _external_symbols(root):
        if name in provided or any(hasattr(_open(path), name) for path in (*libraries, None)):
            continue
        if provider := next((path for path in runtimes if hasattr(_open(path), name)), None):
            libraries.append(provider)
        elif must_resolve:
            missing.append(_undefined(name, symbol, [*libraries, *runtimes]))
    if missing:
        raise HcloptError(missing)
    return libraries


def _external_symbols(root: ir.Operation) -> Iterator[tuple[str, ir.Operation]]:
    for op in ops.children(root):
        if ops.is_external(op) and not ops.symbol_name(op).startswith("llvm."):
            yield ops.symbol_name(op), op


def _undefined(name: str, symbol: ir.Operation, libraries: Sequence[str]) -> Diagnostic:
    plain = name.removeprefix(_C_INTERFACE)
    help = "define it in the file, or name its library with --shared-libs"
    if plain != name:
        help = f"with llvm.emit_c_interface, the library that --shared-libs names has to export '{name}'"
    elif any(hasattr(_open(path), _C_INTERFACE + name) for path in libraries):
        help = f"a library has '{_C_INTERFACE}{name}'; add `attributes {{llvm.emit_c_interface}}` to the declaration"
    return Diagnostic(f"@{plain} is declared, but nothing defines it", position(symbol.location), help=help)
