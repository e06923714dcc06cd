import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from hclopt.ir import ops
from hclopt.ir.inventory import Inventory, find
from hclopt.native import capabilities
from hclopt.native.installation import too_old_for
from hclopt.passes.gpu.check_nvvm_lowered import is_nvvm_op
from hclopt.pipelines import (
    Pipeline,
    Stage,
    after_all_folding,
    before_any_folding,
    in_each_module,
    inside_gpu_modules_too,
    lower_affine,
    workarounds_before,
)
from hclopt.pipelines.bufferize import has_tensors, tensors_to_buffers
from hclopt.pipelines.lower_hcl import LowerHcl
from hclopt.pipelines.lower_llvm import math_for_the_host, to_loops, to_plain_buffers, uses_layouts
from hclopt.support.diagnostics import UsageError


@dataclass(frozen=True)
class LowerNvvm(Pipeline):
    """Lower gpu.launch, gpu.module and parallel loops to NVVM, and the host's code to llvm. It needs no GPU."""

    chip: str = field(default="sm_75", metadata={"help": "The GPU, for modules that name no target"})
    ptx: bool = field(default=False, metadata={"help": "Go on to PTX text, in a gpu.binary"})

    def __post_init__(self) -> None:
        if not re.fullmatch(r"sm_\d{2,3}[af]?", self.chip):
            raise UsageError(f"'{self.chip}' is no chip", help="for example: sm_75, sm_80, sm_90a")

    def stages(self, inventory: Inventory) -> Iterator[str]:
        if not capabilities.LOWERS_TO_NVVM:
            raise too_old_for("lower-nvvm")
        if not all(map(is_nvvm_op, inventory.counts)):
            if inventory.has("transform"):
                yield "drop-transform-scripts"
            yield from LowerHcl().stages(inventory)
            has_layouts = uses_layouts(inventory)
            yield from before_any_folding(inventory)
            if has_tensors(inventory):
                yield from inside_gpu_modules_too(inventory, tensors_to_buffers(inventory))
            yield Stage("kernels")
            yield from _to_kernels(inventory)
            yield Stage("nvvm")
            yield from to_loops(inventory)
            yield from to_plain_buffers(inventory, has_layouts)
            yield from _to_nvvm(inventory)
        for module in find(inventory.root, ("gpu.module",)):
            if "targets" not in module.attributes:
                name = re.sub(r"\W", ".", ops.symbol_name(module))
                yield f"dynamic{{op=builtin.module}}(nvvm-attach-target{{chip={self.chip} module=^{name}$}})"
        yield "check-nvvm-lowered"
        if self.ptx:
            yield "embed-ptx"


def _to_kernels(inventory: Inventory) -> Iterator[str]:
    if inventory.has("linalg"):
        yield "convert-linalg-to-parallel-loops"
    if inventory.has("scf.forall"):
        yield "scf-forall-to-parallel"
    if inventory.has("affine"):
        yield from lower_affine(inventory)
    if inventory.has("scf.parallel"):
        yield "launch-parallel-loops"
    if inventory.has("math.ipowi") and not inventory.has("gpu.module"):
        # libdevice has no integer power. Outlining copies the function that this makes into each kernel's module.
        yield in_each_module(inventory, "convert-math-to-funcs")
    if inventory.has("gpu.launch"):
        yield "gpu-launch-sink-index-computations"
        yield in_each_module(inventory, "gpu-kernel-outlining")
    if inventory.has("gpu.launch_func"):
        yield "move-to-device"


def _to_nvvm(inventory: Inventory) -> Iterator[str]:
    if inventory.has("gpu.alloc", "gpu.dealloc", "gpu.memcpy", "gpu.memset") and not inventory.has("gpu.wait"):
        # Upstream lowers only their asynchronous forms.
        yield "gpu-async-region"
    if inventory.has("memref.alloca", "memref.cast", "memref.reshape"):
        yield "bound-stack"
    if inventory.has("complex"):
        yield "convert-complex-to-standard"
    if inventory.has("math.clampf"):
        yield "math-expand-ops{ops=clampf}"
    if inventory.has("nvgpu"):
        yield "convert-nvgpu-to-nvvm"
    if inventory.has("scf"):
        yield from workarounds_before("branches", inventory)
        yield "convert-scf-to-cf"
    if inventory.has("vector"):
        yield from workarounds_before("vectors", inventory)
        yield "convert-vector-to-llvm{force-32bit-vector-indices=false}"
    yield from after_all_folding(inventory)
    if inventory.has("gpu.module"):
        yield "convert-gpu-to-nvvm"
    if inventory.has("nvvm"):
        yield "convert-nvvm-to-llvm"
    # What is left of math is the host's: the device's has become calls into libdevice.
    yield from math_for_the_host(inventory)
    yield in_each_module(inventory, "gpu-to-llvm")
    yield "reconcile-unrealized-casts"
    yield from workarounds_before("llvm-ir", inventory)
