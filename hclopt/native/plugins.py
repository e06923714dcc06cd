"""Loads mlir-opt's dialect and pass plugins. They find MLIR's C++ symbols in the library of the bindings."""

import ctypes
import functools
import os
import re
from collections.abc import Collection
from typing import Any

from hclopt.native import c_api, installation
from hclopt.native.bindings import PLUGINS, ir
from hclopt.native.capsules import address_of
from hclopt.support.diagnostics import HcloptError, Position

ENTRIES = {"dialect": "mlirGetDialectPluginInfo", "pass": "mlirGetPassPluginInfo"}

_API_VERSION = 1
_FIRST_WITH_PLUGINS = 16
_REBUILD = "compile it again, with the flags that hclopt --plugin-flags prints"
_MISSING = re.compile(r"undefined symbol: ([\w.$]+)")
_ONCE_IN_LLVM = ("_ZN4llvm23EnableABIBreakingChecksE", "_ZN4llvm24DisableABIBreakingChecksE")
_PIPELINE_LOOKUP = "_ZN4mlir16PassPipelineInfo6lookupEN4llvm9StringRefE"
_ALLOCATOR_LOOKUP = "_ZNK4mlir15DialectRegistry19getDialectAllocatorEN4llvm9StringRefE"
_PRINT_PASSES = "_ZN4mlir21printRegisteredPassesEv"
_STANDARD_OUTPUT = "_ZN4llvm4outsEv"
_WRITE_BYTE = "_ZN4llvm11raw_ostream5writeEh"
_FLUSH = "_ZN4llvm11raw_ostream14flush_nonemptyEv"


class _Info(ctypes.Structure):
    _fields_ = (
        ("api_version", ctypes.c_uint32),
        ("name", ctypes.c_char_p),
        ("version", ctypes.c_char_p),
        ("register", ctypes.c_void_p),
    )


@functools.cache
def mlir_symbols() -> ctypes.CDLL:
    """The library of the bindings, with its symbols open to whatever is loaded later."""
    if (path := installation.library_path("MLIRPythonCAPI")) is None:
        raise HcloptError(
            "plugins need the library MLIRPythonCAPI, which these bindings lack", help=installation.REMEDY
        )
    return ctypes.CDLL(path, ctypes.RTLD_GLOBAL)


def is_defined(symbol: str) -> bool:
    """That library leaves out what the bindings do not use, such as some analyses. MLIR's whole library may have it."""
    if hasattr(mlir_symbols(), symbol) or hasattr(ctypes.CDLL(None), symbol):
        return True
    whole = installation.library_path("MLIR") if "4mlir" in symbol or symbol.startswith("mlir") else None
    # It comes second, so for all that both have, it too uses the first.
    return whole is not None and hasattr(ctypes.CDLL(whole, ctypes.RTLD_GLOBAL), symbol)


def open_library(path: str, mode: int = ctypes.RTLD_GLOBAL) -> ctypes.PyDLL:
    """As in mlir-opt, a bare name that is no file here is left to the loader's search."""
    mlir_symbols()
    place = os.path.abspath(path) if os.path.exists(path) else path
    supplied = set[str]()
    while True:
        try:
            return ctypes.PyDLL(place, mode)
        except OSError as error:
            missing = _MISSING.search(reason := str(error).removeprefix(f"{place}: "))
            if not missing or missing[1] in supplied or not is_defined(missing[1]):
                raise _unloadable(path, reason) from None
            supplied.add(missing[1])


def load(path: str, kinds: Collection[str]) -> None:
    """Registers what the plugin has of these kinds, which must be something. A faulty plugin may crash."""
    library = open_library(path)
    _refuse_other_llvm(library, path)
    offered = [kind for kind, entry in ENTRIES.items() if hasattr(library, entry)]
    if not (wanted := [kind for kind in offered if kind in kinds]):
        entries = " or ".join(ENTRIES[kind] for kind in kinds)
        help = f"give it to --load-{offered[0]}-plugin" if offered else ""
        raise HcloptError(f"this library is no {' or '.join(kinds)} plugin: it lacks {entries}", Position(path), help)
    for kind in wanted:
        register(library, path, kind)


def register(library: ctypes.PyDLL, path: str, kind: str) -> None:
    info = ctypes.PYFUNCTYPE(_Info)((ENTRIES[kind], library))()
    _check(info, path)
    if kind == "dialect":
        ctypes.PYFUNCTYPE(None, ctypes.c_void_p)(info.register)(address_of(_registry()))
    else:
        ctypes.PYFUNCTYPE(None)(info.register)()
    PLUGINS.append(path)


