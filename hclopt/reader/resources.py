"""A file's `external_resources`, such as a reproducer's pipeline. The bindings drop them, so we carry them."""

import itertools
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from hclopt.ir.context import native_errors, new_context
from hclopt.native.bindings import ir
from hclopt.reader.source import BYTECODE_MAGIC

if TYPE_CHECKING:
    from hclopt.syntax.text import Cursor

Resources = dict[str, dict[str, str]]
"""For each group, its entries as they are written."""

REPRODUCER = "mlir_reproducer"
DROPPED_WARNING = "ignoring unknown external resources"


def read(data: bytes) -> Resources:
    if data.startswith(BYTECODE_MAGIC):
        return _read_bytecode(data)
    resources: Resources = {}
    if b"{-#" not in data or b"external_resources" not in data:
        return resources

    from hclopt.syntax import text as syntax

    text, entry_value = data.decode("latin-1"), re.compile(rf"{syntax.STRING}|true|false")
    # Comments and strings end with their line, so the line of the first candidate is a safe place to start.
    tokens = re.compile(rf"{syntax.STRING}|{syntax.COMMENT}|(\{{-#)|\b(external_resources)\s*:")
    sections = itertools.dropwhile(
        lambda each: not each[1], tokens.finditer(text, text.rfind("\n", 0, text.find("{-#")) + 1)
    )
    for section in (each for each in sections if each[2]):
        cursor = syntax.Cursor(text, section.end())
        try:
            for group in _entries(cursor):
                for key in _entries(cursor):
                    if value := cursor.match(entry_value):
                        resources.setdefault(group, {})[key] = value[0]
        except syntax.TextError:
            break  # The native parser reports it.
    return resources


def _read_bytecode(data: bytes) -> Resources:
    from hclopt.reader import bytecode_resources

    return {
        _key(group): {
            _key(key): str(value).lower() if isinstance(value, bool) else _literal(value)
            for key, value in entries.items()
        }
        for group, entries in bytecode_resources.read(data).items()
    }


def _key(name: bytes) -> str:
    return name.decode() if re.fullmatch(rb"[A-Za-z_][\w$.]*", name) else _literal(name)


def _literal(string: str | bytes) -> str:
    return str(ir.StringAttr.get(string, new_context()))


def _unquoted(literal: str) -> bytes:
    if not literal.startswith('"'):
        return literal.encode("latin-1")
    with new_context(), native_errors("an external resource is not a valid string"):
        return bytes(ir.Attribute.parse(literal.encode("latin-1").decode(errors="replace")).value_bytes)


def _entries(cursor: "Cursor") -> Iterator[str]:
    cursor.expect("{")
    while not cursor.accept("}"):
        name = cursor.string() if cursor.sees('"') else cursor.word()
        cursor.expect(":")
        yield name
        cursor.accept(",")


def attach(printed: bytes, resources: Resources) -> bytes:
    """Adds them to IR as MLIR's printer would have."""
    if not resources:
        return printed
    groups = [
        f"    {group}: {{\n" + ",\n".join(f"      {key}: {value}" for key, value in entries.items()) + "\n    }"
        for group, entries in resources.items()
    ]
    section = ("  external_resources: {\n" + ",\n".join(groups) + "\n  }\n#-}\n").encode("latin-1")
    if not printed.endswith(b"\n#-}\n"):
        return printed + b"\n{-#\n" + section
    earlier = printed.removesuffix(b"\n#-}\n")
    return earlier + (b"" if earlier.endswith(b"{-#\n") else b",\n") + section


def attach_to_bytecode(bytecode: bytes, resources: Resources) -> bytes:
    if not resources:
        return bytecode

    from hclopt.reader import bytecode_resources

    groups: bytecode_resources.Groups = {
        _unquoted(group): {
            _unquoted(key): _unquoted(value) if value.startswith('"') else value == "true"
            for key, value in entries.items()
        }
        for group, entries in resources.items()
    }
    return bytecode_resources.attach(bytecode, groups)


def without_longer(resources: Resources, limit: int | None) -> Resources:
    kept = {
        group: {key: value for key, value in entries.items() if limit is None or len(value) <= limit}
        for group, entries in resources.items()
    }
    return {group: entries for group, entries in kept.items() if entries}


def pipeline_of(resources: Resources) -> str | None:
    literal = resources.get(REPRODUCER, {}).get("pipeline", "")
    return _unquoted(literal).decode(errors="replace") if literal.startswith('"') else None


def reproducer(printed: bytes, pipeline: str) -> bytes:
    """IR that `--run-reproducer` runs this pipeline on, in upstream's format."""
    literal = _literal(pipeline)
    return attach(printed, {REPRODUCER: {"pipeline": literal, "disable_threading": "true", "verify_each": "true"}})
