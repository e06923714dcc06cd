"""Lets a named pipeline serve nested modules with upstream passes that see only the top one."""

from collections.abc import Iterator

from hclopt.ir.inventory import Inventory


def in_each_module(found: Inventory, passes: str) -> str:
    return f"dynamic{{op=builtin.module}}({passes})" if found.counts["builtin.module"] > 1 else passes


def inside_gpu_modules_too(found: Inventory, stages: Iterator[str]) -> Iterator[str]:
    wrap = found.has("gpu.module")
    if wrap:
        yield "wrap-gpu-modules"
    yield from stages
    if wrap:
        yield "unwrap-gpu-modules"
