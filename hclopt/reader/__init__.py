"""Text or bytecode to verified IR. The native parser goes first, so valid modern input meets no Python at all."""

import re
from collections.abc import Callable

from hclopt.native.bindings import ir
from hclopt.reader import native
from hclopt.reader.source import Source
from hclopt.support.diagnostics import HcloptError, Report

__all__ = ["Source", "read"]

# Even when these parse, as unregistered ops or as plain loads and stores, they would not be understood.
_MARKS = (b"hcl", b"allo.", b"allo\0", b"std.", b"stream:", b"extra_itypes", b"extra_otypes", b"Verification failed")
_NEEDS_TRANSLATING = rb"(?<![\w%@.])(hcl[.\0]|allo[.\0]|std\.|stream:\d|extra_[io]types|Verification failed)"


def read(source: Source, report: Report, mend: Callable[[ir.Operation], bool] | None = None) -> ir.Module:
    """Notes in `source` how the text was translated. `mend` gets invalid IR; without it, MLIR's error stands."""
    failure = None
    # Bytecode has no separators between its strings.
    marked = any(mark in source.data for mark in _MARKS) and (
        source.is_bytecode or re.search(_NEEDS_TRANSLATING, source.data)
    )
    if not marked:
        try:
            return native.parse(source)
        except HcloptError as error:
            if source.is_bytecode or source.is_verbatim:
                raise
            failure = error

    from hclopt.reader.translated import Reading

    return Reading(source, report, mend).read(failure)
