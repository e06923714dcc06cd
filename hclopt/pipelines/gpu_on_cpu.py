from collections.abc import Iterator
from dataclasses import dataclass, field

from hclopt.ir.inventory import Inventory
from hclopt.pipelines import Pipeline, in_each_module


@dataclass(frozen=True)
class GpuOnCpu(Pipeline):
    """Turn GPU kernels and their launches into code for the CPU. --run adds this by itself."""

    check_races: bool = field(default=False, metadata={"help": "Stop at two accesses that nothing orders"})

    def stages(self, inventory: Inventory) -> Iterator[str]:
        if not has_gpu_code(inventory):
            return
        if inventory.has("gpu.launch"):
            yield in_each_module(inventory, "gpu-kernel-outlining")
        if self.check_races and inventory.has("linalg"):
            yield "convert-linalg-to-loops"
        yield "launch-on-cpu{check-races}" if self.check_races else "launch-on-cpu"


def has_gpu_code(inventory: Inventory) -> bool:
    return any(name.startswith("gpu.") and name != "gpu.module" for name in inventory.counts)
