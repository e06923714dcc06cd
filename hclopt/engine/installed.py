"""The names of the passes that installed packages offer. Nothing here imports MLIR."""

import contextlib
import functools
import os
import sys

GROUP = "hclopt.passes"


def names() -> list[str]:
    """Every run asks, and importlib.metadata takes longer than a small one, so it is spared where none can be found."""
    if not any(map(_may_offer, sys.path)):
        return []

    import importlib.metadata

    return sorted(importlib.metadata.entry_points(group=GROUP).names)


def _may_offer(folder: str) -> bool:
    try:
        return _mentions_group(os.path.abspath(folder), os.stat(folder or ".").st_mtime_ns)
    except OSError:
        return False


@functools.cache
def _mentions_group(folder: str, _version: int) -> bool:
    for package in (name for name in os.listdir(folder) if name.endswith("-info")):
        with contextlib.suppress(OSError), open(os.path.join(folder, package, "entry_points.txt"), "rb") as file:
            if GROUP.encode() in file.read():
                return True
    return False
