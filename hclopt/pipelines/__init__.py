"""The named pipelines, one to a file, and what they are made from."""

import dataclasses
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any, ClassVar

from hclopt.ir.builder import CAST
from hclopt.ir.inventory import Inventory
from hclopt.passes import workarounds

PIPELINES = {
    "lower-llvm": "pipelines.lower_llvm:LowerLlvm",
    "lower-hcl": "pipelines.lower_hcl:LowerHcl",
    "schedule": "pipelines.schedule:Schedule",
    "bufferize": "pipelines.bufferize:Bufferize",
    "lower-nvvm": "pipelines.lower_nvvm:LowerNvvm",
    "gpu-on-cpu": "pipelines.gpu_on_cpu:GpuOnCpu",
    "prepare-hls": "pipelines.prepare_hls:PrepareHls",
    "optimize": "pipelines.optimize:Optimize",
    "outline": "passes.outline:Outline",
    "cleanup": "pipelines.cleanup:Cleanup",
}


class Stage(str):
    """Yielded by a pipeline to name what follows, for `--start-at` and `--stop-after`."""


class Pipeline(ABC):
    """A named pipeline. Like a pass, it is a frozen dataclass whose fields are its options."""

    anchor: ClassVar[str] = "builtin.module"
    assumes_valid_accesses: ClassVar[bool] = False
    """Whether `--check-bounds` has to put its checks in before this."""

    @abstractmethod
    def stages(self, inventory: Inventory) -> Iterator[str]:
        """Yields `--pipeline` text. Each piece has run, and shows in `inventory`, before the next is asked for."""


def options_text(instance: Any, of: Any = None) -> str:
    """The options of a pass or pipeline that differ from their defaults. `of` keeps to those of one base class."""
    fields = dataclasses.fields(of or instance)
    changed = [each.name for each in fields if getattr(instance, each.name) != each.default]
    return " ".join(_spelt(name.replace("_", "-"), getattr(instance, name)) for name in changed)


def _spelt(key: str, value: object) -> str:
    if isinstance(value, bool):
        return key if value else f"{key}=false"
    return f"{key}={','.join(value) if isinstance(value, tuple) else value}"


def workarounds_before(step: str, inventory: Inventory) -> Iterator[str]:
    if any(workaround.may_apply(inventory) for workaround in workarounds.BEFORE[step]):
        yield f"work-around{{before={step}}}"


def lower_affine(inventory: Inventory) -> Iterator[str]:
    """Lowers the program's own maps, whose operands can have any value."""
    yield from workarounds_before("affine", inventory)
    yield "lower-affine"


def before_any_folding(inventory: Inventory) -> Iterator[str]:
    """Nearly every upstream pass folds. `after_all_folding` undoes what this adds."""
    if inventory.has("vector.multi_reduction"):
        yield "expand-empty-reductions"
    yield from workarounds_before("folding", inventory)


def after_all_folding(inventory: Inventory) -> Iterator[str]:
    if inventory.has(CAST) and inventory.mentions(rb"hclopt\.fence"):
        yield "drop-fences"


def in_each_module(inventory: Inventory, passes: str) -> str:
    """Serves nested modules with upstream passes that see only the top one."""
    return f"dynamic{{op=builtin.module}}({passes})" if inventory.counts["builtin.module"] > 1 else passes


def inside_gpu_modules_too(inventory: Inventory, stages: Iterator[str]) -> Iterator[str]:
    wrap = inventory.has("gpu.module")
    if wrap:
        yield "wrap-gpu-modules"
    yield from stages
    if wrap:
        yield "unwrap-gpu-modules"
