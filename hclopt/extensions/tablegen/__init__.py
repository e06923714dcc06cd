"""`--load Dialect.td`. This file finds a dialect in the cache and loads it; the others are needed only to build one."""

import ctypes
import os
from collections.abc import Sequence
from typing import NamedTuple

from hclopt.extensions import cache
from hclopt.extensions.sources import Sources
from hclopt.native import plugins
from hclopt.support.diagnostics import Diagnostic, HcloptError, Position

LIBRARY = "dialects.so"
NOTES = "notes.txt"
"""One to a line, after the number of the line in the joined text that it is about."""
OP_CLASSES = "python"

SUFFIXES = (".td", ".h", ".cpp")

_loaded: set[str] = set()


class Inputs(NamedTuple):
    """By their suffixes."""

    tables: Sources
    declarations: Sources
    bodies: Sources


def load(paths: Sequence[str], include_folders: Sequence[str]) -> list[Diagnostic]:
    """Returns notes on what is missing."""
    inputs = Inputs(
        *(Sources([path for path in paths if path.lower().endswith(each)], include_folders) for each in SUFFIXES)
    )
    if not (sources := inputs.tables).first:
        help = "give --load the .td file too, or compile a plugin with the flags of hclopt --plugin-flags"
        raise HcloptError("C++ can be loaded only to complete a dialect from TableGen", Position(paths[0]), help)

    def build(folder: str) -> None:
        from hclopt.extensions.tablegen import building

        building.build(inputs, folder)

    entry = cache.entry([*(each.text for each in inputs), *cache.compiler_stamps()], build)
    if entry not in _loaded:
        _register(entry, sources.first)
        _loaded.add(entry)
    with open(os.path.join(entry, NOTES), encoding="utf-8", errors="replace") as file:
        notes = [line.rstrip("\n").split(" ", 1) for line in file]
    return [sources.diagnostic(text, int(line), severity="note")._replace(source_line=None) for line, text in notes]


def _register(entry: str, name: str) -> None:
    import mlir.dialects

    op_classes = os.path.join(entry, OP_CLASSES)
    plugins.refuse_taken([each.removesuffix(".py") for each in os.listdir(op_classes) if each.endswith(".py")], name)
    plugins.register(plugins.open_library(os.path.join(entry, LIBRARY), ctypes.RTLD_LOCAL), name, "dialect")
    mlir.dialects.__path__ = [*mlir.dialects.__path__, op_classes]
