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

    def stages(self, found: Inventory) -> Iterator[str]:
        if not capabilities.LOWERS_TO_NVVM:
            raise too_old_for("lower-nvvm")
        if not all(map(is_nvvm_op, found.counts)):
            if found.has("transform"):
                yield "drop-transform-scripts"
            yield from LowerHcl().stages(found)
            has_layouts = uses_layouts(found)
            yield from before_any_folding(found)
            if has_tensors(found):
                yield from inside_gpu_modules_too(found, tensors_to_buffers(found))
            yield Stage("kernels")
            yield from _to_kernels(found)
            yield Stage("nvvm")
            yield from to_loops(found)
            yield from to_plain_buffers(found, has_layouts)
            yield from _to_nvvm(found)
        for module in find(found.root, ("gpu.module",)):
            if "targets" not in module.attributes:
                name = re.sub(r"\W", ".", ops.symbol_name(module))
                yield f"dynamic{{op=builtin.module}}(nvvm-attach-target{{chip={self.chip} module=^{name}$}})"
        yield "check-nvvm-lowered"
        if self.ptx:
            yield "embed-ptx"


def _to_kernels(found: Inventory) -> Iterator[str]:
    if found.has("linalg"):
        yield "convert-linalg-to-parallel-loops"
    if found.has("scf.forall"):
        yield "scf-forall-to-parallel"
    if found.has("affine"):
        yield from lower_affine(found)
    if found.has("scf.parallel"):
        yield "launch-parallel-loops"
    if found.has("math.ipowi") and not found.has("gpu.module"):
        # libdevice has no integer power. Outlining copies the function that this makes into each kernel's module.
        yield in_each_module(found, "convert-math-to-funcs")
    if found.has("gpu.launch"):
        yield "gpu-launch-sink-index-computations"
        yield in_each_module(found, "gpu-kernel-outlining")
    if found.has("gpu.launch_func"):
        yield "move-to-device"


def _to_nvvm(found: Inventory) -> Iterator[str]:
    if found.has("gpu.alloc", "gpu.dealloc", "gpu.memcpy", "gpu.memset") and not found.has("gpu.wait"):
        # Upstream lowers only their asynchronous forms.
        yield "gpu-async-region"
    if found.has("memref.alloca", "memref.cast", "memref.reshape"):
        yield "bound-stack"
    if found.has("complex"):
        yield "convert-complex-to-standard"
    if found.has("math.clampf"):
        yield "math-expand-ops{ops=clampf}"
    if found.has("nvgpu"):
        yield "convert-nvgpu-to-nvvm"
    if found.has("scf"):
        yield from workarounds_before("branches", found)
        yield "convert-scf-to-cf"
    if found.has("vector"):
        yield "convert-vector-to-llvm{force-32bit-vector-indices=false}"
    yield from after_all_folding(found)
    if found.has("gpu.module"):
        yield "convert-gpu-to-nvvm"
    if found.has("nvvm"):
        yield "convert-nvvm-to-llvm"
    # What is left of math is the host's: the device's has become calls into libdevice.
    yield from math_for_the_host(found)
    yield in_each_module(found, "gpu-to-llvm")
    yield "reconcile-unrealized-casts"
