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


def notes(passes: PassOptions, flags: Collection[str] = ()) -> Iterator[Diagnostic]:
    """One for each name in use that is the user's, and would otherwise be hclopt's."""
    own = {*passes.config.pipelines, *registry.USERS, *installed.names()}
    typed = {name: kind for kind, text in passes.requests if own and kind != "own" for name in _names_in(kind, text)}
    for name, kind in typed.items():
        is_flag = kind == "flag" and name in flags
        if name in own and (is_flag or registry.is_built_in(name)):
            mine = f"pipeline from {passes.config.path}" if name in passes.config.pipelines else "pass"
            yield note(f"'{name}' is your own {mine}, which hides hclopt's {'flag' if is_flag else name}")


def _names_in(kind: str, text: str) -> list[str]:
    return [text.partition("=")[0]] if kind == "flag" else re.findall(r"(?:^|[,(])\s*([\w-]+)", text)
