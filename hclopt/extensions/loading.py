"""Loads what the command line or the caller names. Nothing else ever loads code."""

import re
from collections.abc import Collection

from hclopt.engine import upstream
from hclopt.engine.options import Extensions
from hclopt.native import plugins
from hclopt.support.diagnostics import Diagnostic, HcloptError, Position, note

_LIBRARY = re.compile(r".*\.(so(\.\d+)*|dylib)")


def load(wanted: Extensions) -> list[Diagnostic]:
    """Dialects come first, since the rest may use them. Returns notes."""
    libraries = [path for path in wanted.load if _LIBRARY.fullmatch(path)]
    for paths, kinds in (
        (wanted.dialect_plugins, ("dialect",)),
        (libraries, plugins.ENTRIES),
        (wanted.pass_plugins, ("pass",)),
    ):
        for path in paths:
            _load_plugin(path, kinds)
    notes: list[Diagnostic] = []
    if tables := [path for path in wanted.load if path.endswith((".td", ".h", ".cpp"))]:
        from hclopt.extensions import tablegen

        notes = tablegen.load(tables, wanted.include_folders)
    for path in wanted.load:
        if path.endswith(".pdll"):
            from hclopt.extensions import pdll

            pdll.load(path, wanted.include_folders)
        elif path not in (*libraries, *tables):
            from hclopt.engine import python_passes

            python_passes.load_file(path)
    return notes


def _load_plugin(path: str, kinds: Collection[str]) -> None:
    """A library runs code of its own as it loads, so a copy of this process goes first."""
    from hclopt.reader.rehearsal import Crash, rehearse

    try:
        rehearse(lambda: plugins.load(path, kinds))
    except Crash as crash:
        help = "it may be damaged, for another LLVM, or linked with a copy of LLVM; see hclopt --plugin-flags"
        if re.search("different (dialects|pass)|registered (multiple times|pipeline)", str(crash)):
            help = "a name that it registers is taken, by MLIR or by another plugin"
        said = (note(f"it said: {crash}"),) if str(crash) else ()
        message = "this plugin cannot be loaded: it would end the process"
        raise HcloptError([Diagnostic(message, Position(path), notes=said, help=help)]) from None
    plugins.load(path, kinds)
    upstream.forget()
