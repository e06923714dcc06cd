"""MLIR's own parser."""

from hclopt.diagnostics import HcloptError
from hclopt.ir.bindings import ir
from hclopt.ir.context import native_errors
from hclopt.reader.source import Source


def parse(source: Source) -> ir.Module:
    """Parses the source as it now stands, translated or not."""
    try:
        with native_errors("the input is not valid MLIR"):
            if source.maps:
                return ir.Module.parse(source.maps[-1].after.encode("latin-1"))
            # Only parseFile puts the file's name into locations.
            return ir.Module.parseFile(source.name) if source.can_reopen else ir.Module.parse(source.data)
    except HcloptError as error:
        if source.is_verbatim:
            raise

        from hclopt.reader.remedies import explain

        raise HcloptError(explain(diagnostic, source) for diagnostic in error.diagnostics) from None
