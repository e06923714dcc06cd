"""The named pipelines, one to a file, and what they are made from."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import ClassVar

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
    def stages(self, found: Inventory) -> Iterator[str]:
        """Yields `--pipeline` text. Each piece has run, and `found` shows its result, before the next is asked for."""


def workarounds_before(step: str, found: Inventory) -> Iterator[str]:
    if any(workaround.may_apply(found) for workaround in workarounds.BEFORE[step]):
        yield f"work-around{{before={step}}}"


def lower_affine(found: Inventory) -> Iterator[str]:
    """For the program's own maps, whose operands can have any value."""
    yield from workarounds_before("affine", found)
    yield "lower-affine"


def before_any_folding(found: Inventory) -> Iterator[str]:
    """Nearly every upstream pass folds. `after_all_folding` undoes what this adds."""
    if found.has("vector.multi_reduction"):
        yield "expand-empty-reductions"
    yield from workarounds_before("folding", found)


def after_all_folding(found: Inventory) -> Iterator[str]:
    if found.has(CAST) and found.mentions(rb"hclopt\.fence"):
        yield "drop-fences"


def in_each_module(found: Inventory, passes: str) -> str:
    """Serves nested modules with upstream passes that see only the top one."""
    return f"dynamic{{op=builtin.module}}({passes})" if found.counts["builtin.module"] > 1 else passes


def inside_gpu_modules_too(found: Inventory, stages: Iterator[str]) -> Iterator[str]:
    wrap = found.has("gpu.module")
    if wrap:
        yield "wrap-gpu-modules"
    yield from stages
    if wrap:
        yield "unwrap-gpu-modules"
