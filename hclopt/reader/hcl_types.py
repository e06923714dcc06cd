"""Reads the types of `hcl` and `allo`, and gives their stand-ins."""

import re

from hclopt.hcl import types
from hclopt.ir.context import native_errors
from hclopt.native.bindings import ir
from hclopt.reader.scanner import Scanner
from hclopt.support.diagnostics import HcloptError
from hclopt.syntax.text import TextError

_SIMPLE = {"OpHandle": "OpHandle", "StageHandle": "OpHandle", "LoopHandle": "LoopHandle", "Type": "Type"}
_FLAT_PARAMETERS = re.compile(r"<[\w, ]*>")
_MOST_BITS = 65_535


def read(scanner: Scanner, name: str, start: int) -> str:
    """Reads on from a name such as `!hcl.Fixed`."""
    flat = _FLAT_PARAMETERS.match(scanner.text, scanner.at)
    if not flat or name.partition(".")[2] in _SIMPLE:
        return _read(scanner, name, start)
    if (known := scanner.known_types.get(name + flat[0])) is None:
        return scanner.known_types.setdefault(name + flat[0], _read(scanner, name, start))
    scanner.at = flat.end()
    return known


def _read(scanner: Scanner, name: str, start: int) -> str:
    scanner.has_hcl = True
    dialect, _, kind = name[1:].partition(".")
    if not kind:
        # Any dialect's type may also be spelt as !hcl<Fixed<8, 4>>.
        scanner.expect("<")
        stand_in = _read(scanner, f"{name}.{scanner.word()}", start)
        scanner.expect(">")
        return stand_in
    if kind in _SIMPLE:
        return types.stand_in_text(types.Simple(dialect, _SIMPLE[kind]))
    if kind == "struct":
        return struct(scanner, dialect)
    if kind not in ("Fixed", "UFixed") and name != "!allo.stream":
        raise TextError(f"the {dialect} dialect has no type '{kind}'", start, "its types: Fixed, UFixed, struct, ...")
    scanner.expect("<")
    type_: types.HclType
    if kind == "stream":
        payload = _inner_type(scanner)
        scanner.expect(",")
        type_ = types.Stream(dialect, payload, _number(scanner, "the depth", 0, 2**63 - 1))
    else:
        width = _number(scanner, "the width", 1, _MOST_BITS)
        scanner.expect(",")
        type_ = types.Fixed(dialect, width, _number(scanner, "the fraction", 0, _MOST_BITS), kind == "Fixed")
    scanner.expect(">")
    return types.stand_in_text(type_)


def struct(scanner: Scanner, dialect: str) -> str:
    scanner.expect("<")
    fields = [_inner_type(scanner)]
    while scanner.accept(","):
        fields.append(_inner_type(scanner))
    scanner.expect(">")
    return types.stand_in_text(types.Struct(dialect, tuple(fields)))


def _number(scanner: Scanner, what: str, least: int, most: int) -> int:
    start = scanner.next_offset()
    number = scanner.integer()
    if not least <= number <= most:
        raise TextError(f"{what} must be from {least} to {most}", start)
    return number


def _inner_type(scanner: Scanner) -> str:
    """Reads a type and gives its canonical spelling, so that equal types get one stand-in."""
    start = scanner.next_offset()
    text = scanner.resolved(scanner.type())
    if text not in scanner.canonical_types:
        try:
            with native_errors("expected a type"):
                scanner.canonical_types[text] = str(ir.Type.parse(text.encode("latin-1").decode(errors="replace")))
        except HcloptError as error:
            raise TextError(str(error), start) from None
    return scanner.canonical_types[text]
