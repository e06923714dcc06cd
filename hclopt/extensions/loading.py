"""Loads what the command line or the caller names. Nothing else ever loads code."""

import re
from collections.abc import Collection

from hclopt.engine import upstream
from hclopt.engine.options import Extensions
from hclopt.native import plugins
from hclopt.support.diagnostics import Diagnostic, HcloptError, Position, note
from hclopt.support.forks import Fork

_MOST_QUOTED = 3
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
    if tables := [path for path in wanted.load if path.lower().endswith((".td", ".h", ".cpp"))]:
        from hclopt.extensions import tablegen

        notes = tablegen.load(tables, wanted.include_folders)
    for path in wanted.load:
        if path.lower().endswith(".pdll"):
            from hclopt.extensions import pdll

            pdll.load(path, wanted.include_folders)
        elif path not in (*libraries, *tables):
            from hclopt.engine import python_passes

            python_passes.load_file(path)
    return notes


def _load_plugin(path: str, kinds: Collection[str]) -> None:
    """A library runs code of its own as it loads, and cannot be unloaded, so a copy of this process goes first."""

    def rehearse() -> bytes:
        try:
            plugins.load(path, kinds)
        except HcloptError as error:
            import pickle

            return pickle.dumps(error.diagnostics)
        return b""

    refusal, noise = Fork(rehearse).wait()
    if refusal is None:
        raise _crashed(path, noise.decode(errors="replace").strip())
    if refusal:
        import pickle

        raise HcloptError(pickle.loads(refusal))
    plugins.load(path, kinds)
    upstream.forget()


def _crashed(path: str, said: str) -> HcloptError:
    help = "it may be damaged, for another LLVM, or linked with a copy of LLVM; see hclopt --plugin-flags"
    if re.search("different (dialects|pass)|creates a different pass|registered (multiple times|pipeline)", said):
        help = "a name that it registers is taken, by MLIR or by another plugin"
    notes = tuple(note(f"it said: {line}") for line in said.splitlines()[:_MOST_QUOTED])
    message = "this plugin cannot be loaded: it would end the process"
    return HcloptError([Diagnostic(message, Position(path), notes=notes, help=help)])
