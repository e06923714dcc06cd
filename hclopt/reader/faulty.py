"""Reads text that MLIR has rejected, in case its faults are of the kinds that can be explained."""

import re

from hclopt.native.bindings import ir
from hclopt.reader import generic_form, names, strays, unverified
from hclopt.reader.source import Source
from hclopt.support.diagnostics import Diagnostic, HcloptError
from hclopt.syntax import text as syntax
from hclopt.syntax.text import TextError

_ALIASES = re.compile(rf"{syntax.STRING}|{syntax.COMMENT}|(?<![\w%$])([#!][A-Za-z_][\w$]*)(?![\w$.<\"])(\s*=(?!=))?")
_LOST_VALUES = re.compile(rf"{syntax.STRING}|{syntax.COMMENT}|(<<(?:UNKNOWN SSA VALUE|NULL VALUE|NULL TYPE)>>)")


def check_nothing_was_lost(source: Source) -> None:
    """Raises for what a dump can lack, which no repair can bring back."""
    text = source.current_text
    errors = [
        Diagnostic(
            f"MLIR printed {found[1]}: the value is defined outside the op that was printed, or was erased",
            source.position(found.start()),
            help="print the whole module; if this remains, the front end uses the result of an op that is in no block",
        )
        for found in (_LOST_VALUES.finditer(text) if "<<" in text else ())
        if found[1]
    ]
    mentions = [found for found in _ALIASES.finditer(text) if found[1]]
    defined = {found[1] for found in mentions if found[2]}
    missing = {found[1]: found.start() for found in reversed(mentions) if found[1] not in defined}
    if missing:
        errors.append(
            Diagnostic(
                f"undefined symbol alias: the input never defines {', '.join(sorted(missing))}",
                source.position(min(missing.values())),
                help="MLIR prints lines such as `#map = affine_map<...>` above the module; paste those too",
            )
        )
    if errors:
        raise HcloptError(errors)


def read(source: Source) -> ir.Module | None:
    """Invalid IR, or None if the text cannot be read even so."""
    try:
        try:
            dump = generic_form.parse(source.current_text)
        except TextError:
            return strays.read(source)
        return unverified.build(dump, source.current_text)
    except names.Undeclared:
        return None
