"""Reads text that MLIR has rejected, in case its faults are of the kinds that can be explained or repaired."""

from hclopt.native.bindings import ir
from hclopt.reader.dumps import generic_form, names, strays, unverified
from hclopt.reader.source import Source
from hclopt.syntax.text import TextError


def read(source: Source) -> ir.Module | None:
    """Invalid IR, or None if the text cannot be read even so. Malformed ops may crash this, so rehearse it."""
    try:
        try:
            dump = generic_form.parse(source.current_text)
        except TextError:
            return strays.read(source)
        return unverified.build(dump, source.current_text)
    except names.Undeclared:
        return None
