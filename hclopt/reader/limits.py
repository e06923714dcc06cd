"""Refuses text that would exhaust the stack or the memory, before MLIR sees it."""

import itertools
import re

from hclopt.reader.lines import Lines
from hclopt.reader.source import without_weights
from hclopt.support import files
from hclopt.support.diagnostics import HcloptError, Position

MOST_DEPTH = 10_000

LITERAL = rb'"[^"\n]*(?<!\\)"|"[^"\\\n]*(?:\\.[^"\\\n]*)*"?|//[^\n\r]*'
"""A string, closed or not, or a comment."""
_NOT_BRACKETS = rb"->|[<>]="
_OPENERS, _CLOSERS = b"([{<", b")]}>"
_ALIAS = rb"[#!][\w$]+(?![\w$.<])"
# The printer spells these out wherever they are used. Locations and debug information keep their aliases.
_SPELT_OUT = rb"(?m)^[ \t]*([#!][\w$]+)[ \t]*=[ \t]*((?:[\[{(#!](?!llvm\.di_)|tuple).*)"


def check(name: str, data: bytes) -> None:
    """Searches the text without its weights, and then, for a fault's exact place, the whole."""
    try:
        _check(name, without_weights(data))
    except HcloptError:
        _check(name, data)


def _check(name: str, data: bytes) -> None:
    if len(data) > MOST_DEPTH:
        _check_nesting(name, data)
    if data.count(b"\n#") + data.count(b"\n!") > 8:
        _check_aliases(name, data)


def _check_nesting(name: str, data: bytes) -> None:
    """The checks are passes over the bytes that take next to no time. Only a refusal looks for its place."""
    code = re.sub(LITERAL, b"", data) if b'"' in data or b"//" in data else data
    code = code.replace(b"->", b"").replace(b">=", b"").replace(b"<=", b"")
    _check_brackets(name, data, code)
    _check_operators(name, data, code)


def _check_operators(name: str, data: bytes, code: bytes) -> None:
    """An affine expression nests by its operators alone."""
    marks = code.replace(b"div", b"*").replace(b"mod ", b"*")
    if b"*" * (MOST_DEPTH + 1) not in marks.translate(bytes.maketrans(b"+-", b"**"), _all_but(b"+-*,=:")):
        return
    length = 0
    for match in re.finditer(LITERAL + b"|" + _NOT_BRACKETS + rb"|([-+*]|div|mod )|([,=:])", data):
        length = 0 if match[2] else length + bool(match[1])
        if length > MOST_DEPTH:
            message = f"this expression has more operators than the limit of {MOST_DEPTH}"
            raise HcloptError(message, _position(name, data, match.start()))


def _all_but(kept: bytes) -> bytes:
    return bytes(set(range(256)) - set(kept))


def _check_brackets(name: str, data: bytes, code: bytes) -> None:
    steps = code.translate(
        bytes.maketrans(_OPENERS + _CLOSERS, b"\x01" * 4 + b"\xff" * 4), _all_but(_OPENERS + _CLOSERS)
    )
    if max(itertools.accumulate(memoryview(steps).cast("b")), default=0) <= MOST_DEPTH:
        return
    depth = 0
    for match in re.finditer(LITERAL + b"|" + _NOT_BRACKETS + rb"|([(\[{<])|([)\]}>])", data):
        depth += bool(match[1]) - bool(match[2])
        if depth > MOST_DEPTH:
            raise HcloptError(
                f"this is nested deeper than the limit of {MOST_DEPTH}", _position(name, data, match.start())
            )


def _check_aliases(name: str, data: bytes) -> None:
    """Each of a few lines can double what the one before stands for."""
    sizes: dict[bytes, int] = {}
    for match in re.finditer(_SPELT_OUT, data):
        sizes[match[1]] = len(match[2]) + sum(sizes.get(used, 0) for used in re.findall(_ALIAS, match[2]))
        if sizes[match[1]] > files.MOST_BYTES:
            message = f"written out, this alias is larger than the limit of {files.MOST_BYTES >> 30} GiB"
            raise HcloptError(message, _position(name, data, match.start(1)))


def _position(name: str, data: bytes, offset: int) -> Position:
    return Position(name, *Lines(data).line_and_column(offset))
