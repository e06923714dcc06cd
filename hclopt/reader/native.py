"""MLIR's own parser."""

import contextlib
import re

from hclopt.ir.context import native_errors
from hclopt.native.bindings import ir
from hclopt.reader.source import Source
from hclopt.support.diagnostics import HcloptError

_WITHOUT_DOT = rb'"([a-z_0-9]+)"\s*\('


def parse(source: Source) -> ir.Module:
    """Parses the source as it now stands, translated or not."""
    refuse_dialects_as_ops(source)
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


def refuse_dialects_as_ops(source: Source) -> None:
    """The parser aborts at a generic op that has a dialect's name and nothing more, such as "tensor"()."""
    context = ir.Context.current
    if context.allow_unregistered_dialects or source.is_bytecode:
        return
    data = source.maps[-1].after.encode("latin-1") if source.maps else source.data
    for found in re.finditer(_WITHOUT_DOT, data):
        before = data[data.rfind(b"\n", 0, found.start()) + 1 : found.start()]
        # After a keyword it is some op's own syntax.
        if b"//" not in before and before.rstrip()[-1:] in (b"", b"=", b"{", b":", b")", b">"):
            with contextlib.suppress(ValueError):
                context.get_dialect_descriptor(name := found[1].decode())
                raise HcloptError(f"'{name}' is a dialect, not an op", source.position(found.start()))
