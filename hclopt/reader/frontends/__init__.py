"""Has the dialects of other front ends, and bytecode from a newer MLIR, converted by their makers' own tools."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Callable
from itertools import groupby
from typing import NamedTuple

from hclopt.ir import printing
from hclopt.ir.context import open_context, report_in_context
from hclopt.ir.inventory import count_ops
from hclopt.native.bindings import ir
from hclopt.native.print_flags import PrintFlags
from hclopt.reader import native, remedies
from hclopt.reader.frontends import attention, onnx, ranges, sorting, stablehlo, torch
from hclopt.reader.source import Source
from hclopt.support.diagnostics import Diagnostic, HcloptError, Position, Report, note

_ERROR = re.compile(r"<stdin>:(\d+):(\d+): error: (.*)")


class _Mend(NamedTuple):
    """Work on the IR between two runs of the tool. They cost time, so it is skipped unless the text has all signs."""

    apply: Callable[[ir.Operation], None]
    signs: tuple[bytes, ...]


class _Conversion(NamedTuple):
    what: str
    dialects: tuple[str, ...]
    tool: str
    steps: tuple[str | _Mend, ...]
    """The tool's passes, and ours."""
    finish: Callable[[ir.Operation], None] | None = None


_TM_TENSOR = (
    _Mend(attention.expand, (rb"attention",)),
    _Mend(sorting.expand, (rb"(?i)sort|top_?k|kthvalue|median",)),
    "func.func(tm-tensor-bufferize,tm-tensor-to-loops)",
)
_FROM_TORCH_BACKEND = (
    _Mend(torch.mark_unsigned, (rb"ui\d",)),
    _Mend(torch.flatten_before_views, (rb"\?",)),
    "torch-backend-to-linalg-on-tensors-backend-pipeline",
    *_TM_TENSOR,
)
_ONNX = _Conversion(
    "ONNX",
    ("torch",),
    "torch-mlir-opt",
    ("torch-onnx-to-torch-backend-pipeline", *_FROM_TORCH_BACKEND),
    onnx.check_indices,
)
_CONVERSIONS = (
    _Conversion(
        "StableHLO",
        ("stablehlo", "chlo", "vhlo"),
        "iree-opt",
        (
            _Mend(stablehlo.narrow_indices, (rb"ui\d|scatter", rb"ui\d|i64\s*>|i64_v")),
            _Mend(stablehlo.widen_factors, (rb"ui\d",)),
            _Mend(stablehlo.rank_by_signed_keys, (rb"top_k",)),
            "iree-stablehlo-input-transformation-pipeline",
            _Mend(stablehlo.keep_ties_in_order, (rb"top_k|sort",)),
            _Mend(sorting.expand, (rb"sort",)),
            # Scans, scatters and top-k become ops of IREE's own, which have loops only on buffers.
            "one-shot-bufferize{dialect-filter=iree_linalg_ext allow-unknown-ops copy-before-write "
            "unknown-type-conversion=identity-layout-map},func.func(iree-linalg-ext-to-loops)",
        ),
        ranges.keep_in_range,
    ),
    _Conversion(
        "the torch dialect",
        ("torch",),
        "torch-mlir-opt",
        ("torchdynamo-export-to-torch-backend-pipeline", *_FROM_TORCH_BACKEND),
    ),
    _Conversion("the tm_tensor dialect", ("tm_tensor",), "torch-mlir-opt", _TM_TENSOR),
)
_REPRINTING = _Conversion("bytecode from a newer MLIR", (), "torch-mlir-opt", ())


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
    if conversion.dialects == _ONNX.dialects and b"torch.onnx_meta." in source.code:
        conversion = _ONNX
    if (tool := _path_of(conversion.tool)) is None:
        return None  # The parser's error names the extra.
    module = _Tool(tool, conversion, source).converted()
    report(note(f"converted {conversion.what} with {conversion.tool}"))
    return module


def from_onnx(source: Source, report: Report) -> ir.Module:
    text, weights = onnx.imported(source)
    # No line of the importer's text is one of the user's.
    conversion = _ONNX._replace(steps=("strip-debuginfo", *_ONNX.steps))
    try:
        module = _Tool(_path_of(_ONNX.tool) or _ONNX.tool, conversion, Source(source.name, text)).converted()
    except HcloptError as error:
        raise HcloptError(each._replace(position=Position(source.name)) for each in error.diagnostics) from None
    onnx.put_weights_back(module.operation, weights)
    report(note(f"converted {_ONNX.what} with torch-mlir"))
    return module


def _path_of(tool: str) -> str | None:
    return shutil.which(tool, path=os.pathsep.join([os.path.dirname(sys.executable), os.environ.get("PATH", "")]))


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


class _Tool:
    def __init__(self, path: str, conversion: _Conversion, source: Source) -> None:
        self._path, self._conversion, self._source = path, conversion, source
        self._failure = f"{conversion.tool} cannot convert {conversion.what} here"

    def converted(self) -> ir.Module:
        source, data, passes = self._source, self._source.data, list[str]()
        needed = [
            step
            for step in self._conversion.steps
            if isinstance(step, str) or source.is_bytecode or all(re.search(sign, source.code) for sign in step.signs)
        ]
        for _, group in groupby(needed, type):
            steps = list(group)
            passes += [step for step in steps if isinstance(step, str)]
            if mends := [step for step in steps if isinstance(step, _Mend)]:
                data, passes = self._mended(self._run(data, passes, "--mlir-print-op-generic"), mends), []
        # That name stands for the user's text.
        module = self._parsed(self._run(data, passes).replace(b'loc("<stdin>":', b'loc("-":'))
        if self._conversion.finish:
            self._conversion.finish(module.operation)
        return module

    def _run(self, data: bytes, passes: list[str], *flags: str) -> bytes:
        command = [self._path, f"--pass-pipeline=builtin.module({','.join(passes)})", "--mlir-print-debuginfo", *flags]
        done = subprocess.run([*command, "-"], input=data, capture_output=True, check=False)
        if done.returncode:
            said, name = done.stderr.decode(errors="replace"), self._source.name
            match = _ERROR.search(said)
            where = Position(name, int(match[1]), int(match[2])) if match else Position(name)
            if lacking := onnx.lacking_op(said):
                raise HcloptError(f"torch-mlir cannot convert the ONNX op {lacking}, or not in this form", where)
            raise HcloptError(f"{self._failure}: {match[3] if match else said.strip()[:500]}", where)
        return done.stdout

    def _mended(self, generic: bytes, mends: list[_Mend]) -> bytes:
        """The ops that are still foreign are unregistered ones here."""
        with open_context(report_in_context, allow_unregistered=True):
            module = self._parsed(generic)
            for mend in mends:
                mend.apply(module.operation)
            return printing.text(module.operation, PrintFlags(op_generic=True, debuginfo=True))

    def _parsed(self, output: bytes) -> ir.Module:
        try:
            return native.parse_text(output)
        except HcloptError as error:
            reason = note(f"its output does not parse: {error.diagnostics[0].message}")
            raise HcloptError([Diagnostic(self._failure, Position(self._source.name), notes=(reason,))]) from None
