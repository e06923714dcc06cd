"""The forms of `--emit`, one to a file. This table imports no MLIR, so that `--help` can show it."""

import os
from typing import NamedTuple

from hclopt.native.print_flags import PrintFlags


class Form(NamedTuple):
    target: str
    """The module in this package, and its subclass of `Target`."""
    suffix: str
    is_binary: bool = False
    is_compiled: bool = False
    """Whether it comes from LLVM, and so heeds `-O` and `--target-cpu`."""
    is_hardware: bool = False
    """Whether it describes the design below one top function, which `--entry` names."""


FORMS = {
    "mlir": Form("mlir:Text", ".mlir"),
    "bytecode": Form("mlir:Bytecode", ".mlirbc", is_binary=True),
    "llvm": Form("compiled:LlvmIr", ".ll", is_compiled=True),
    "obj": Form("compiled:ObjectFile", ".o", is_binary=True, is_compiled=True),
    "shared": Form("compiled:SharedLibrary", ".so", is_binary=True, is_compiled=True),
    "hls": Form("hls.target:Hls", ".cpp", is_hardware=True),
    "estimate": Form("estimates.target:Estimate", ".txt", is_hardware=True),
    "dot": Form("dot:Dot", ".dot"),
    "ptx": Form("ptx:Ptx", ".ptx"),
}


class EmitOptions(NamedTuple):
    emit: str = "mlir"
    output: str = "-"
    header: bool = False
    bytecode_version: int | None = None
    elides_resources: bool = False
    hls_project: str | None = None
    part: str | None = None
    clock: float | None = None
    printing: PrintFlags = PrintFlags()
    diagnostics: str = "text"
    """An estimate is JSON if the messages are."""

    @property
    def form(self) -> Form:
        return FORMS[self.emit]

    @property
    def period(self) -> float:
        """The clock's, in nanoseconds."""
        return self.clock or 3.33

    @property
    def header_path(self) -> str:
        return f"{os.path.splitext(self.output)[0]}.h"
