"""A user's pipeline or pass wins over hclopt's own of that name, and over a flag, so that no upgrade takes it away."""

import re
from collections.abc import Collection, Iterator

from hclopt.engine import installed, registry, upstream
from hclopt.engine.options import PassOptions
from hclopt.support.diagnostics import Diagnostic, note

_SYNTAX = ("any", "dynamic", "config", "load")


def objection(name: str) -> str | None:
    """Why a user cannot have this name."""
    if name in _SYNTAX:
        return f"'{name}' is already the word for a nest, or for finding your pipelines and passes"
    return f"'{name}' is already one of MLIR's passes or pipelines" if upstream.exists(name) else None


def is_loaded(name: str) -> bool:
    """Whether a name that hclopt uses too is that of a pass from a loaded file. MLIR's own have no such names."""
    return name in registry.USERS or (upstream.has_plugins() and upstream.exists(name))


def notes(passes: PassOptions, flags: Collection[str] = ()) -> Iterator[Diagnostic]:
    """One for each name in use that is the user's, and would otherwise be hclopt's."""
    own = {*passes.config.pipelines, *registry.USERS, *installed.names()}
    requests = [each for each in passes.requests if each.kind != "own"] if own or upstream.has_plugins() else []
    typed = {name: kind for kind, text in requests for name in _names_in(kind, text)}
    for name, kind in typed.items():
        is_flag = kind == "flag" and name in flags
        if (is_flag or registry.is_built_in(name)) and (name in own or is_loaded(name)):
            mine = f"pipeline from {passes.config.path}" if name in passes.config.pipelines else "pass"
            yield note(f"'{name}' is your own {mine}, which hides hclopt's {'flag' if is_flag else name}")


def _names_in(kind: str, text: str) -> list[str]:
    return [text.partition("=")[0]] if kind == "flag" else re.findall(r"(?:^|[,(])\s*([\w-]+)", text)