def has_dialect(name: str, registry: Any = None) -> bool:
    """Whether a new context would know it. Asking the context itself would load the dialect."""
    lookup = c_api.function(_ALLOCATOR_LOOKUP, ctypes.c_void_p, ctypes.c_void_p, c_api.StringRef)
    spelt = c_api.StringRef(name.encode(), len(name.encode()))
    return name == "builtin" or bool(lookup(address_of(registry or _registry()), spelt))


def is_upstream(dialect: str) -> bool:
    from mlir._mlir_libs import _mlirRegisterEverything

    _mlirRegisterEverything.register_dialects(registry := ir.DialectRegistry())
    return has_dialect(dialect, registry)


def has_users_dialect(*names: str) -> bool:
    """Whether one of these dialects, which MLIR does not have, has been loaded."""
    return bool(PLUGINS) and any(map(has_dialect, names))


def refuse_taken(dialects: Collection[str], path: str) -> None:
    """MLIR aborts when it is given two dialects of one name."""
    for name in filter(has_dialect, dialects):
        help = "a process can load only one dialect of a name, and never unloads it"
        raise HcloptError(f"there is a dialect '{name}' already", Position(path), help)


def offer_dialects(context: ir.Context) -> None:
    """To a context that is older than some plugin."""
    if PLUGINS:
        context.append_dialect_registry(_registry())


def has_pipeline(name: str) -> bool:
    lookup = c_api.function(_PIPELINE_LOOKUP, ctypes.c_void_p, c_api.StringRef)
    return bool(lookup(c_api.StringRef(name.encode(), len(name.encode()))))


def print_passes() -> None:
    """Writes every native pass to standard output, as mlir-opt's --list-passes does."""
    stream = ctypes.c_void_p(c_api.function(_STANDARD_OUTPUT, ctypes.c_void_p)())
    c_api.function(_PRINT_PASSES, None)()
    # Only a stream that holds something may be flushed in this way.
    c_api.function(_WRITE_BYTE, None, ctypes.c_void_p, ctypes.c_ubyte)(stream, ord("\n"))
    c_api.function(_FLUSH, None, ctypes.c_void_p)(stream)


def _registry() -> Any:
    """What each new context starts from."""
    from mlir import _mlir_libs

    return _mlir_libs.get_dialect_registry()


def _refuse_other_llvm(library: ctypes.PyDLL, path: str) -> None:
    """Even of the same release, it may lay out its classes in another way."""

    def address(holder: ctypes.CDLL, name: str) -> int | None:
        return ctypes.cast(holder[name], ctypes.c_void_p).value if hasattr(holder, name) else None

    for name in _ONCE_IN_LLVM:
        if address(library, name) not in (None, address(mlir_symbols(), name)):
            raise HcloptError("this plugin is linked to another LLVM than hclopt's", Position(path), _REBUILD)


def _check(info: _Info, path: str) -> None:
    if info.api_version != _API_VERSION:
        message = f"this plugin has version {info.api_version} of MLIR's plugin interface, not {_API_VERSION}"
        raise HcloptError(message, Position(path), _REBUILD)
    # The field is free text, and by custom holds LLVM's version. C++ layouts change with its first two numbers.
    stated, ours = (info.version or b"").decode(errors="replace"), installation.llvm_version()
    release = re.fullmatch(r"(\d\d)\.(\d)\.\d+[\w+.-]*", stated)
    if ours and release and int(release[1]) >= _FIRST_WITH_PLUGINS and list(release.groups()) != ours.split(".")[:2]:
        raise HcloptError(f"this plugin is for LLVM {stated}, and hclopt runs on {ours}", Position(path), _REBUILD)
    if not info.register:
        raise HcloptError("this plugin names no function that registers it", Position(path))


def _unloadable(path: str, reason: str) -> HcloptError:
    where = Position(path)
    if missing := _MISSING.search(reason):
        name = demangled(missing[1])
        if "ABIBreakingChecks" in name:
            return HcloptError("this plugin is for an LLVM with another setting of assertions", where, _REBUILD)
        help = f"link in the file that defines it; or, if the plugin is for another LLVM or uses RTTI, {_REBUILD}"
        return HcloptError(f"this plugin needs {name}, which is defined nowhere", where, help)
    if re.search("libLLVM|libMLIR|LLVM_", reason):
        return HcloptError(f"this plugin is linked to another LLVM: {reason}", where, _REBUILD)
    is_no_library = "ELF" in reason or "too short" in reason
    help = "a plugin is a shared library; --load takes .td, .pdll and .py files" if is_no_library else ""
    return HcloptError(f"cannot load this plugin: {reason}", where, help)


def demangled(symbol: str) -> str:
    demangle = mlir_symbols()["__cxa_demangle"]
    demangle.restype = ctypes.c_char_p
    return str((demangle(symbol.encode(), None, None, None) or symbol.encode()).decode())
