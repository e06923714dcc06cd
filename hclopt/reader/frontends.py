"""Has the dialects of other front ends, and bytecode from a newer MLIR, converted by their makers' own tools."""

import os
import re
import shutil
import subprocess
import sys
from typing import NamedTuple

from hclopt.ir.inventory import count_ops
from hclopt.native.bindings import ir
from hclopt.reader import native, remedies
from hclopt.reader.source import Source
from hclopt.support.diagnostics import Diagnostic, HcloptError, Position, Report, note

_TM_TENSOR = "func.func(tm-tensor-bufferize,tm-tensor-to-loops)"
_ERROR = re.compile(r"<stdin>:(\d+):(\d+): error: (.*)")


class _Conversion(NamedTuple):
    what: str
    dialects: tuple[str, ...]
    tool: str
    passes: str


_CONVERSIONS = (
    _Conversion(
        "StableHLO",
        ("stablehlo", "chlo", "vhlo"),
        "iree-opt",
        # Sorts, scans and scatters become ops of IREE's own, which have loops only on buffers.
        "iree-stablehlo-input-transformation-pipeline,one-shot-bufferize{dialect-filter=iree_linalg_ext "
        "allow-unknown-ops copy-before-write unknown-type-conversion=identity-layout-map},"
        "func.func(iree-linalg-ext-to-loops)",
    ),
    _Conversion(
        "the torch dialect",
        ("torch",),
        "torch-mlir-opt",
        f"torchdynamo-export-to-torch-backend-pipeline,torch-backend-to-linalg-on-tensors-backend-pipeline,{_TM_TENSOR}",
    ),
    _Conversion("the tm_tensor dialect", ("tm_tensor",), "torch-mlir-opt", _TM_TENSOR),
)
_REPRINTING = _Conversion("bytecode from a newer MLIR", (), "torch-mlir-opt", "")


def converted(source: Source, report: Report) -> ir.Module | None:
    """None if the input needs no conversion."""
    conversion = next((each for each in _CONVERSIONS if _may_use(source, each.dialects)), None)
    if conversion is None and remedies.newer_producer(source):
        conversion = _REPRINTING
    if conversion is None:
        return None
    try:
        names = count_ops(native.parse(source).operation)
        if not any(name.partition(".")[0] in conversion.dialects for name in names):
            return None
    except HcloptError:
        pass
    folders = os.pathsep.join([os.path.dirname(sys.executable), os.environ.get("PATH", "")])
    if (tool := shutil.which(conversion.tool, path=folders)) is None:
        return None  # The parser's error names the extra.
    module = _run(tool, conversion, source)
    report(note(f"converted {conversion.what} with {conversion.tool}"))
    return module


def _may_use(source: Source, dialects: tuple[str, ...]) -> bool:
    """Where an op would stand, and not in a comment."""
    for dialect in (each.encode() for each in dialects):
        if source.is_bytecode and b"\0" + dialect + b"\0" in source.data:
            return True
        if dialect + b"." in source.code and re.search(
            rb'(?m)^[^/"\n]*"?(?<![\w@%.])' + dialect + rb"\.[a-z]", source.code
        ):
            return True
    return False


def _run(tool: str, conversion: _Conversion, source: Source) -> ir.Module:
    command = [tool, f"--pass-pipeline=builtin.module({conversion.passes})", "--mlir-print-debuginfo", "-"]
    done = subprocess.run(command, input=source.data, capture_output=True, check=False)
    failure = f"{conversion.tool} cannot convert {conversion.what} here"
    if done.returncode:
        said = done.stderr.decode(errors="replace")
        found = _ERROR.search(said)
        where = Position(source.name, int(found[1]), int(found[2])) if found else Position(source.name)
        raise HcloptError(f"{failure}: {found[3] if found else said.strip()[:500]}", where)
    try:
        # That name stands for the user's text.
        return native.parse_text(done.stdout.replace(b'loc("<stdin>":', b'loc("-":'))
    except HcloptError as error:
        reason = note(f"its output does not parse: {error.diagnostics[0].message}")
        raise HcloptError([Diagnostic(failure, Position(source.name), notes=(reason,))]) from None
