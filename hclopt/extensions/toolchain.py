"""The C++ compiler, and the headers and tools of the MLIR that the bindings were built from."""

import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Sequence

from hclopt.native import installation
from hclopt.support import libc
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
    try:
        name, *options = shlex.split(os.environ.get("CXX", "")) or ["c++"]
    except ValueError as error:
        raise HcloptError(f"cannot read the variable CXX: {error}") from None
    if (path := shutil.which(name)) is None:
        raise HcloptError(f"this needs a C++ compiler, and '{name}' is not there", help="install one, or set CXX")
    return [os.path.abspath(path), *options]


def run(command: Sequence[str], folder: str) -> subprocess.CompletedProcess[str]:
    """Messages are in English, since they are taken apart."""
    try:
        return subprocess.run(
            command,
            cwd=folder,
            env={**os.environ, "LC_ALL": "C"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="surrogateescape",
            preexec_fn=libc.die_with_parent,
            check=False,
        )
    except OSError as error:
        raise HcloptError(f"cannot run {command[0]}: {error.strerror}") from None
