from collections.abc import Iterator
from dataclasses import dataclass, field

from hclopt.ir.context import report_in_context
from hclopt.ir.inventory import Inventory
from hclopt.kernels.plan.settings import Settings
from hclopt.native import capabilities
from hclopt.pipelines import Pipeline, after_all_folding, before_any_folding, inside_gpu_modules_too, options_text
from hclopt.pipelines.bufferize import has_tensors, tensors_to_buffers
from hclopt.pipelines.lower_hcl import LowerHcl
from hclopt.support.diagnostics import Diagnostic


@dataclass(frozen=True)
class Optimize(Settings, Pipeline):
    """Make the loops of affine, scf and linalg programs fast, with results that stay the same bit for bit."""

    assumes_valid_accesses = True

    fast_math: bool = field(default=False, metadata={"help": "Also reassociate, fuse and approximate"})

    def stages(self, inventory: Inventory) -> Iterator[str]:
        if inventory.has("transform"):
            yield "drop-transform-scripts"
        yield from LowerHcl().stages(inventory)
        yield from before_any_folding(inventory)
        if inventory.has("affine.for"):
            yield "drop-empty-loops"
        if has_tensors(inventory) or inventory.has("linalg.softmax"):
            yield from inside_gpu_modules_too(
                inventory, tensors_to_buffers(inventory, lambda: self._on_tensors(inventory))
            )
        if inventory.has("memref.copy"):
            yield "expand-strided-copies"
        if inventory.has("linalg"):
            yield "convert-linalg-to-loops"
        if inventory.has("scf.forall"):
            yield "scf-forall-to-for"
        if self.fast_math:
            yield "expand-constant-powers,allow-fast-math"
        if inventory.has("scf", "affine"):
            yield f"optimize-loops{{{options_text(self, of=Settings)}}}"
        if self.fast_math and inventory.has("math"):
            yield "approximate-math"
        yield from after_all_folding(inventory)

    def _on_tensors(self, inventory: Inventory) -> Iterator[str]:
        if inventory.has("linalg") and capabilities.TELLS_INDEXING_MAPS:
            if self.fast_math and inventory.has("math.fpowi", "math.powf"):
                yield "expand-constant-powers"
            yield f"cse,compile-graphs{{{options_text(self)}}}"
        elif inventory.has("linalg") and self.remarks:
            message = "the graph compiler needs newer bindings, so ops on tensors are optimised only as loops"
            report_in_context(Diagnostic(message, severity="remark", help="use the wheels of LLVM 22"))
        if inventory.has("linalg.generic"):
            yield "fuse-elementwise"
