"""Text or bytecode to verified IR. The native parser goes first, so valid modern input meets no Python at all."""

import re
from collections.abc import Callable

from hclopt.native.bindings import PLUGINS, ir
from hclopt.reader import native
from hclopt.reader.source import Source
from hclopt.support.diagnostics import HcloptError, Report

__all__ = ["Source", "read"]

# Signs of input that MLIR might accept and misread: as unregistered ops, as plain loads and stores, or with an
# attribute dropped. They only rule out; the translator decides. Each pattern is tried where its plain text occurs.
_SIGNS = {
    b"hcl": rb"hcl(?<![\w%@.]hcl)[.<]",
    b"allo.": rb"allo(?<![\w%@.]allo)\.",
    b"!allo<": rb"!allo<",
    b"std.": rb'"std\.',
    b"stream:": rb'"stream:\d',
    b"extra_": rb"extra_[io]types",
    b"tosa.": rb'mode"?\s*=\s*(?:"|#(?!tosa\.))',
    b"Verification failed": rb"// Verification failed",
}
_SIGNS_IN_BYTECODE = (b"hcl", b"allo.", b"allo\0", b"stream:")


def read(source: Source, report: Report, mend: Callable[[ir.Operation], bool] | None = None) -> ir.Module:
    """Notes in `source` how the text was translated. `mend` gets invalid IR; without it, MLIR's error stands."""
    if PLUGINS:
        from hclopt.native import plugins

        if plugins.has_users_dialect("hcl", "allo", "std"):
            return native.parse(source)
    failure = None
    if not _may_be_misread(source):
        try:
            return native.parse(source)
        except HcloptError as error:
            if source.is_bytecode or source.is_verbatim:
                raise
            failure = error

    from hclopt.reader.reading import Reading

    return Reading(source, report, mend).read(failure)


def _may_be_misread(source: Source) -> bool:
    if source.is_bytecode:
        return any(sign in source.data for sign in _SIGNS_IN_BYTECODE)
    return any(text in source.code and re.search(pattern, source.code) for text, pattern in _SIGNS.items())
