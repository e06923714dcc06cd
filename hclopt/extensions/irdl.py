"""`--irdl-file`: dialects that are described in MLIR's own `irdl`."""

from mlir.dialects import irdl

from hclopt.ir import ops
from hclopt.ir.context import error_at, native_errors
from hclopt.native.bindings import ir
from hclopt.reader.rehearsal import Crash, rehearse
from hclopt.support import files
from hclopt.support.diagnostics import HcloptError, Position


def load(path: str) -> None:
    """Into the current context."""
    files.read(path)  # For the message, if it cannot be read.
    with native_errors(f"cannot load the dialects of {path}"):
        module = ir.Module.parseFile(path)
    for op in ops.walk(module.operation, ("irdl.c_pred",)):
        help = "write irdl.any in its place, or give the dialect's .td file to --load, which compiles C++"
        raise error_at(op, "IRDL cannot load a constraint that is written in C++", help)
    try:
        rehearse(lambda: _register(module, path))
    except Crash as crash:
        raise HcloptError(f"MLIR cannot load these dialects: {crash}", Position(path)) from None
    _register(module, path)


def _register(module: ir.Module, path: str) -> None:
    with native_errors(f"cannot load the dialects of {path}"):
        try:
            irdl.load_dialects(module)
        except RuntimeError as error:
            raise ValueError from error
