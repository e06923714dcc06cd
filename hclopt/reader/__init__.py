"""Text or bytecode to verified IR. The native parser goes first, so valid modern input meets no Python at all."""

import re

from hclopt.diagnostics import HcloptError, Report
from hclopt.ir.bindings import ir
from hclopt.reader import native
from hclopt.reader.source import Source

__all__ = ["Source", "read"]

# Even when these parse, as unregistered ops or as plain loads and stores, they would not be understood.
_MARKS = (b"hcl", b"allo.", b"allo\0", b"std.", b"stream:", b"extra_itypes", b"extra_otypes")
_NEEDS_TRANSLATING = re.compile(rb"(?<![\w%@.])(hcl[.\0]|allo[.\0]|std\.|stream:\d|extra_[io]types)")


def read(source: Source, report: Report) -> ir.Module:
    """Notes in `source` how the text was translated."""
    failure = None
    # Bytecode has no separators between its strings.
    if not (
        any(mark in source.data for mark in _MARKS) and (source.is_bytecode or _NEEDS_TRANSLATING.search(source.data))
    ):
        try:
            return native.parse(source)
        except HcloptError as error:
            if source.is_bytecode:
                raise
            failure = error

    from hclopt.reader import translated

    return translated.read(source, report, failure)
