"""Text or bytecode to verified IR."""

from hclopt.diagnostics import HcloptError
from hclopt.ir.bindings import ir
from hclopt.ir.context import native_errors
from hclopt.reader.remedies import explain
from hclopt.reader.source import Source

__all__ = ["Source", "read"]


def read(source: Source) -> ir.Module:
    try:
        with native_errors("the input is not valid MLIR"):
            # Only parseFile puts the file's name into locations.
            return ir.Module.parseFile(source.name) if source.can_reopen else ir.Module.parse(source.data)
    except HcloptError as error:
        raise HcloptError(explain(diagnostic, source) for diagnostic in error.diagnostics) from None
