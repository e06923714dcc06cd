"""Adds the cause and the remedy to the parser's errors, where they are known."""

import re
import unicodedata

from hclopt.ir.foreign import CONVERTED_WITH_EXTRA, ELIDED_WEIGHTS_REMEDY, OLD_TOSA_REMEDY, dialect_remedy, how_to_load
from hclopt.native.installation import llvm_major
from hclopt.reader import limits
from hclopt.reader.source import BYTECODE_MAGIC, Source
from hclopt.support.diagnostics import Diagnostic

_UNKNOWN_DIALECT = re.compile(
    r"Dialect `(\w+)' not found"
    r"|dialect '(\w+)' is unknown"
    r"|[`'\"!#](\w+)[^ ]* (?:type|attribute) created with unregistered dialect"
)
_UNREGISTERED_OP = "operation being parsed with an unregistered dialect"
# The producer's name follows the magic number and the format version.
_PRODUCER = re.compile(re.escape(BYTECODE_MAGIC) + rb".MLIR((\d+)\.[\w.]*)", re.DOTALL)


def explain(diagnostic: Diagnostic, source: Source) -> Diagnostic:
    position = source.locate(diagnostic).position
    line = (position and source.line_at(position)) or b""
    if dialect := _unknown_dialect(diagnostic, line):
        # Upstream's text goes on to list every registered dialect and to advise on C++.
        message = re.split(r"\. If this is intended", diagnostic.message)[0].strip()
        return diagnostic._replace(message=message, notes=(), help=unknown_dialect_remedy(dialect, source))
    if producer := newer_producer(source):
        return diagnostic._replace(
            help=f"this bytecode is from a newer LLVM ({producer}) than hclopt's ({llvm_major()}); "
            f"{CONVERTED_WITH_EXTRA}, or have the tool that wrote it print text instead",
        )
    if source.is_bytecode:
        return diagnostic._replace(help="the bytecode is damaged or from another LLVM; try the same IR as text")
    if b"\x1b" in line:
        return diagnostic._replace(help="this line has a terminal's control codes; save the IR without colour")
    if position and (stray := _stray_character(line, position.column)):
        return diagnostic._replace(help=stray)
    if re.search(rb'opaque<"(_|elided_large_const)"', line):
        return diagnostic._replace(help=f"the weights were elided; {ELIDED_WEIGHTS_REMEDY}")
    if "'tosa." in diagnostic.message and re.search(
        "operands|requires attribute|is unknown|unregistered", diagnostic.message
    ):
        return diagnostic._replace(help=OLD_TOSA_REMEDY)
    return diagnostic


def unknown_dialect_remedy(dialect: str, source: Source) -> str:
    custom_op = rb"(?:^|[=\s{])(%s\.\w)|" % re.escape(dialect.encode()) + limits.LITERAL
    has_custom_syntax = not source.is_bytecode and any(match[1] for match in re.finditer(custom_op, source.code))
    would_do = not (source.allows_unregistered or source.is_for_lowering or has_custom_syntax)
    otherwise = "; or --allow-unregistered-dialect accepts it without knowing it" if would_do else ""
    return dialect_remedy(dialect) or how_to_load(dialect) + otherwise


def newer_producer(source: Source) -> str | None:
    """The version that wrote this bytecode, if it is later than ours."""
    producer = _PRODUCER.match(source.data)
    return producer[1].decode() if producer and int(producer[2]) > llvm_major() else None


def _stray_character(line: bytes, column: int) -> str | None:
    """Word processors and web pages put in characters that look like ASCII, or like nothing."""
    rest = line[max(column - 1, 0) :].lstrip()
    if not rest or rest[0] < 0x80:
        return None
    character = rest[:4].decode(errors="replace")[0]
    if character == "\N{REPLACEMENT CHARACTER}":
        return f"the byte {rest[0]:#x} is neither ASCII nor UTF-8; save the file as UTF-8"
    name = unicodedata.name(character, "unnamed").lower()
    return f"this is U+{ord(character):04X} ({name}); outside strings and comments, MLIR is ASCII"


def _unknown_dialect(diagnostic: Diagnostic, line: bytes) -> str | None:
    if match := _UNKNOWN_DIALECT.search(diagnostic.message):
        return next(filter(None, match.groups()))
    if _UNREGISTERED_OP in diagnostic.message and (name := re.search(rb'"(\w+)\.[^"]*"\s*\(', line)):
        return name[1].decode()
    return None
