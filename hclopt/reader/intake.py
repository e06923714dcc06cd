"""Undoes what editors, shells, terminals and web pages do to text."""

import re

from hclopt.reader import limits
from hclopt.reader.source import BYTECODE_MAGIC, is_onnx
from hclopt.support import files
from hclopt.support.diagnostics import HcloptError, Position

# The no-break space, and Unicode's other spaces that have a width.
_SPACE = rb"\xc2\xa0|\xe2\x80[\x80-\x8a\xaf]|\xe2\x81\x9f|\xe3\x80\x80"


def prepare(given: files.Input) -> files.Input:
    """The input as MLIR expects it. Raises if it is past the limits."""
    name, data = given.name, given.data
    if data.startswith(BYTECODE_MAGIC) or is_onnx(name, data):
        return given
    data = files.as_utf8(name, data)
    if data[:64].count(0) >= 8 and 0 in data[:2]:
        help = "if it is UTF-32, or UTF-16 without a byte-order mark, save it as UTF-8"
        raise HcloptError("this is neither MLIR text nor bytecode: it starts with zero bytes", Position(name), help)
    if b"\x1b" in data:
        data = _without_colours(data)
    if not data.isascii():
        # Each space becomes as many blanks as it had bytes, so that columns stay.
        spaces = b"(" + _SPACE + b")|" + limits.LITERAL
        data = re.sub(spaces, lambda match: b" " * len(match[0]) if match[1] else match[0], data)
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n") if b"\n" in data else data.replace(b"\r", b"\n")
    limits.check(name, data)
    return given if data == given.data else files.Input(name, data)


def _without_colours(data: bytes) -> bytes:
    """A program may hold colour codes in its strings to print them. Only one outside shows that they were pasted."""
    if not any(match[1] for match in re.finditer(rb"(\x1b\[)|" + limits.LITERAL, data)):
        return data

    import click

    return click.unstyle(data.decode("latin-1")).encode("latin-1")
