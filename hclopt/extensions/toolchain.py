"""Finds the C++ compiler, and the headers and tools of the MLIR that the bindings were built from."""

import os
import sys

from hclopt.native import installation
from hclopt.support.diagnostics import HcloptError

_EXTRA = "in hclopt's folder: pip install '.[dialects]'"
_LANDMARKS = ("mlir/IR/OpBase.td", "llvm/Config/llvm-config.h")


def installed(folder: str, name: str) -> str | None:
    """LLVM's own files are in a wheel of their own."""
    in_llvm_wheel = os.path.join(os.path.dirname(installation.package() or ""), "llvm", folder, name)
    return in_llvm_wheel if os.path.isfile(in_llvm_wheel) else installation.installed_file(folder, name)


def mlir_headers() -> str | None:
    path = installed("include", _LANDMARKS[0])
    return path and path.removesuffix(os.sep + _LANDMARKS[0])


def include_folders() -> list[str]:
    """MLIR's comes first."""
    folders = []
    for landmark in _LANDMARKS:
        if (path := installed("include", landmark)) is None:
            raise HcloptError(f"the headers of {landmark.partition('/')[0].upper()} are not installed", help=_EXTRA)
        folders.append(path.removesuffix(os.sep + landmark))
    return list(dict.fromkeys(folders))


def tool(name: str) -> str:
    if (path := installed("bin", name)) is None:
        raise HcloptError(f"{name} is not installed beside MLIR's Python bindings", help=installation.REMEDY)
    return path


def plugin_flags() -> list[str]:
    """For compiling and for linking. No library is named: a plugin finds MLIR in the process that loads it."""
    lookup = ["-Wl,-undefined,dynamic_lookup"] if sys.platform == "darwin" else []
    includes = [f"-I{folder}" for folder in include_folders()]
    return ["-std=c++17", "-fPIC", "-fno-rtti", "-shared", *lookup, *includes]


def compiler() -> list[str]:
    """The command, whose first word is a full path."""
    name, *options = _words(os.environ.get("CXX", "")) or ["c++"]
    # shutil.which is not worth its imports to a run that finds its dialect in the cache.
    places = [name] if os.sep in name else [os.path.join(folder, name) for folder in os.get_exec_path()]
    for path in places:
        if os.access(path, os.X_OK) and os.path.isfile(path):
            return [os.path.abspath(path), *options]
    raise HcloptError(f"this needs a C++ compiler, and '{name}' is not there", help="install one, or set CXX")


def _words(command: str) -> list[str]:
    if not command:
        return []

    import shlex

    try:
        return shlex.split(command)
    except ValueError as error:
        raise HcloptError(f"cannot read the variable CXX: {error}") from None
