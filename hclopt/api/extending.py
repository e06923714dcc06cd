"""Loading dialects, patterns and plugins into the caller's process."""

import os
from collections.abc import Iterable

from hclopt.api.module import one_at_a_time
from hclopt.engine.options import Extensions
from hclopt.extensions import loading
from hclopt.support.diagnostics import Diagnostic


def extend(
    *paths: str | os.PathLike[str], include_dirs: Iterable[str | os.PathLike[str]] = ()
) -> tuple[Diagnostic, ...]:
    """Does for the rest of this process what `--load` and `-I` do. Returns the notes on what a dialect lacks."""
    folders = [include_dirs] if isinstance(include_dirs, str | os.PathLike) else include_dirs
    wanted = Extensions(tuple(map(os.fsdecode, paths)), include_folders=tuple(map(os.fsdecode, folders)))
    with one_at_a_time:
        return tuple(loading.load(wanted))
