"""Imports the bindings."""

from hclopt.native.installation import REMEDY, llvm_major, too_old_for
from hclopt.support.diagnostics import HcloptError

__all__ = ["IS_OLDER", "PLUGINS", "PassManager", "ir", "skip_op_classes", "use_op_classes"]

try:
    from mlir import ir
    from mlir.passmanager import PassManager
except ImportError as error:
    raise HcloptError(f"cannot load MLIR's Python bindings: {error}", help=REMEDY) from None

PLUGINS: list[str] = []
"""The paths of the plugins in this process, none of which can be unloaded."""

IS_OLDER = not hasattr(ir.Location, "is_a_file")
if IS_OLDER:
    if llvm_major() < 19:
        raise too_old_for("hclopt")

    from hclopt.native import older_bindings

    older_bindings.fill_gaps(ir, PassManager)


def skip_op_classes() -> None:
    """Stops the bindings from importing a dialect's generated classes at the first sight of one of its ops."""
    if settings := getattr(ir, "_globals", None):
        settings.dialect_search_modules = []


def use_op_classes() -> None:
    """Undoes `skip_op_classes`, for users' passes."""
    if settings := getattr(ir, "_globals", None):
        settings.dialect_search_modules = list(dict.fromkeys([*settings.dialect_search_modules, "mlir.dialects"]))
