"""`--load Dialect.td`. This file finds a dialect in the cache and loads it; the others are needed only to build one."""

import ctypes
import os
from collections.abc import Sequence

from hclopt.extensions import cache, toolchain
from hclopt.extensions.sources import Sources
from hclopt.native import plugins
from hclopt.support.diagnostics import Diagnostic

LIBRARY = "dialects.so"
NOTES = "notes.txt"
"""One to a line, after the number of the line in the joined text that it is about."""
OP_CLASSES = "python"

_loaded: set[str] = set()


def load(paths: Sequence[str], include_folders: Sequence[str]) -> list[Diagnostic]:
    """Returns notes on what is missing."""
    sources, compiler = Sources(paths, include_folders), toolchain.compiler()

    def build(folder: str) -> None:
        from hclopt.extensions.tablegen import building

        building.build(sources, folder)

    entry = cache.entry([sources.text, repr(compiler).encode(), cache.stamp(compiler[0])], build)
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
