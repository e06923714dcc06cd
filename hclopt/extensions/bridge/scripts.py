"""Lets `transform.apply_registered_pass` run a pass or a pipeline that is written in Python: hclopt's or a user's."""

import ctypes
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from hclopt.engine import pipeline_text, resolve, tree, upstream
from hclopt.engine.config import Config
from hclopt.engine.executor import Executor
from hclopt.engine.options import PassRequest
from hclopt.extensions import bridge
from hclopt.ir import ops
from hclopt.ir.context import error_at, report_in_context
from hclopt.ir.inventory import Inventory
from hclopt.native import capsules
from hclopt.native.bindings import ir
from hclopt.support.diagnostics import Diagnostic, HcloptError

_APPLY = "transform.apply_registered_pass"
_IN_TEXT = re.compile(rb'(?:apply_registered_pass|pass_name =)\s*"([\w-]+)"')
# These add to the context when they start, which MLIR forbids while another pass is running.
_EXTENDING = ("convert-to-llvm", "one-shot-bufferize", "gpu-to-llvm", "convert-gpu-to-nvvm")


def offer_python_passes(root: ir.Operation, steps: Sequence[tree.Step]) -> None:
    """Those that the scripts name, which are in the input or in the libraries of a step."""
    names = {ops.string_attribute(op, "pass_name") for op in Inventory(root).all(_APPLY)} | set(_in_libraries(steps))
    if not (wanted := sorted(name for name in names if not upstream.exists(name) and resolve.exists(name))):
        return
    library = bridge.library(f"a Python pass in a transform script, as '{wanted[0]}' is")
    root.context.load_all_available_dialects()
    upstream.load_dialects_of(tree.NativePass(name, "") for name in _EXTENDING)
    for name in wanted:
        if name not in upstream.BRIDGED:
            upstream.BRIDGED.add(name)
            library.addPass(name.encode(), _run_for_script)


def _in_libraries(steps: Sequence[tree.Step]) -> Iterator[str]:
    for call in (call for call in tree.calls(steps) if call.name == "transform-preload-library"):
        for path in map(Path, pipeline_text.parse_options(call.options).get("transform-library-paths", "").split(",")):
            for file in filter(Path.is_file, path.glob("*.mlir") if path.is_dir() else [path]):
                yield from (name.decode() for name in _IN_TEXT.findall(file.read_bytes()))


def _run(name: bytes, options: bytes, address: int) -> bool:
    """No exception gets through MLIR."""
    try:
        op = ir.Operation._CAPICreate(capsules.of_operation(address))
        text = name.decode() + (f"{{{options.decode()}}}" if options else "")
        steps = resolve.Resolver(Config(), op.name).steps([PassRequest("pipeline", text)])
        if any(isinstance(step, tree.DynamicNest) and resolve.ROOT in step.dynamic.op for step in steps):
            raise error_at(op, f"'{name.decode()}' runs on {resolve.ROOT}, not on {op.name}")
        Executor(report_in_context).run(steps, op)
    except Exception as error:
        failures = error.diagnostics if isinstance(error, HcloptError) else [Diagnostic(f"internal error: {error!r}")]
        for diagnostic in failures:
            report_in_context(diagnostic)
        return False
    return True


_run_for_script = ctypes.CFUNCTYPE(ctypes.c_bool, ctypes.c_char_p, ctypes.c_char_p, ctypes.c_void_p)(_run)
